#!/usr/bin/env python3
"""Times `objdump -d` on AArch64, Arm and RISC-V code against the cross objdump and llvm-objdump-22.

It prints the table in docs/objdump.md, and needs the cross compilers of `scripts/setup.sh test`.
"""

import os
import subprocess
import tempfile

from timing import LODE, race

TARGETS = ("aarch64-linux-gnu", "arm-linux-gnueabihf", "riscv64-linux-gnu")


def format_row(target: str, label: str, path: str) -> str:
    results = [race(f"{LODE} objdump -d {path}", [f"{peer} -d {path}"], 0)
               for peer in (f"{target}-objdump", "llvm-objdump-22")]
    ratios = " | ".join(f"{result.ratio:.1f}x" for result in results)
    return f"| {target.split('-')[0]} {label} | {results[0].seconds * 1000:.0f} ms | {ratios} |"


def main() -> None:
    print("| Input | lode | Against the cross objdump | Against llvm-objdump-22 |")
    print("|---|---|---|---|")
    with tempfile.TemporaryDirectory() as directory:
        os.chdir(directory)
        for target in TARGETS:
            subprocess.run([f"{target}-gcc", "-xc", "-c", "-", "-o", "small.o"], check=True,
                           input=b"int square(int x) { return x * x; }")
            print(format_row(target, "one function", "small.o"))
            for name in "libc.so.6", "libc.a":
                print(format_row(target, f"`{name}`", f"/usr/{target}/lib/{name}"), flush=True)


if __name__ == "__main__":
    main()
