"""Compares `lode image` with objcopy, on generated H8/300 files and on real ones."""

import os
import random
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

LODE = os.environ["LODE"]

# offset, virtual address, physical address, file size, memory size
H8_SEGMENTS = [(0x94, 0, 0, 0x100, 0x100), (0x194, 0x100, 0x100, 0x6f8, 0x6f8),
               (0x88c, 0xfffc20, 0x7f8, 4, 0x18)]


def write_h8(segments, has_sections=True, entry=0x282):
    """Writes the file "in", and returns its bytes. Each segment is one section."""
    end = max(offset + size for offset, _, _, size, _ in segments)
    data = bytearray(random.Random(1).randbytes(end))
    sections = [(0,) * 10, (0, 3, 0, 0, end, 4, 0, 0, 1, 0)]
    sections += [(1, 1, 2, virtual, offset, size, 0, 0, 1, 0)
                 for offset, virtual, _, size, _ in segments]
    table = (end + 4, 40, len(sections), 1) if has_sections else (0, 0, 0, 0)
    struct.pack_into(">16sHHIIIIIHHHHHH", data, 0, b"\x7fELF\x01\x02\x01", 2, 46, 1, entry, 52,
                     table[0], 0x810000, 52, 32, len(segments), *table[1:])
    for index, segment in enumerate(segments):
        struct.pack_into(">8I", data, 52 + 32 * index, 1, *segment, 5, 1)
    if has_sections:
        data += b"\0.s\0" + b"".join(struct.pack(">10I", *section) for section in sections)
    Path("in").write_bytes(data)
    return bytes(data)


def image(*words):
    return subprocess.run([LODE, "image", *words], capture_output=True)


class Image(unittest.TestCase):
    def setUp(self):
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        os.chdir(directory.name)

    def convert(self, path, form):
        done = image(path, "-o", "out", "-O", form)
        self.assertEqual(done.returncode, 0, done.stderr)
        return Path("out").read_bytes()

    def compare(self, path, *options, forms=("binary", "ihex", "srec")):
        for form in forms:
            subprocess.run(["objcopy", *options, "-O", form, path, "out"], check=True)
            expected = Path("out").read_bytes()
            self.assertTrue(self.convert(path, form) == expected, f"{path} differs as {form}")

    def test_h8(self):
        data = write_h8(H8_SEGMENTS)
        self.assertEqual(self.convert("in", "binary"), data[0x94:0x890])
        self.compare("in", "-I", "elf32-big")

    def test_h8_without_sections(self):
        for form in "binary", "ihex", "srec":
            write_h8(H8_SEGMENTS)
            expected = self.convert("in", form)
            write_h8(H8_SEGMENTS, has_sections=False)
            self.assertEqual(self.convert("in", form), expected)

    def test_gaps_and_address_widths(self):
        for low, high in (0x10, 0xfff9), (0x1fff3, 0xffff7), (0xfff00, 0x1000003):
            write_h8([(0x100, 0, high, 0x33, 0x40), (0x200, 0x500, low, 0x21, 0x21)], entry=low)
            self.compare("in", "-I", "elf32-big")
        self.assertEqual(image("in", "-o", "/dev/fd/1").stdout, self.convert("in", "binary"))

    def test_records_span_any_gap(self):
        write_h8([(0x100, 0, 0x10, 8, 8), (0x200, 0x100, 3 << 30, 8, 8)])
        self.compare("in", "-I", "elf32-big", forms=["ihex", "srec"])

    def test_physical_addresses_all_zero(self):
        write_h8([(0x100, 0x1000, 0, 8, 8), (0x200, 0x1020, 0, 8, 8)])
        self.compare("in", "-I", "elf32-big")

    def test_real_files(self):
        for path in "/bin/ls", *(Path(LODE).parent / f"{name}.elf"
                                 for name in ("kernel", "bootloader")):
            self.compare(path, forms=["binary", "srec"])
        self.compare("/bin/ls", forms=["ihex"])

    def test_refusals_leave_no_output(self):
        whole = write_h8(H8_SEGMENTS, has_sections=False)
        overlapping = write_h8([(0x100, 0, 0x10, 8, 8), (0x200, 0x100, 0x17, 8, 8)])
        too_high = write_h8([(0x100, 0, 0xfffffffc, 8, 8)])
        far_apart = [write_h8([(0x100, 0, 0x10, 8, 8), (0x200, 0x100, 3 << 30, 8, 8)], has_sections)
                     for has_sections in (True, False)]
        only_zeros = write_h8([(0x100, 0, 0, 0, 8)])
        for data, words, message in [
            (whole[:-1], [], "truncated"),
            (b"text", [], "not an ELF file"),
            (overlapping, [], "overlap at address 0x17"),
            *((data, [], "at 0xc0000000 are too far apart") for data in far_apart),
            (only_zeros, [], "no segment to load"),
            (too_high, ["-O", "ihex"], "32-bit addresses"),
            (whole, ["-O", "hex"], "unknown format"),
            (whole, ["-o", "in"], "would replace"),
        ]:
            Path("in").write_bytes(data)
            done = image("in", "-o", "out", *words)
            self.assertEqual(done.returncode, 1)
            self.assertIn(message, done.stderr.decode())
            self.assertEqual(os.listdir(), ["in"])


if __name__ == "__main__":
    unittest.main()
