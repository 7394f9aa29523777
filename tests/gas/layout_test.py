"""Random mixtures of jumps, padding and label differences must get the layout of GNU as."""

import random
import sys
import tempfile
from pathlib import Path

from compare import compare_source


def generate_section(generator, number):
    label_count = generator.randrange(5, 120)
    lines = [f'.section .text.{number}, "ax"']
    for index in range(label_count):
        target = f"l{number}_{min(max(index + generator.randrange(-12, 13), 0), label_count - 1)}"
        lines.append(f"l{number}_{index}: " + generator.choice([
            f"jmp {target}", f"jne {target}", f"jc {target}",
            f".skip {generator.randrange(50)}", "clc",
            f".p2align {generator.randrange(6)}", f".p2align 4,, {generator.randrange(1, 15)}",
            f".p2align {generator.choice([3, 3, 3, 8])}", f".long {target} - .",
            f".pushsection .rodata; .sleb128 {target} - l{number}_{index}; .popsection"]))
    return lines


def generate_chain(count):
    """Each jump is in range only while the next one is short, and the last one is not."""
    jumps = (f"jmp t{index + 1}; .skip 60; t{index}: .skip 5" for index in range(count))
    return [*jumps, f".skip 200; t{count}:"]


def main(seed):
    generator = random.Random(seed)
    sources = [generate_chain(300)]
    for mode in (".code64", ".code16"):
        sections = (generate_section(generator, number) for number in range(300))
        sources.append([mode, *(line for section in sections for line in section)])
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "input.s")
        for lines in sources:
            path.write_text("\n".join(lines) + "\n")
            differences = compare_source([path])
            assert not differences, differences[:5]


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1)
