"""Files that Linux's own loader gets wrong or refuses, and files that nothing can run."""

import os
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

LODE = os.environ["LODE"]
LOAD, INTERPRETER = 1, 3
RX, RW, R = 5, 6, 4
CODE = 0x200


def write_from(address, size):
    """Code that increments the byte at the address, writes `size` bytes from there, and exits."""
    return (b"\xbe" + struct.pack("<I", address) + b"\xfe\x06" + b"\xba" + struct.pack("<I", size)
            + b"\x31\xc0\xff\xc0\x89\xc7\x0f\x05" + b"\xb8\x3c\0\0\0\x31\xff\x0f\x05")


def make_elf(segments, code=b"", entry=0x400000 + CODE, machine=62, kind=2):
    """Segments are (type, flags, offset, address, file size, memory size). The filler is "x"."""
    data = bytearray(b"x" * 0x4000)
    struct.pack_into("<16sHHIQQQIHHHHHH", data, 0, b"\x7fELF\x02\x01\x01", kind, machine, 1, entry,
                     64, 0, 0, 64, 56, len(segments), 0, 0, 0)
    for index, (tag, flags, offset, address, *sizes) in enumerate(segments):
        struct.pack_into("<IIQQQQQQ", data, 64 + 56 * index, tag, flags, offset, address, address,
                         *sizes, 1)
    data[CODE:CODE + len(code)] = code
    return bytes(data)


TEXT = (LOAD, RX, 0, 0x400000, 0x300, 0x300)


class Layouts(unittest.TestCase):
    def run_file(self, data):
        with tempfile.NamedTemporaryFile() as file:
            file.write(data)
            file.flush()
            return subprocess.run([LODE, "run", file.name], capture_output=True)

    def expect_bytes(self, segments, address, expected):
        done = self.run_file(make_elf(segments, write_from(address, len(expected))))
        self.assertEqual((done.returncode, done.stdout), (0, expected), done.stderr)

    def expect_refusal(self, data, message):
        done = self.run_file(data)
        self.assertEqual(done.returncode, 1)
        self.assertIn(message, done.stderr.decode())

    def test_three_segments_share_a_page(self):
        self.expect_bytes([TEXT, (LOAD, R, 0x1000, 0x400300, 2, 4),
                           (LOAD, RW, 0x2304, 0x400304, 0x1000, 0x2000)],
                          0x400300, b"yx\0\0" + b"x" * 0x1000 + bytes(0x1cfc))

    def test_offset_and_address_disagree_within_the_page(self):
        self.expect_bytes([TEXT, (LOAD, RW, 0x1001, 0x500ffe, 0x1003, 0x1004)],
                          0x500ffe, b"y" + b"x" * 0x1002 + bytes(0xfff))

    def test_bss_only_and_out_of_order(self):
        self.expect_bytes([(LOAD, RW, 0x999999, 0x600010, 0, 8), TEXT], 0x600010, b"\1" + bytes(99))

    def test_permissions_hold(self):
        for flags, address in (R, 0x500000), (R, 0x501000), (RW, 0x400000):
            data = make_elf([TEXT, (LOAD, flags, 0x1000, 0x500000, 8, 0x2000)],
                            write_from(address, 1))
            self.assertEqual(self.run_file(data).returncode, -11)

    def test_truncated(self):
        whole = Path("/bin/busybox").read_bytes()
        for size in 1, 3, 4, 20, 63, 64, 200, 5000, len(whole) // 2:
            self.expect_refusal(whole[:size], "truncated")

    def test_foreign(self):
        for data, message in [
            (b"", "it is empty"),
            (b"MZ\x90\0" + bytes(200), "it has no PE header"),
            (b"\xcf\xfa\xed\xfe" + bytes(200), "Mach-O"),
            (b"\0asm\1\0\0\0", "WebAssembly"),
            (b"echo hello\n", "it is text"),
            (make_elf([TEXT], machine=183), "AArch64"),
            (make_elf([TEXT], kind=4), "core dump"),
            (make_elf([(LOAD, R, 0, 0, 8, 8)], kind=3, entry=0), "shared library"),
        ]:
            self.expect_refusal(data, message)

    def test_unloadable(self):
        interpreter = (INTERPRETER, R, CODE, 0, 8, 8)
        self.expect_refusal(make_elf([TEXT, interpreter], b"/absent\0"), "interpreter '/absent'")
        self.expect_refusal(make_elf([TEXT, interpreter]), "path of its interpreter")
        self.expect_refusal(make_elf([TEXT, TEXT]), "overlap")
        self.expect_refusal(make_elf([TEXT, (LOAD, RW, 0, 1 << 47, 0, 8)]), "outside the memory")
        self.expect_refusal(make_elf([TEXT, (LOAD, RW, 0, 1 << 30, 0, (1 << 47) - (1 << 31))]),
                            "cannot map")


if __name__ == "__main__":
    unittest.main()
