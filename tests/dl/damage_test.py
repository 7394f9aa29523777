"""A library with damaged tables is refused with the cause, or searched within their bounds."""
import os
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

LODE = os.environ.get("LODE", str(Path(__file__).resolve().parents[2] / "build/lode"))
OPENER = """
#include <dlfcn.h>
#include <stdio.h>
int main(void)
{
    void *library = dlopen("./damaged.so", RTLD_NOW);
    puts(!library ? dlerror() : dlsym(library, "expected") ? "found" : "not found");
}
"""
LIBRARY = "int expected; static int own; int *address = &own;"
PT_DYNAMIC, PT_GNU_RELRO = 2, 0x6474e552
DT_HASH, DT_SYMTAB, DT_RELA, DT_GNU_HASH = 4, 6, 7, 0x6ffffef5
OFFSET, ADDRESS, MEMORY_SIZE = 8, 16, 40


class Damage(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        directory = tempfile.TemporaryDirectory()
        cls.addClassCleanup(directory.cleanup)
        cls.directory = Path(directory.name)
        cls.compile(OPENER, "opener")

    @classmethod
    def compile(cls, source, name, *flags):
        subprocess.run(["gcc", *flags, "-xc", "-", "-o", name], input=source.encode(), check=True,
                       cwd=cls.directory)
        return bytearray((cls.directory / name).read_bytes())

    def build(self, hash_style="gnu"):
        self.file = self.compile(LIBRARY, "damaged.so", "-shared", "-fPIC", "-nostdlib",
                                 f"-Wl,--hash-style={hash_style}")

    def get(self, kind, offset):
        return struct.unpack_from(kind, self.file, offset)[0]

    def put(self, kind, offset, value):
        struct.pack_into(kind, self.file, offset, value)

    def header(self, kind):
        return next(offset for offset in range(64, 4096, 56) if self.get("I", offset) == kind)

    def entry(self, tag):
        """Where its value is. The tables are in the first segment, so addresses are offsets."""
        start = self.get("Q", self.header(PT_DYNAMIC) + OFFSET)
        return next(at for at in range(start, start + 4096, 16) if self.get("Q", at) == tag) + 8

    def assert_prints(self, text):
        (self.directory / "damaged.so").write_bytes(self.file)
        output = subprocess.check_output([LODE, "run", "--loader=own", "./opener"], timeout=20,
                                         cwd=self.directory, text=True)
        self.assertEqual(output.removeprefix("./damaged.so: "), text + "\n")

    def test_sound(self):
        for hash_style in ("gnu", "sysv"):
            self.build(hash_style)
            self.assert_prints("found")

    def test_misaligned_tables(self):
        for place, cause in [
            (lambda: self.header(PT_DYNAMIC) + ADDRESS, "its dynamic section is malformed"),
            (lambda: self.entry(DT_SYMTAB), "its table of dynamic symbols is malformed"),
            (lambda: self.entry(DT_GNU_HASH), "its table of dynamic symbols is malformed"),
            (lambda: self.entry(DT_RELA), "its relocations are outside its segments"),
        ]:
            self.build()
            self.put("Q", place(), self.get("Q", place()) + 1)
            self.assert_prints(cause)

    def test_buckets_below_the_chains(self):
        self.build()
        self.put("I", self.get("Q", self.entry(DT_GNU_HASH)) + 4, 0x7fffffff)
        self.assert_prints("not found")

    def test_chains_that_form_a_ring(self):
        self.build("sysv")
        self.file = self.file.replace(b"expected", b"Expected")
        table = self.get("Q", self.entry(DT_HASH))
        for index in range(self.get("I", table) + self.get("I", table + 4)):
            self.put("I", table + 8 + 4 * index, 1)
        self.assert_prints("not found")

    def test_relro_range_that_wraps(self):
        self.build()
        self.put("Q", self.header(PT_GNU_RELRO) + MEMORY_SIZE, 2**64 - 2**22)
        self.assert_prints("its RELRO range is outside its segments")


if __name__ == "__main__":
    unittest.main()
