"""lode objdump: its output beside binutils', its JSON, and what it makes of corrupt files."""

import json
import os
import random
import re
import struct
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from elf_tools import get_reference_tool, run

LODE = os.environ["LODE"]

C_SOURCE = """\
#include <stdio.h>
int shared_counter;
__thread int own_counter = 1;
const char table[21] = "a table among the co";
static inline int square(int value)
{
\treturn value * value + own_counter;
}
__attribute__((weak, visibility("protected"))) int maybe(int count)
{
    int sum = 0;
    for (int index = 0; index < count; index++)
        sum += square(index) + shared_counter++;
    return sum;
}
int main(int count, char **words)
{
    return printf("%s %d %s\\n", words[0], maybe(count), table) < 0;
}
"""

CXX_SOURCE = """\
namespace shapes {
template <class T> __attribute__((noinline)) T twice(T value) { return value + value; }
struct box { virtual int area(); int side; };
int box::area() { return twice(side) * (int)twice(1.5 * side); }
}
"""

ASSEMBLY = """\
global start, other
section .text
start:  mov eax, message
        call other
        times 21 db 0
.local: jmp .local
        db 0, 0
other:
alias:  lea eax, [message + 8]
        ret
        db 0xe8, 1
cut:    db 0x66
section .data
message: db "hello, world", 10, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1
        dd start
section .bss
        resb 64
"""

FLAGS = ["-d", "-dr", "-drw", "-D -M intel", "-dz", "-dF", "-dC", "-dr --no-show-raw-insn",
         "-d --prefix-addresses", "-d --prefix-addresses --show-raw-insn", "-d --no-addresses",
         "-d --insn-width=3", "-d -j .data",
         "-t -j .text", "-afhtr", "-hw", "-trC", "-s", "-sF -j .text"]


def run_checked(*command):
    return subprocess.run(command, check=True, capture_output=True).stdout


def lode(*args):
    return subprocess.run([LODE, "objdump", *args], capture_output=True, timeout=60)


def setUpModule():
    directory = tempfile.TemporaryDirectory()
    unittest.addModuleCleanup(directory.cleanup)
    os.chdir(directory.name)
    os.environ["LC_ALL"] = "C"
    Path("a.c").write_text(C_SOURCE)
    Path("b.cc").write_text(CXX_SOURCE)
    Path("c.asm").write_text(ASSEMBLY)
    Path("versions").write_text("ONE { main; }; TWO { maybe; } ONE;")
    for name, flags in {"a.o": "-c -fcommon -ffunction-sections", "a32.o": "-c -m32", "a": "",
                        "a32": "-m32", "fixed": "-no-pie -Wl,--emit-relocs",
                        "guarded": "-s -fcf-protection -Wl,-z,now,-z,ibtplt",
                        "a.so": "-shared -fPIC -s -Wl,--version-script=versions"}.items():
        # -D shows data as code, so no byte may change from run to run.
        run_checked("gcc", "-O1", "-gdwarf-4", f"-fdebug-prefix-map={os.getcwd()}=.",
                    *flags.split(),
                    "a.c", "-o", name)
    run_checked("g++", "-O1", "-c", "b.cc", "-o", "b.o")
    run_checked("clang++", "-O1", "-c", "b.cc", "-o", "b-clang.o")
    for form in ("elf64", "elf32", "elfx32", "win64", "win32"):
        run_checked(LODE, "as", "-f", form, "c.asm", "-o", f"c.{form}")
    run_checked("x86_64-w64-mingw32-ld", "--image-base=0x400000", "-e", "start", "c.win64", "-o",
                "c.exe")
    run_checked("i686-w64-mingw32-ld", "--shared", "--no-leading-underscore", "-e", "start",
                "c.win32",
                "--no-insert-timestamp", "-o", "c.dll")
    run_checked("ar", "rcU", "all.a", "a.o", "b.o", "c.elf64")
    run_checked("ar", "rcT", "thin.a", "a.o", "b.o")


