"""Every opcode, and seeded random vector instructions, spelt as binutils spells them."""

import os
import random
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

LODE = os.environ["LODE"]
PREFIXES = {0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65, 0x66, 0x67, 0x9b, 0xf0, 0xf2, 0xf3}
# The kinds of difference that docs/objdump.md lists, by binutils' line.
DOCUMENTED = re.compile(r"bad|0f 0f |0f 1[8-9a-e] |vmovs[sd] .*[yz]mm|\{evex\} vpermpd"
                        r"|rex.W vmptr|0f 0d "
                        r"|\{rex2|repz stac|(cs|rex.W) (movrs|aadd)"
                        r"|\{evex\} (vpdp[bw](ss|su|uu)|vpdpwus|vsm4|vmpsadbw|kmov|..tilecfg"
                        r"|andn|bextr|bzhi|cmp\w+xadd|bls|mulx|pdep|pext |rorx|s[ah][lr]x)")


def legacy_cases(rng, bits):
    prefixes = ["", "66", "f2", "f3", "67", "2e"] + (["48", "45"] if bits == 64 else [])
    for prefix in map(bytes.fromhex, prefixes):
        for escape in map(bytes.fromhex, ["", "0f", "0f38", "0f3a"]):
            for opcode in range(256):
                is_prefix = opcode in PREFIXES or (bits == 64 and opcode >> 4 == 4)
                if not escape and (is_prefix or opcode in (0x62, 0xc4, 0xc5)):
                    continue
                is_group = len(escape) < 2 and not prefix
                for field in range(8) if is_group else [rng.randrange(8)]:
                    for mode in (rng.randrange(3), 3):
                        operands = mode << 6 | field << 3 | rng.randrange(8)
                        yield prefix + escape + bytes([opcode, operands])


def vector_cases(rng, count):
    for _ in range(count):
        middle = rng.randrange(256) | rng.choice([0, 0x78])
        opcode = rng.randrange(256)
        yield bytes([0xc4, 0xe0 | rng.randint(1, 3), middle, opcode])
        last = rng.choice([0, 0x20, 0x40, 0x50, 0x41, 0xc3]) | 8
        yield bytes([0x62, 0xf0 | rng.choice([1, 1, 2, 2, 3, 5, 6]), middle | 4, last, opcode])


def first_instructions(command):
    text = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    return re.findall(r">:\n.*?:\t(.*)", text)


class Spelling(unittest.TestCase):
    def compare(self, bits, syntax):
        rng = random.Random(bits)
        cases = [*legacy_cases(rng, bits), *vector_cases(rng, 12000)]
        lines = (f"c{number}: db " + ",".join(map(str, (case + rng.randbytes(12))[:14]))
                 for number, case in enumerate(cases))
        with tempfile.TemporaryDirectory() as directory:
            source, output = Path(directory, "cases.asm"), Path(directory, "cases.o")
            source.write_text("\n".join(lines))
            form = "elf64" if bits == 64 else "elf32"
            subprocess.run([LODE, "as", "-f", form, source, "-o", output], check=True)
            args = ["-dwz", "-M", syntax + (",i8086" if bits == 16 else ""), output]
            expected = first_instructions(["objdump", *args])
            got = first_instructions([LODE, "objdump", *args])
        self.assertEqual((len(expected), len(got)), (len(cases), len(cases)))
        valid = [pair for pair in zip(expected, got) if not DOCUMENTED.search(pair[0])]
        self.assertGreater(len(valid), 9000)
        # binutils lets through some encodings that no processor accepts.
        refused = [pair for pair in valid if "(bad)" in pair[1]]
        self.assertLess(len(refused), len(valid) / 10)
        different = [pair for pair in valid if pair[0] != pair[1] and "(bad)" not in pair[1]]
        self.assertEqual(different[:20], [])

    def test_each_mode_and_syntax(self):
        for bits in (16, 32, 64):
            for syntax in ("att", "intel"):
                with self.subTest(bits=bits, syntax=syntax):
                    self.compare(bits, syntax)


if __name__ == "__main__":
    unittest.main()
