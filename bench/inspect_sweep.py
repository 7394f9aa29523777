#!/usr/bin/env python3
"""Compares lode's readelf, nm and size with binutils 2.46's: standard output and exit status.

With no PATH, it takes the installed programs and libraries, and Debian's cross C libraries, which
it unpacks into a cache. Control characters in binutils' output are first spelt as lode's are.
"""

import argparse
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from timing import get_reference_tool

ROOT = Path(__file__).resolve().parent.parent
LODE = os.environ.get("LODE", str(ROOT / "build/lode"))
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "lode-bench"
INSTALLED = ["/usr/bin", "/usr/sbin", "/usr/lib", "/usr/lib32", "/usr/libx32", "/usr/libexec"]
CROSS = ["arm64", "armel", "armhf", "m68k", "mips", "mips64", "mips64el", "mips64r6el", "mipsel",
         "mipsn32", "mipsr6", "powerpc", "ppc64", "ppc64el", "riscv64", "s390-s390x", "s390x",
         "x32"]
CROSS_NM_TARGETS = {"aarch64-": "aarch64-linux-gnu", "arm-": "arm-linux-gnueabihf",
                    "riscv64-": "riscv64-linux-gnu"}
COMMANDS = ["readelf -aW", "readelf -aC", "readelf -tDsr", "readelf -p .comment -x .data -z",
            "readelf -wL", "nm", "nm -DC", "nm -anS", "nm -f sysv --size-sort", "nm -PAgs",
            "size", "size -A"]
# readelf 2.46 misreads the contents of a 64-bit GOT.
GOT_CONTENTS = re.compile(rb"(?m)^( +\d+: [0-9a-f]{12,16} (?:R_\w+_RELATIVE)? +)-?[0-9a-f]+$")
CONTROL = re.compile(rb"[\x00-\x08\x0b-\x1f]")


def unpack_cross_libraries() -> Path:
    directory = CACHE / "cross"
    if not (directory / "root").exists():
        directory.mkdir(parents=True, exist_ok=True)
        packages = [f"libc6-{kind}{machine}-cross" for machine in CROSS for kind in ("", "dev-")]
        subprocess.run(["apt-get", "download", "-qq", *packages], cwd=directory, check=True)
        for package in directory.glob("*.deb"):
            subprocess.run(["dpkg", "-x", package, directory / "partial"], check=True)
        (directory / "partial").rename(directory / "root")
    return directory / "root"


def binaries(top: Path, largest: int) -> Iterator[Path]:
    for path in [top] if top.is_file() else sorted(top.rglob("*")):
        if path.is_file() and not path.is_symlink() and path.stat().st_size <= largest:
            with path.open("rb") as file:
                if file.read(8).startswith((b"\x7fELF", b"!<arch>\n", b"!<thin>\n")):
                    yield path


def run(words: list[str]) -> subprocess.CompletedProcess[bytes]:
    return subprocess.run(words, capture_output=True, env={"LC_ALL": "C"}, check=False)


def select_reference(tool: str, path: Path) -> str:
    """Only a cross nm knows mapping symbols and Thumb addresses."""
    for prefix, target in CROSS_NM_TARGETS.items():
        if tool == "nm" and f"/{prefix}" in str(path):
            return f"/usr/bin/{target}-nm"
    return get_reference_tool(tool)


def difference(command: str, path: Path) -> str | None:
    tool, *words = [*shlex.split(command), str(path)]
    if "-wL" in words and "/usr/lib/debug" in str(path):
        words.insert(0, "-wN")  # or binutils finds the file again by its build id, and repeats it
    reference, got = run([select_reference(tool, path), *words]), run([LODE, tool, *words])
    if reference.stdout != got.stdout:
        text = CONTROL.sub(lambda found: bytes([ord("^"), found[0][0] + 64]), reference.stdout)
        expected, actual = (GOT_CONTENTS.sub(rb"\1", output) for output in (text, got.stdout))
        for theirs, ours in zip([*expected.split(b"\n"), None], [*actual.split(b"\n"), None]):
            if theirs != ours:
                return f"binutils {theirs!r:.200}\n  lode     {ours!r:.200}"
    if reference.returncode != got.returncode:
        return f"status {reference.returncode}, not {got.returncode}: {got.stderr!r:.200}"
    return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, metavar="PATH")
    parser.add_argument("-c", "--command", action="append", help="such as 'nm -D'")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth file")
    parser.add_argument("--largest", type=float, default=1000, metavar="MB")
    options = parser.parse_args()
    tops = options.paths or [*map(Path, INSTALLED), unpack_cross_libraries()]
    paths = [path for top in tops for path in binaries(top, options.largest * 1e6)][::options.every]
    commands = options.command or COMMANDS
    differing = 0
    for path in paths:
        for command in commands:
            if found := difference(command, path):
                differing += 1
                print(f"{command} {path}\n  {found}", flush=True)
    total = len(paths) * len(commands)
    print(f"{total - differing} of {total} runs agree, on {len(paths)} files")
    sys.exit(differing > 0 or total == 0)


if __name__ == "__main__":
    main()
