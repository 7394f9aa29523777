#!/usr/bin/env python3
"""Compares lode's objdump with binutils', line by line, on this machine's programs and libraries.

usage: objdump_sweep.py [--flags FLAGS]... [--largest BYTES] [--every N] [FILE_OR_FOLDER...]
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from timing import get_reference_tool

ROOT = Path(__file__).resolve().parent.parent
LODE = os.environ.get("LODE", str(ROOT / "build/lode"))
DIRECTORIES = ["/usr/bin", "/usr/sbin", "/usr/lib/x86_64-linux-gnu", "/usr/lib32", "/usr/lib/gcc"]
FLAGS = ["-dr", "-dw -M intel -C", "-afphtr", "-TR"]
MAGIC = (b"\x7fELF", b"!<arch>", b"MZ", b"\x64\x86", b"\x4c\x01")


def inputs(roots: list[str], largest: int) -> Iterator[Path]:
    for root in map(Path, roots):
        for path in sorted(root.rglob("*")) if root.is_dir() else [root.resolve()]:
            if path.is_file() and not path.is_symlink() and path.stat().st_size <= largest:
                with path.open("rb") as file:
                    if file.read(8).startswith(MAGIC):
                        yield path


def dump(command: list[str], output: Path) -> int:
    with output.open("wb") as file:
        return subprocess.run(command, stdout=file, stderr=subprocess.DEVNULL,
                              env={"LC_ALL": "C"}).returncode


def compare(flags: str, path: Path, directory: Path) -> tuple[int, int, list[str]]:
    """How many lines binutils writes, how many of them lode does not, and the first difference."""
    expected, got = directory / "expected", directory / "got"
    expected_status = dump([get_reference_tool("objdump"), *flags.split(), str(path)], expected)
    got_status = dump([LODE, "objdump", *flags.split(), str(path)], got)
    changes = subprocess.run(["diff", "-a", expected, got], capture_output=True).stdout.splitlines()
    missing = [line for line in changes if line.startswith(b"<")]
    added = [line for line in changes if line.startswith(b">")]
    first = [line.decode(errors="replace")[:200] for line in missing[:1] + added[:1]]
    if expected_status != got_status:
        first.append(f"status {got_status}, not {expected_status}")
    return expected.read_bytes().count(b"\n"), len(missing), first


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("roots", nargs="*", default=DIRECTORIES)
    parser.add_argument("--flags", action="append")
    parser.add_argument("--largest", type=int, default=20 << 20, help="skip larger files")
    parser.add_argument("--every", type=int, default=1, help="take only every Nth file")
    options = parser.parse_args()
    paths = list(inputs(options.roots, options.largest))[::options.every]
    has_differences = False
    for flags in options.flags or FLAGS:
        same_files = all_lines = different_lines = 0
        for path in paths:
            with tempfile.TemporaryDirectory() as directory:
                lines, different, first = compare(flags, path, Path(directory))
            all_lines += lines
            different_lines += different
            same_files += not first
            if first:
                print(f"objdump {flags} {path}: {different} lines differ", *first, sep="\n    ")
        print(f"objdump {flags}: {same_files} of {len(paths)} files are the same; "
              f"{different_lines} of {all_lines} lines differ", flush=True)
        has_differences |= same_files < len(paths)
    sys.exit(has_differences)


if __name__ == "__main__":
    main()