class AsBinutils(unittest.TestCase):
    def assert_same(self, flags, *paths):
        for path in paths:
            with self.subTest(flags=flags, path=path):
                expected = run(get_reference_tool("objdump", [path]), *flags.split(), path)
                got = lode(*flags.split(), path)
                for pair in zip(got.stdout.splitlines(), expected.stdout.splitlines()):
                    self.assertEqual(*pair)
                self.assertEqual((len(got.stdout), got.returncode),
                                 (len(expected.stdout), expected.returncode))

    def test_objects_and_programs(self):
        for flags in FLAGS:
            self.assert_same(flags, "a.o", "a32.o", "b.o", "b-clang.o", "c.elf64", "c.elf32",
                             "c.elfx32",
                             "c.win64", "c.exe", "c.dll", "all.a", "thin.a", "a.so", "guarded", "a",
                             "a32",
                             "fixed")
            if flags not in ("-D -M intel", "-dz"):  # which MinGW's older objdump prints otherwise
                self.assert_same(flags, "c.win32")

    def test_dynamic_files(self):
        for flags in ("-TR", "-p", "-x", "-dR"):
            self.assert_same(flags, "a", "a32", "guarded", "a.so")
        self.assert_same("-p", "c.dll", "c.exe", "c.win32")
        self.assert_same("-T", "a.o")

    def test_dynamic_files_that_lost_their_tables(self):
        run_checked("objcopy", "--only-keep-debug", "a", "hollow")
        data = bytearray(Path("a.so").read_bytes())
        data[40:48], data[60:64] = bytes(8), bytes(4)
        Path("sectionless").write_bytes(data)
        self.assert_same("-x", "hollow", "sectionless")
        self.assert_same("-T", "hollow")
        # binutils finds no relocations there, and loses the versions that the file needs.
        for flag in ("-R", "-T"):
            expected, actual = (re.sub(rb" (\.\w+|\*ABS\*)\t", b"",
                                       lode(flag, path).stdout.split(b"DYNAMIC")[1])
                                for path in ("a.so", "sectionless"))
            self.assertIn(b"printf", actual)
            self.assertEqual(actual, expected)

    def test_relocations_in_other_formats(self):
        run_checked("clang", "-g", "-c", "a.c", "-o", "rela.o")
        run_checked("clang", "-g", "-c", "-Wa,--crel,--allow-experimental-crel", "a.c", "-o",
                    "crel.o")
        for flags in ("-r", "-drl"):
            expected, actual = (lode(flags, path).stdout for path in ("rela.o", "crel.o"))
            self.assertIn(b"R_X86_64_PLT32", actual)
            self.assertEqual(actual, expected.replace(b"rela.o", b"crel.o"))
        Path("pointer.c").write_text("static void *own = &own; void *get(void) { return own; }")
        run_checked("gcc", "-shared", "-fPIC", "-nostdlib", "-Wl,-z,pack-relative-relocs",
                    "pointer.c")
        self.assertIn(b"contains RELR relocations", lode("-R", "a.out").stdout)
        self.assert_same("-r", "a.out")

    def test_files_that_ignore_pages(self):
        for flag in ("-N", "-n"):
            run_checked("ld", flag, "-m", "elf_i386", "-Ttext=0x9000", "-e", "start", "c.elf32",
                        "-o", "n")
            self.assert_same("-f", "n")

    def test_line_tables(self):
        for flags in ("-WL", "--dwarf=decodedline,no-follow-links -w", "-WLN -tr"):
            self.assert_same(flags, "a", "a32", "a.o", "a32.o", "b.o", "all.a")
        self.assertIn("line_tables", json.loads(lode("-WL", "--json", "a").stdout)[0]["dumps"][0])

    def test_ranges(self):
        self.assert_same("-dsr --start-address=3 --stop-address=0x25", "c.elf64", "c.win32", "a.o")
        self.assert_same("--disassemble=main -r", "a", "a.o")
        self.assert_same("-dhrt --adjust-vma=0x10000", "a.o", "c.elf32")
        self.assert_same("-d --show-all-symbols", "c.elf64", "c.exe", "guarded")
        self.assert_same("--disassemble=start", "c.elf64")
        self.assert_same("-C --disassemble=shapes::box::area()", "b.o")

    def test_lines_and_source(self):
        for flags in ("-dl", "-S", "-Sl --source-comment --file-start-context"):
            self.assert_same(flags, "a", "a32", "a.o", "a32.o", "c.elf64", "a.so")

    def test_lines_of_relocations(self):
        expected, got = (re.sub(rb" \(discriminator \d+\)", b"", text).split(b"\n\n\n")[0]
                         for text in (run_checked("objdump", "-rl", "a.o"),
                                      lode("-rl", "a.o").stdout))
        self.assertIn(b"square():", got)
        self.assertEqual(got, expected)

    def test_moved_source(self):
        Path("moved").mkdir()
        Path("moved/a.c").write_text(C_SOURCE.upper().replace("\n", "\r\n"))
        run_checked("gcc", "-gdwarf-4", f"-fdebug-prefix-map={os.getcwd()}=/gone/away", "a.c", "-o",
                    "m")
        for flags in ("-S -I moved", "-Sl --prefix=moved --prefix-strip=2"):
            self.assertIn(b"INT MAIN", lode(*flags.split(), "m").stdout)
            self.assert_same(flags, "m")

    def test_separate_debug_file(self):
        run_checked("objcopy", "--only-keep-debug", "a", "a.debug")
        run_checked("objcopy", "--strip-all", "--add-gnu-debuglink=a.debug", "a", "linked")
        self.assertIn(b"<main>:", lode("-S", "linked").stdout)
        for flags in ("-d", "-t -WK", "-S -j .text"):
            self.assert_same(flags, "linked")

    def test_raw_files(self):
        run_checked("objcopy", "-O", "binary", "-j", ".text", "a32", "raw")
        for flags in ("-m i8086", "-m i386 -M addr16,data16", "-m i386:intel -hs",
                      "-m i386:x86-64 --adjust-vma=0x7c00 --start-address=0x7c10", "-h"):
            self.assert_same(f"-D -b binary {flags}", "raw")

    def test_code_without_labels_is_shared_between_threads(self):
        rng = random.Random(1)
        pieces = ["90", "4889e5", "48b8e8e8e8e8e8e8e8e8", "e890909090", "0000", "c78424" + "c7" * 8]
        code = "".join(rng.choices([*pieces, "00" * 12], [20] * 6 + [1], k=60000))
        Path("long").write_bytes(bytes.fromhex(code + "eb" * 40001))
        self.assert_same("-D -b binary -m i386:x86-64", "long")

    def test_compressed_sections(self):
        for method in ("zlib", "zlib-gnu", "zstd"):
            run_checked("objcopy", f"--compress-debug-sections={method}", "a", "packed")
            for flags in ("-h", "-hs", "-dl"):
                self.assert_same(flags, "packed")

    def test_h8_rom(self):
        sys.path.append(str(Path(__file__).parent.parent / "image"))
        from image_test import H8_SEGMENTS, write_h8
        for has_sections in (True, False):
            write_h8(H8_SEGMENTS, has_sections)
            self.assert_same("-xs", "in")
            diagram = run_checked(LODE, "explain", "file", "in").decode()
            self.assertRegex(diagram, r"copy .*, from 0x7f8 to 0xfffc20\n +clear ")

    def test_many_sections(self):
        Path("many.s").write_text("".join(f'.section .text.{number},"ax"\nf{number}: call g\n'
                                          for number in range(70000)))
        run_checked("as", "many.s", "-o", "many.o")
        self.assert_same("-htr", "many.o")
        self.assertIn(b"<f69999>:\n   0:\te8 00 00 00 00       \tcall   5 <f69999+0x5>\n",
                      lode("-d", "many.o").stdout)


