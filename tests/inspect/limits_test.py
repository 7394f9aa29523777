"""Small files that claim gigabytes or terabytes get a quick refusal, under a cap on memory."""

import resource
import struct
import subprocess
import unittest
import zlib
from pathlib import Path

from elf_tools import C_SOURCE, LODE, ToolTest, run, run_shell, write_elf

PT_DYNAMIC = 2
SHF_COMPRESSED = 0x800
ZLIB, ZSTD = 1, 2
TERABYTES = 1 << 42
# The address sanitizer reserves terabytes for itself, so there only the time is capped.
HAS_MEMORY_CAP = b"__asan_init" not in Path(LODE).read_bytes()
UNPACKERS = ["readelf -wL", "readelf -z -x .debug_line", "readelf -z -p .debug_line",
             "readelf -z -R .debug_line", "objdump -WL", "objdump -dl", "objdump -D", "nm -l"]


def set_caps():
    resource.setrlimit(resource.RLIMIT_CPU, (10, 10))
    resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))
    if HAS_MEMORY_CAP:
        resource.setrlimit(resource.RLIMIT_AS, (512 << 20, 512 << 20))


def claim_size(path, index, size):
    data = bytearray(Path(path).read_bytes())
    (table,) = struct.unpack_from("<Q", data, 40)
    struct.pack_into("<Q", data, table + 64 * index + 32, size)
    Path(path).write_bytes(data)


def write_packed(method, size, data):
    contents = struct.pack("<IxxxxQQ", method, size, 1) + data
    write_elf("a", sections=[(".text", 1, 6, b"\xc3", 0, 0),
                             (".debug_line", 1, SHF_COMPRESSED, contents, 0, 0),
                             (".strtab", 3, 0, b"\0", 0, 0), (".symtab", 2, 0, bytes(48), 3, 24)])


class Claims(ToolTest):
    def assert_errors(self, message, commands):
        for command in commands:
            with self.subTest(command=command, message=message):
                done = subprocess.run([LODE, *command.split(), "a"], capture_output=True,
                                      preexec_fn=set_caps)
                self.assertEqual(done.returncode, 1, done.stderr)
                self.assertRegex(done.stderr.decode(), f"^a: error: .*{message}")
                self.assertFalse(Path("out").exists())

    def test_a_section_that_the_file_does_not_have(self):
        claim_size(write_elf("a", sections=[(".text", 1, 6, b"\xc3", 0, 0)]), 1, TERABYTES)
        self.assert_errors("truncated", [
            "readelf -S", "readelf -x1", "readelf -p1", "readelf -R1", "size", "size -A",
            "objdump -h", "objdump -s", "objdump -d", "explain file", "image -o out"])

    def test_symbols_that_the_file_does_not_have(self):
        write_elf("a", sections=[(".strtab", 3, 0, b"\0", 0, 0), (".s", 2, 0, bytes(48), 1, 24)])
        claim_size("a", 2, 24 * TERABYTES)
        self.assert_errors("truncated", ["readelf -s", "nm", "objdump -t", "explain file"])

    def test_a_dynamic_segment_that_the_file_does_not_have(self):
        run_shell("gcc -fPIC -shared -xc -o a -", C_SOURCE)
        data = bytearray(Path("a").read_bytes())
        header = next(place for place in range(64, 1000, 56) if data[place] == PT_DYNAMIC)
        struct.pack_into("<Q", data, header + 32, TERABYTES)
        Path("a").write_bytes(data)
        self.assert_errors("truncated", ["ldd"])

    def test_zeros(self):
        claim_size(write_elf("a", sections=[(".bss", 8, 3, b"", 0, 0)]), 1, TERABYTES)
        self.assert_errors("too many to show", ["objdump -D -j .bss"])
        self.assertIn(str(TERABYTES), self.assert_same("size", "a"))

    def test_a_compressed_section_that_lies(self):
        sound = zlib.compress(bytes(100))
        for method, size, data, message in [
                (ZLIB, 99, sound, "is corrupt"), (ZLIB, 101, sound, "is corrupt"),
                (ZLIB, TERABYTES, sound, "more bytes than its data can hold"),
                (ZSTD, TERABYTES, sound, "more bytes than its data can hold"),
                (ZSTD, 17 << 30, bytes(1 << 20), "limit of 16 GiB"),
                (ZLIB, 1 << 30, bytes(1 << 20), "memory for" if HAS_MEMORY_CAP else "is corrupt"),
                (9, 100, sound, "other than zlib and zstd")]:
            write_packed(method, size, data)
            self.assert_errors(message, UNPACKERS)

    def test_the_best_compression_is_no_lie(self):
        run_shell("as -o a.o", ".section .debug_str\n.zero 64 << 20\n")
        for method in ("zlib", "zstd"):
            run_shell(f"objcopy --compress-debug-sections={method} a.o a")
            self.assertEqual(run(LODE, "readelf", "-z", "-p", ".debug_str", "a").stderr, b"")

    def test_a_string_is_no_header_of_compression(self):
        run_shell("gcc -g -O1 -xc -c -o a.o -", C_SOURCE)
        run_shell("printf 'ZLIB_VERSION_STRING\\0' >strings && "
                  "objcopy --update-section .debug_str=strings a.o")
        self.assertEqual(run(LODE, "objdump", "-dl", "a.o").stderr, b"")


if __name__ == "__main__":
    unittest.main()
