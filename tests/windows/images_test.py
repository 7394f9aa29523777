"""PE files with unusual but valid headers run, and damaged ones are refused with the cause."""
import os
import random
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

LODE = os.environ.get("LODE", str(Path(__file__).resolve().parents[2] / "build/lode"))
SOURCE = """
static char zeroed[100000];
static int value = 41;
int *volatile address = &value;
int main(void) { return *address + 1 + ((volatile char *)zeroed)[99999]; }
"""
VIRTUAL_SIZE, ADDRESS = 8, 12


class Images(unittest.TestCase):
    machine = "x86_64"

    @classmethod
    def setUpClass(cls):
        directory = tempfile.TemporaryDirectory()
        cls.addClassCleanup(directory.cleanup)
        cls.path = Path(directory.name) / "program.exe"
        cls.original = cls.build()

    @classmethod
    def build(cls, *flags):
        subprocess.run([f"{cls.machine}-w64-mingw32-gcc", "-s", *flags, "-xc", "-", "-o", cls.path],
                       input=SOURCE.encode(), check=True)
        return cls.path.read_bytes()

    def setUp(self):
        self.image = bytearray(self.original)
        self.header = struct.unpack_from("<I", self.image, 0x3c)[0] + 4
        self.directories = self.header + 20 + (112 if self.machine == "x86_64" else 96)

    def put(self, offset, value):
        struct.pack_into("<I", self.image, offset, value)

    def section(self, name):
        return self.image.index(name.ljust(8, b"\0"))

    def start(self):
        self.path.write_bytes(self.image)
        return subprocess.run([LODE, "run", self.path], capture_output=True, timeout=20)

    def assert_runs(self):
        self.assertEqual(self.start().returncode, 42)

    def assert_refused(self, cause):
        result = self.start()
        self.assertEqual(result.returncode, 1)
        self.assertIn(f"program.exe: error: {cause}", result.stderr.decode())

    def test_virtual_size_of_zero(self):
        for name in (b".text", b".data", b".idata"):
            self.put(self.section(name) + VIRTUAL_SIZE, 0)
        self.assert_runs()

    def test_virtual_size_above_the_raw_size(self):
        self.put(self.section(b".data") + VIRTUAL_SIZE, 0x1000)
        self.assert_runs()

    def test_no_relocation_table(self):
        self.image = self.build("-Wl,--disable-dynamicbase,--disable-reloc-section")
        self.assertNotIn(b".reloc", self.image)
        self.assert_runs()

    def test_sections_that_share_pages(self):
        self.image = self.build("-Wl,--section-alignment=512")
        self.assert_runs()

    def test_address_that_is_not_free(self):
        self.image = self.build("-Wl,--image-base=0")
        self.assert_runs()
        self.image = bytearray(self.image)
        self.put(self.directories + 5 * 8 + 4, 0)
        self.assert_refused("its address 0x0 is not free")

    def test_other_processor(self):
        struct.pack_into("<H", self.image, self.header, 0xaa64)
        self.assert_refused("for a processor other than x86")

    def test_managed_code(self):
        self.put(self.directories + 14 * 8, 0x1000)
        self.assert_refused("a .NET assembly")

    def test_section_outside_the_image(self):
        self.put(self.section(b".data") + ADDRESS, 0xfffff000)
        self.assert_refused("section '.data' is outside the image")

    def test_damaged_tables(self):
        for index, table in [(0, "export table"), (1, "import table"), (9, "TLS directory")]:
            self.image = bytearray(self.original)
            self.put(self.directories + index * 8, 0x7ffffff0)
            self.assert_refused(f"the {table} is malformed")

    def test_tls_data_past_the_limit(self):
        address = struct.unpack_from("<I", self.image, self.directories + 9 * 8)[0]
        start, _, offset = struct.unpack_from("<III", self.image, self.section(b".rdata") + ADDRESS)
        self.put(offset + address - start + (32 if self.machine == "x86_64" else 16), 0xffffffff)
        self.assert_refused("the TLS data is larger than 256 MiB")

    def test_truncated(self):
        for size in random.Random(1).sample(range(2, len(self.original) - 1024), 40):
            self.image = self.original[:size]
            self.assert_refused("")


class Images32(Images):
    machine = "i686"


if __name__ == "__main__":
    unittest.main()