class OwnBehaviour(unittest.TestCase):
    def test_link_in_the_tool_folder(self):
        link = Path(run_checked(LODE, "--tool-dir").decode().strip(), "objdump")
        self.assertEqual(run_checked(link, "-dh", "a.o"), lode("-dh", "a.o").stdout)

    def test_any_name_of_an_address_selects_it(self):
        for name in ("other", "alias"):
            text = lode(f"--disassemble={name}", "c.elf64").stdout.decode()
            self.assertEqual((text.count(">:"), text.count(f"<{name}>:")), (1, 1))

    def test_labels_move_with_their_sections(self):
        text = lode("-d", "--adjust-vma=0x100000", "a").stdout.decode()
        self.assertRegex(text, r"\n0+10[0-9a-f]{4} <main>:")
        self.assertRegex(text, r"call   10[0-9a-f]{4} <printf@plt>")

    def test_dwarf_5_from_both_compilers(self):
        for compiler in ("gcc", "clang"):
            run_checked(compiler, "-O1", "-gdwarf-5", "-gz", "-ffunction-sections", "a.c", "-o",
                        "five")
            (file,) = json.loads(lode("--json", "-l", "--disassemble=maybe", "five").stdout)
            lines = [line for section in file["disassembly"] for line in section["lines"][1:]]
            answers = run_checked("llvm-addr2line", "-fe", "five",
                                  *(hex(line["address"]) for line in lines)).splitlines()
            expected = [int(answer.split()[0].split(b":")[-1]) for answer in answers[1::2]]
            self.assertEqual([line.get("line", 0) for line in lines], expected)
            self.assertEqual([line["function"].encode() for line in lines], answers[::2])

    def test_json(self):
        (file,) = json.loads(lode("--json", "-dhrst", "c.elf64").stdout)
        self.assertEqual((file["file"], file["format"]), ("c.elf64", "elf64-x86-64"))
        self.assertIn("CODE", file["sections"][0]["flags"])
        self.assertIn("message", [symbol["name"] for symbol in file["symbols"]])
        self.assertTrue(file["contents"][1]["rows"][0]["bytes"].startswith(b"hello".hex()))
        label, move, call, zeros = file["disassembly"][0]["lines"][:4]
        self.assertEqual(label, {"kind": "label", "address": 0, "symbol": "start", "distance": 0})
        self.assertEqual(move, {
            "kind": "instruction", "address": 0, "bytes": "b800000000", "text": "mov    $0x0,%eax",
            "relocations": [{"offset": 1, "type": "R_X86_64_32", "symbol": ".data", "addend": 0}]})
        self.assertEqual(call["target"], {"address": 35, "symbol": "other", "distance": 0})
        self.assertEqual(zeros, {"kind": "zeros", "address": 10, "size": 21})

    def test_json_is_valid_for_every_part(self):
        for flags in ("-xsTR", "-DSlrF"):
            files = json.loads(lode("--json", flags, "all.a", "a.so", "c.dll", "a").stdout)
            self.assertEqual(len(files), 6)

    def test_names_cannot_drive_a_terminal(self):
        data = Path("c.elf64").read_bytes().replace(b"other", b"\x1b[2J\xff")
        Path("odd.o").write_bytes(data.replace(b".data", b'\x07"\\\n\x9b'))
        text = lode("-xDs", "odd.o").stdout
        self.assertIn(b"<^[[2J", text)
        self.assertFalse(set(text) & {0x07, 0x1b, 0x9b})
        self.assertTrue(json.loads(lode("--json", "-xDs", "odd.o").stdout))

    def test_no_action_has_a_status_of_its_own(self):
        for args in ([], ["a.o"], ["-lw", "a.o"]):
            result = lode(*args)
            self.assertEqual(result.returncode, 2)
            self.assertIn(b"nothing is asked for", result.stderr)

    def test_errors(self):
        mips = bytearray(Path("c.elf32").read_bytes())
        mips[18] = 8
        Path("mips.o").write_bytes(mips)
        for args, message in {
                "-d a.c": "file format not recognized",
                "-d missing": "cannot open", "-d mips.o": "decodes only x86",
                "-D -b binary a.c": "add -m", "-d -m z80 a.o": "unknown machine 'z80'",
                "-d -M suffix a.o": "does not support -M suffix", "-Wi a.o": "does not support",
                "-D -b ihex a.o": "does not support", "-h -b elf32-i386 a.o": "its format is",
                "-d --visualize-jumps a.o": "does not support", "-R a.o": "not a dynamic object",
                "-h -j .none a.o": "no input has the section '.none'",
                "-d --start-address=12z a.o": "takes a number",
                "-d --start-address=9 --stop-address=8 a.o": "must come after"}.items():
            with self.subTest(args):
                result = lode(*args.split())
                self.assertEqual(result.returncode, 1)
                self.assertIn(message, result.stderr.decode())

    def test_a_corrupt_section_is_named_and_the_rest_is_shown(self):
        data = bytearray(Path("c.elf64").read_bytes())
        (table,) = struct.unpack_from("<Q", data, 40)
        struct.pack_into("<Q", data, table + 2 * 64 + 24, 1 << 40)
        Path("torn.o").write_bytes(data)
        result = lode("-D", "torn.o")
        self.assertEqual(result.returncode, 1)
        self.assertIn(b"torn.o: error: cannot read section '.data'", result.stderr)
        self.assertIn(b"<start>:", result.stdout)

    def test_random_corruption_never_crashes(self):
        rng = random.Random(2)
        for name in ("a.o", "a.so", "a", "c.win64", "c.dll"):
            original = Path(name).read_bytes()
            used = [offset for offset, byte in enumerate(original) if byte]
            for _ in range(int(os.environ.get("ROUNDS", 60))):
                data = bytearray(original)
                for offset in rng.choices(used, k=rng.choice([2, 8, 40])):
                    data[min(offset + rng.randrange(4), len(data) - 1)] = rng.randrange(256)
                Path("corrupt").write_bytes(data)
                result = lode(*rng.choice(["-xsTR", "-DSlrC", "-dR --json"]).split(), "corrupt")
                self.assertIn(result.returncode, (0, 1), result.stderr[-2000:])
                self.assertEqual(result.returncode, b": error: " in result.stderr)
                self.assertNotIn(b"runtime error", result.stderr)
                self.assertNotIn(b"Sanitizer", result.stderr)


if __name__ == "__main__":
    unittest.main()
