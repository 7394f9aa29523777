"""Damaged objects and archives are linked or refused, and never crash the linker."""

import os
import random
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

SOURCE = b"""
inline int twice(int x) { return 2 * x; }
thread_local int counter;
const char *text = "text";
extern "C" int _start() { return twice(counter) + *text; }
"""
MODES = (["--eh-frame-hdr"], ["-r"], ["--emit-relocs", "-T", "plain.ld"],
         ["-shared", "-z", "pack-relative-relocs"])


class Damage(unittest.TestCase):
    def test_x86_64(self):
        self.damage("-m64")

    def test_i386(self):
        self.damage("-m32")

    def damage(self, machine):
        chance = random.Random(1)
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            subprocess.run(f"g++ {machine} -fPIC -fcf-protection -x c++ -c -o a.o - "
                           "&& ar rcD a.a a.o",
                           shell=True, input=SOURCE, cwd=folder, check=True)
            (folder / "plain.ld").write_text("SECTIONS { .text 0x1000 : { *(.text*) } }")
            statuses = set()
            for turn in range(400):
                data = bytearray((folder / ("a.o", "a.a")[turn % 2]).read_bytes())
                if turn % 10 < 2:
                    del data[chance.randrange(len(data)):]
                else:
                    data[chance.randrange(len(data))] = chance.choice((0, 1, 2, 7, 0xff))
                (folder / "damaged").write_bytes(data)
                done = subprocess.run(
                    [os.environ["LODE"], "ld", *chance.choice(MODES), "damaged", "-o", "out"],
                    cwd=folder, capture_output=True, timeout=60)
                if done.returncode:
                    self.assertEqual(done.returncode, 1, (turn, done.stderr))
                    self.assertRegex(done.stderr, b"(lode|damaged).*: error: ", turn)
                self.assertNotIn(b"Sanitizer", done.stderr, turn)
                self.assertNotIn(b"runtime error", done.stderr, turn)
                statuses.add(done.returncode)
            self.assertEqual(statuses, {0, 1})

    def test_malformed_tables(self):
        """Changes each of the first bytes of the other tables that the linker parses."""
        commands = {
            ".sframe": "gcc -fPIC -Wa,--gsframe -c a.c -o input",
            ".crel.text": "clang -m32 -fPIC -Wa,--crel,--allow-experimental-crel -c a.c -o input",
            ".ctf": "gcc -fPIC -gctf -c a.c && $LODE ld -r -z muldefs a.o a.o -o input",
            ".gnu.version_r": "gcc -fPIC -shared a.c -o input",
        }
        for section, command in commands.items():
            with self.subTest(section), tempfile.TemporaryDirectory() as name:
                directory = Path(name)
                (directory / "a.c").write_text("int getpid(); int get() { return getpid(); }")
                subprocess.run(command, shell=True, cwd=directory, check=True)
                headers = subprocess.check_output(["readelf", "-SW", directory / "input"])
                pattern = rf" {section} .* [0-9a-f]{{8,}} (\w+) (\w+) "
                start, size = re.search(pattern, headers.decode()).groups()
                original = (directory / "input").read_bytes()
                for offset in range(int(start, 16), int(start, 16) + min(int(size, 16), 100)):
                    (directory / "input").write_bytes(
                        original[:offset] + b"\xff" + original[offset + 1:])
                    done = subprocess.run(
                        [os.environ["LODE"], "ld", "-shared", "-zmuldefs", "input", "input"],
                        cwd=directory, capture_output=True, timeout=60)
                    self.assertIn(done.returncode, (0, 1), offset)
                    self.assertNotRegex(done.stderr, b"Sanitizer|runtime error", offset)

    def test_changed_line_table(self):
        chance = random.Random(2)
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            subprocess.run("gcc -g -xc -c -o a.o - && objcopy --dump-section .debug_line=lines a.o",
                           shell=True, input=b"void f(void); void g(void) {\nf(); }",
                           cwd=folder, check=True)
            original = (folder / "a.o").read_bytes()
            table = (folder / "lines").read_bytes()
            start = original.index(table)
            for offset in range(start, start + len(table)):
                for byte in (0, 0xff, chance.randrange(256)):
                    (folder / "a.o").write_bytes(
                        original[:offset] + bytes([byte]) + original[offset + 1:])
                    done = subprocess.run([os.environ["LODE"], "ld", "a.o"],
                                          cwd=folder, capture_output=True, timeout=60)
                    self.assertEqual(done.returncode, 1, offset)
                    self.assertIn(b"undefined reference to 'f'", done.stderr, offset)
                    self.assertNotIn(b"Sanitizer", done.stderr, offset)


if __name__ == "__main__":
    unittest.main()
