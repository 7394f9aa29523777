"""--gdb-index on malformed debug information gives an index or an error, and never crashes."""

import os
import random
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

SOURCE = b"""
namespace outer { struct shape { struct corner; enum class kind { round }; int get() const; }; }
struct outer::shape::corner { int angle; } first;
outer::shape::kind kind;
inline int twice(int value) { return 2 * value; }
int outer::shape::get() const { return twice(first.angle); }
"""
ROUND_COUNT = 100


def find_debug_ranges(path):
    """Returns the file offset and the size of each section that the index is built from."""
    table = subprocess.run(["readelf", "-SW", path], capture_output=True, text=True, check=True)
    pattern = r" \.debug_(?:info|abbrev|types|rnglists|gnu_pub\w+) +PROGBITS +\w+ (\w+) (\w+)"
    return [(int(offset, 16), int(size, 16)) for offset, size in re.findall(pattern, table.stdout)]


class MalformedDebugTest(unittest.TestCase):
    def check_mutations(self, *flags):
        generator = random.Random(1)
        with tempfile.TemporaryDirectory() as directory:
            path = Path(directory, "input.o")
            subprocess.run(["g++", "-g", "-gz=none", "-O1", "-xc++", "-c", "-o", path, "-", *flags],
                           input=SOURCE, check=True)
            original, ranges = path.read_bytes(), find_debug_ranges(path)
            statuses = set()
            for number in range(ROUND_COUNT):
                contents = bytearray(original)
                for offset, size in generator.choices(ranges, k=2):
                    contents[offset + generator.randrange(size)] = generator.randrange(256)
                path.write_bytes(contents)
                result = subprocess.run(
                    [os.environ["LODE"], "ld", "-e", "0", "--gdb-index", path],
                    cwd=directory, capture_output=True, timeout=60)
                self.assertRegex(result.stderr, rb"\A(.*: error: --gdb-index: .*\n)*\Z", number)
                statuses.add(result.returncode)
            self.assertEqual(statuses, {0, 1})

    def test_entries(self):
        self.check_mutations("-ffunction-sections")

    def test_public_names(self):
        self.check_mutations("-ggnu-pubnames")

    def test_type_units(self):
        self.check_mutations("-gdwarf-4", "-fdebug-types-section")


if __name__ == "__main__":
    unittest.main()
