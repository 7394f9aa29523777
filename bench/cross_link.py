#!/usr/bin/env python3
"""Times links for AArch64, RISC-V and Arm beside mold and lld, and firmware links beside GNU ld.

usage: bench/cross_link.py [LINK...]

Each Linux program must first run in QEMU, and each ROM image must equal GNU ld's.
"""

import os
import subprocess
import sys
from pathlib import Path

from timing import LODE, ROOT, race

ROOTS = {"aarch64": "arm64", "riscv64": "riscv64", "arm": "armhf"}
FIRMWARE_TRIPLES = {"cortex-m4": "arm-none-eabi", "rv32imac": "riscv64-unknown-elf"}
PROGRAMS = [f"{target}-{kind}" for target in ROOTS for kind in ("hello", "static", "llvm")]


def format_command(linker: str, name: str) -> str:
    return f"{linker} @{name}.arguments -o out"


def check_program(name: str) -> None:
    target = name.split("-")[0]
    subprocess.run(format_command(f"{LODE} ld", name).split(), check=True)
    output = subprocess.check_output([f"qemu-{target}", "-L", ROOTS[target], "./out"], text=True)
    if output != "42\n":
        sys.exit(f"{name}: expected 42, got {output!r}")


def link_image(linker: str, name: str) -> bytes:
    subprocess.run(format_command(linker, name).split(), check=True)
    subprocess.run([LODE, "image", "out", "-o", "rom"], check=True)
    return Path("rom").read_bytes()


def main() -> None:
    os.chdir(subprocess.check_output([ROOT / "bench/cross_inputs.sh"], text=True).strip())
    print("| Link | Output | Peer | lode | Ratio | Peak memory |\n|---|---|---|---|---|---|")
    for name in sys.argv[1:] or [*PROGRAMS, *FIRMWARE_TRIPLES]:
        peers = ["./ld.mold", "./ld.lld"]
        if name in FIRMWARE_TRIPLES:
            peers = [f"{FIRMWARE_TRIPLES[name]}-ld"]
            if link_image(peers[0], name) != link_image(f"{LODE} ld", name):
                sys.exit(f"{name}: the ROM image differs from GNU ld's")
        else:
            check_program(name)
        megabytes = Path("out").stat().st_size / 1e6
        result = race(format_command(f"{LODE} ld", name),
                      [format_command(peer, name) for peer in peers], 0)
        peer = "GNU ld" if name in FIRMWARE_TRIPLES else result.peer
        print(f"| {name} | {megabytes:.2f} MB | {peer}, {result.peer_seconds * 1000:.1f} ms "
              f"| {result.seconds * 1000:.1f} ms | {result.ratio:.1f}x "
              f"| {result.megabytes:.0f} MB |", flush=True)


if __name__ == "__main__":
    main()
