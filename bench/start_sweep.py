#!/usr/bin/env python3
"""Starts the machine's dynamic programs directly and through lode's loader, and compares them.

usage: bench/start_sweep.py [LODE [OPTIONS OF LODE RUN...]]

Each gets --version and then --help, as the user nobody if this is root, in an empty directory.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

NOBODY = 65534
# These act on the machine or never end, whatever their arguments.
AVOIDED = re.compile(r"kill|halt|reboot|shutdown|poweroff|login|getty|daemon|agent|server|^X|d$")

Outcome = tuple[int, bytes, bytes]


def is_dynamic_program(path: Path) -> bool:
    if path.is_symlink() or not path.is_file() or path.stat().st_mode & 0o6005 != 0o5:
        return False
    with path.open("rb") as file:
        start = file.read(2048)
    return start.startswith(b"\x7fELF\x02") and b"/lib64/ld-linux-x86-64.so.2" in start


def start(words: list[str], directory: str) -> Outcome | None:
    user = NOBODY if os.geteuid() == 0 else None
    environment = {"PATH": "/usr/bin:/bin", "HOME": directory, "LANG": "C.UTF-8"}
    try:
        done = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, timeout=10,
                              cwd=directory, env=environment, user=user, group=user,
                              start_new_session=True)
    except subprocess.TimeoutExpired:
        return None
    return done.returncode, done.stdout, done.stderr


def compare(words: list[str], lode: list[str], directory: str) -> str:
    """lode starts it twice, since the second start may use the cache."""
    expected = start(words, directory)
    if expected is None:
        return "endless"
    got = [start([*lode, *words], directory) for _ in range(2)]
    if got == [expected, expected]:
        return "the same"
    if start(words, directory) != expected:
        return "different at each start"
    odd = got[1] if got[0] == expected else got[0]
    print("differs:", *words, odd and (odd[0], odd[2][-200:]), flush=True)
    return "different"


def main() -> int:
    built = Path(sys.argv[1] if len(sys.argv) > 1 else "build/lode").resolve()
    programs = [path for path in sorted(Path("/usr/bin").iterdir())
                if is_dynamic_program(path) and not AVOIDED.search(path.name)]
    counts: dict[str, int] = {}
    with tempfile.TemporaryDirectory() as directory:
        for name in ("lode", "lode-host"):
            shutil.copy(built.with_name(name), directory)
        if os.geteuid() == 0:
            os.chown(directory, NOBODY, NOBODY)
        lode = [f"{directory}/lode", "run", *(sys.argv[2:] or ["--loader=own"])]
        for program in programs:
            for argument in ("--version", "--help"):
                verdict = compare([str(program), argument], lode, directory)
                counts[verdict] = counts.get(verdict, 0) + 1
    summary = ", ".join(f"{count} {verdict}" for verdict, count in counts.items())
    print(f"{len(programs)} programs: {summary}")
    return 1 if "different" in counts else 0


if __name__ == "__main__":
    sys.exit(main())
