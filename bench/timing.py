"""Races a command against its peers, in the current directory."""

import functools
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LODE = Path(os.environ.get("LODE", ROOT / "build/lode"))
SIZES = ("small", "large", "tenfold")
NOWHERE = os.open(os.devnull, os.O_RDWR)
SECONDS_PER_RACE = 1.5
TIMEOUT_SECONDS = 4


@dataclass
class Result:
    seconds: float
    peer_seconds: float
    peer: str
    megabytes: float | None

    @property
    def ratio(self) -> float:
        return self.peer_seconds / self.seconds


Rows = dict[str, list[Result | None]]


@functools.cache
def get_reference_tool(name: str) -> str:
    """The binutils program that gcc uses."""
    return subprocess.check_output(["gcc", f"-print-prog-name={name}"], text=True).strip()


def run(words: list[str], status: int) -> float | None:
    """Wall seconds, or None if the status is not the one expected."""
    Path("out").unlink(missing_ok=True)
    program = shutil.which(words[0]) or words[0]
    environment = dict(os.environb)
    silence = [(os.POSIX_SPAWN_DUP2, NOWHERE, stream) for stream in range(3)]
    start = time.perf_counter()
    _, got = os.waitpid(os.posix_spawn(program, words, environment, file_actions=silence), 0)
    seconds = time.perf_counter() - start
    time.sleep(min(seconds / 4, 0.1))  # some linkers return early, and are still freeing memory
    return seconds if os.waitstatus_to_exitcode(got) == status else None


def name_of(words: list[str]) -> str:
    name = Path(words[0]).name.removeprefix("ld.").removesuffix("-14")
    if name == "sh":
        return " and ".join(step.split()[0] for step in words[2].split(" && ")[:2])
    return "glibc" if name.endswith(".program") else "Linux" if name.startswith("qemu") else name


def race(ours: str, peers: list[str], status: int) -> Result:
    """A first run warms the caches, and drops each peer that fails or is far behind another. The
    rest take turns with lode, and the medians count."""
    first: dict[str, float] = {}
    for peer in peers:
        timeout = min([TIMEOUT_SECONDS * 10, *(3 * seconds + 0.2 for seconds in first.values())])
        if seconds := run(["timeout", f"{timeout}", *shlex.split(peer)], status):
            first[peer] = seconds
        else:
            print(f"left out, since it failed or timed out: {peer}", file=sys.stderr)
    subprocess.run(["time", "-qf%M", "-opeak", *shlex.split(ours)], stdout=subprocess.DEVNULL,
                   stderr=subprocess.DEVNULL)
    best = min(first.values())
    rivals = [peer for peer, seconds in first.items() if seconds < 2 * best + 0.01]
    times: dict[str, list[float]] = {command: [] for command in (ours, *rivals)}
    for _ in range(max(3, min(101, int(SECONDS_PER_RACE / best / len(times))))):
        for command, runs in times.items():
            seconds = run(shlex.split(command), status)
            if seconds is None:
                raise SystemExit(f"failed: {command}")
            runs.append(seconds)
    medians = {command: statistics.median(runs) for command, runs in times.items()}
    own_seconds = medians.pop(ours)
    peer = min(medians, key=medians.__getitem__)
    megabytes = int(Path("peak").read_text()) / 1024
    return Result(own_seconds, medians[peer], name_of(shlex.split(peer)), megabytes)
