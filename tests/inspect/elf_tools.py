"""For the tests of readelf, nm and size: making small files, and comparing with binutils."""

import os
import re
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

LODE = os.environ["LODE"]
LIBC = "/usr/lib/x86_64-linux-gnu/libc.so.6"
FOREIGN_LIBRARIES = [f"/usr/{name}/lib/libc.so.6" for name in
                     ("arm-linux-gnueabihf", "mips64el-linux-gnuabi64", "s390x-linux-gnu")]
C_SOURCE = """
int data = 1, zeroed;
const int constant = 2;
static int local = 3;
__thread int per_thread;
extern int elsewhere, maybe(void) __attribute__((weak));
__attribute__((weak)) int weak_data = 4;
__attribute__((weak)) int weak_code(void) { return local++; }
int a_function_with_a_rather_long_name(void) { return elsewhere + maybe() + per_thread; }
"""
CXX_SOURCE = """
namespace space {
struct thing { virtual ~thing(); static int count; };
int thing::count;
thing::~thing() {}
template <class T> T twice(T value) { static T last; return last = 2 * value; }
}
void elsewhere(space::thing &);
int main() {
    space::thing one;
    try { elsewhere(one); } catch (int number) { return space::twice(number); }
    return space::twice(1.5);
}
"""


def run(*args, **environment):
    return subprocess.run(args, capture_output=True, timeout=120,
                          env={**os.environ, "LC_ALL": "C", **environment})


def get_reference_tool(tool, arguments):
    """The binutils that gcc uses may lack the format of 32-bit COFF objects, and its nm
    does not know Arm's symbols."""
    if tool == "nm" and FOREIGN_LIBRARIES[0] in arguments:
        return "arm-linux-gnueabihf-nm"
    is_win32 = any(str(argument).endswith(("w32.obj", ".win32")) for argument in arguments)
    return f"i686-w64-mingw32-{tool}" if is_win32 else tool


def remove_got_contents(output):
    """readelf 2.46 misreads the contents of a 64-bit GOT. test_got_contents checks lode's."""
    return re.sub(rb"(?m)^( +\d+: [0-9a-f]{12,16} (?:R_\w+_RELATIVE)? +)-?[0-9a-f]+$", rb"\1",
                  output)


def run_shell(command, text=""):
    subprocess.run(command, shell=True, input=text.encode(), check=True)


def write_elf(path, machine=62, is_64=True, sections=(), segments=(), flags=0, os_abi=0):
    """A section is (name, type, flags, bytes, link, entry size). A segment is (type, index of its
    section), where 0 stands for the whole file. Addresses are offsets."""
    word = "Q" if is_64 else "I"
    header_size, segment_size, section_size = (64, 56, 64) if is_64 else (52, 32, 40)
    names = b"\0.names\0" + b"".join(section[0].encode() + b"\0" for section in sections)
    start = header_size + segment_size * len(segments)
    body, table, extents = b"", bytes(section_size), [None]
    for name, kind, bits, data, link, entry_size in [*sections, (".names", 3, 0, names, 0, 0)]:
        body += bytes(-(start + len(body)) % 8)
        offset = start + len(body)
        table += struct.pack(f"<II4{word}II2{word}", names.index(name.encode() + b"\0"), kind, bits,
                             offset * (bits & 2 > 0), offset, len(data), link, 0, 4, entry_size)
        extents.append((offset, len(data)))
        body += data
    extents[0] = (0, start + len(body))
    program = b""
    for kind, index in segments:
        offset, size = extents[index]
        fields = (offset, offset, offset, size, size)
        program += (struct.pack("<II6Q", kind, 4, *fields, 4) if is_64 else
                    struct.pack("<8I", kind, *fields, 4, 4))
    header = struct.pack(f"<4s4B8xHHI3{word}I6H", b"\x7fELF", 1 + is_64, 1, 1, os_abi, 1, machine,
                         1, 0, header_size * bool(segments), start + len(body), flags, header_size,
                         segment_size, len(segments), section_size, len(extents), len(extents) - 1)
    Path(path).write_bytes(header + program + body + table)
    return path


class ToolTest(unittest.TestCase):
    """Each test works in a directory of its own."""

    def setUp(self):
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        os.chdir(directory.name)

    def assert_same(self, command, *paths, **environment):
        """lode and binutils print the same and end alike. Returns the output."""
        tool, *args = [*command.split(), *paths]
        expected = run(get_reference_tool(tool, args), *args, **environment)
        got = run(LODE, tool, *args, **environment)
        if tool == "readelf":
            for result in (expected, got):
                result.stdout = remove_got_contents(result.stdout)
        where = f"{command} {' '.join(paths[:3])}: {got.stderr[:300]}"
        line_pairs = zip(expected.stdout.split(b"\n"), got.stdout.split(b"\n"))
        for expected_line, actual_line in line_pairs:
            if b" (null)  " not in expected_line:  # readelf 2.46, for an unnamed section type
                self.assertEqual(expected_line, actual_line, where)
        self.assertEqual(expected.stdout.count(b"\n"), got.stdout.count(b"\n"), where)
        self.assertEqual(expected.returncode, got.returncode, where)
        return got.stdout.decode(errors="replace")

    def assert_error(self, text, *args):
        done = run(LODE, *args)
        self.assertIn(done.returncode, (1, 3), args)
        self.assertIn(text, done.stderr.decode())
        return done.stdout.decode(errors="replace")
