#!/usr/bin/env python3
"""Print a long source without macros: a label every 20 instructions, and a jump every 10."""

import argparse
import random
from collections.abc import Iterator

REGISTERS = "rax rbx rcx rdx rsi rdi r8 r9 r10 r11".split()
HEADERS = {"nasm": "bits 64\nsection .text", "fasm": 'format ELF64\nsection ".text" executable'}
LABEL_DISTANCES = [-1, 0, 1, 1, 2, 3, -30, 40]  # the last two are too far for a short jump


def instruction(chance: random.Random, largest: int) -> str:
    first, second = chance.choices(REGISTERS, k=2)
    number = chance.randrange(largest)
    return chance.choice([
        f"mov {first}, {second}",
        f"add {first}, {number}",
        f"mov {first}, [{second}+{number // 8 * 8}]",
        f"lea {first}, [{second}+{first}*4+{number}]",
        f"xor {first}, {second}",
        f"paddd xmm{chance.randrange(16)}, xmm{chance.randrange(16)}",
    ])


def lines(count: int, largest: int) -> Iterator[str]:
    chance = random.Random(1)
    for index in range(count):
        label = index // 20
        if index % 20 == 0:
            yield f"l{label}:"
        if index % 10 == 9:
            target = min(max(label + chance.choice(LABEL_DISTANCES), 0), (count - 1) // 20)
            yield f"    {chance.choice(['jz', 'jnz', 'jmp', 'jl'])} l{target}"
        else:
            yield f"    {instruction(chance, largest)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dialect", choices=HEADERS)
    parser.add_argument("count", type=int, help="of instructions")
    parser.add_argument("largest", type=int, help="number in an operand: if high, few lines repeat")
    options = parser.parse_args()
    print(HEADERS[options.dialect], *lines(options.count, options.largest), sep="\n")


if __name__ == "__main__":
    main()
