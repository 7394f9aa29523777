"""The JSON of readelf, nm and size; odd names; corrupt files."""

import json
import random
import struct
import subprocess
import unittest
from pathlib import Path

from elf_tools import (CXX_SOURCE, FOREIGN_LIBRARIES, LIBC, LODE, ToolTest, run, run_shell,
                       write_elf)

EVERYTHING = [["readelf", "-a", "-t", "-wLN", "-z", "-x1", "-p2", "-R.debug_line"],
              ["readelf", "-DsrCc"], ["nm", "-aClsS"], ["nm", "-Dn", "--synthetic"],
              ["nm", "-a", "--size-sort", "-fsysv"], ["size", "-t"], ["size", "-A", "--common"]]


def without_repeated_keys(pairs):
    assert len(dict(pairs)) == len(pairs), [key for key, _ in pairs]
    return dict(pairs)


def parse(text):
    return json.loads(text.decode(), object_pairs_hook=without_repeated_keys)


def records(*args):
    return parse(run(LODE, *args, "--json").stdout)


def make_files():
    run_shell("cat >a.cc && g++ -g -gz -fPIC -c a.cc && ar rcD a.a a.o && "
              "g++ -shared -Wl,-z,noseparate-code,-z,pack-relative-relocs,--hash-style=both a.o "
              "-o a.so && clang --target=armv7a-linux-gnueabi -g -c a.cc -o arm.o", CXX_SOURCE)
    mips = Path(FOREIGN_LIBRARIES[1]).with_name("libutil.so.1")
    return ["a.o", "a.a", "a.so", "arm.o", str(mips)]


class Json(ToolTest):
    def test_all_is_well_formed(self):
        paths = make_files()
        for args in EVERYTHING:
            found = records(*args, *paths, *FOREIGN_LIBRARIES, "missing")
            self.assertEqual({record.get("file") for record in found} - {None},
                             {*paths, *FOREIGN_LIBRARIES})

    def test_readelf_says_what_the_text_does(self):
        [file] = records("readelf", "-a", LIBC)
        self.assertEqual(file["header"]["class"], 64)
        self.assertEqual(len(file["sections"]), file["header"]["section_count"])
        self.assertIn("libc.so.6", [entry.get("string") for entry in file["dynamic"]])
        self.assertIn([".interp"], [segment["sections"] for segment in file["segments"]])
        rows = [line.split() for line in self.assert_same("readelf --dyn-syms -W",
                                                          LIBC).splitlines()[4:]]
        symbols = file["symbol_tables"][0]["symbols"][1:]
        self.assertEqual([(int(row[1], 16), row[3], row[7].split("@")[0]) for row in rows],
                         [(symbol["value"], symbol["type"], symbol["name"]) for symbol in symbols])
        self.assertEqual(self.assert_same("readelf -rW", LIBC).count("R_X86_64_"),
                         sum(len(table.get("entries", [])) for table in file["relocations"]))

    def test_nm_and_size_say_what_the_text_does(self):
        archive = "/usr/lib/x86_64-linux-gnu/libc.a"
        self.assertEqual([f"{archive}[{file['member']}]: {symbol['name']} {symbol['letter']}"
                          for file in records("nm", archive) for symbol in file["symbols"]],
                         [" ".join(line.split()[:3])
                          for line in self.assert_same("nm -PA", archive).splitlines()])
        *files, totals = records("size", "-t", archive)
        self.assertEqual(sum(file["text"] for file in files), totals["text"])
        self.assertEqual(self.assert_same("size -t", archive).split()[-6], str(totals["text"]))

    def test_a_full_disk_is_an_error(self):
        with open("/dev/full", "wb") as full:
            done = subprocess.run([LODE, "nm", "-D", LIBC], stdout=full, stderr=subprocess.PIPE)
        self.assertEqual(done.returncode, 1)
        self.assertIn(b"cannot write the output", done.stderr)


class OddNames(ToolTest):
    NAME = b'a\x1b[2J"\\\n\x7f\xc2\x9b\x9b\xff\xc3\xa9'

    def setUp(self):
        super().setUp()
        table = bytes(24) + struct.pack("<IBBHQQ", 1, 0x12, 0, 1, 0, 0)
        write_elf("\x1b.o", sections=[("\x1b[0m", 1, 6, self.NAME, 0, 0),
                                      (".strtab", 3, 0, b"\0" + self.NAME + b"\0", 0, 0),
                                      (".symtab", 2, 0, table, 2, 24)])

    def test_control_characters_are_spelt_out(self):
        self.assertEqual(run(LODE, "nm", "-j", "\x1b.o").stdout,
                         b'a^[[2J"\\^J^?<9B><9B>\xff\xc3\xa9\n')
        for args in EVERYTHING:
            for form in ([], ["--json"]):
                done = run(LODE, *args, *form, "\x1b.o", "\x1bmissing")
                self.assertNotRegex(done.stdout + done.stderr, b"[\x1b\x7f\x9b]")

    def test_json_keeps_what_is_utf8(self):
        [file] = records("nm", "\x1b.o")
        self.assertEqual(file["symbols"][0]["name"], self.NAME.decode(errors="replace"))


class Damage(ToolTest):
    def test_what_can_be_read_is_shown(self):
        make_files()
        Path("cut.so").write_bytes(Path("a.so").read_bytes()[:-100])
        shown = self.assert_error("error: truncated: the section headers", "readelf", "-a",
                                  "cut.so")
        self.assertIn("[libstdc++.so.6]", shown)
        run_shell("ar rc two.a arm.o a.o && truncate -s -100 two.a")
        self.assertIn("T main", self.assert_error("the archive is truncated", "nm", "two.a"))
        run_shell("cp a.o gone.o && ar rcT thin.a gone.o a.o && rm gone.o")
        self.assertIn("T main",
                      self.assert_error("thin.a(gone.o): error: cannot open", "nm", "thin.a"))

    def test_each_fault_is_named(self):
        table = bytes(24) + struct.pack("<IBBHQQ", 99, 0x12, 0, 0, 0, 0)
        write_elf("a", sections=[(".strtab", 3, 0, b"\0", 0, 0), (".symtab", 2, 0, table, 1, 24),
                                 (".rel", 9, 0, struct.pack("<QQ", 0, 7 << 32), 2, 16),
                                 (".note", 7, 0, struct.pack("<III", 99, 0, 0), 0, 0)])
        self.assertIn("U <corrupt>", self.assert_error("symbol 1 is corrupt: its name", "nm", "a"))
        self.assert_error("relocation 0 of '.rel' refers to symbol 7", "readelf", "-r", "a")
        self.assert_error("the note at offset", "readelf", "-n", "a")

    def test_a_corrupt_table_is_salvaged(self):
        table = bytes(24) + struct.pack("<IBBHQQ", 1, 0x12, 0, 0, 0, 0)
        write_elf("a", sections=[(".strtab", 3, 0, b"\0whole\0cut", 0, 0),
                                 (".symtab", 2, 0, table, 1, 24)])
        self.assertIn("U whole", self.assert_error("does not end with a zero byte", "nm", "a"))

    def test_random_corruption_never_crashes(self):
        chance = random.Random(1)
        originals = [Path(path).read_bytes() for path in make_files()]
        paths = [f"corrupt{number}" for number in range(1500)]
        for path in paths:
            data = bytearray(chance.choice(originals))
            for _ in range(chance.randint(1, 8)):
                place = chance.randrange(min(len(data), chance.choice((3000, 1 << 20))))
                data[chance.choice((place, -place))] = chance.choice((0, 1, 2, 9, 0x7f, 0x80, 0xff))
            Path(path).write_bytes(data[:chance.randrange(10 * len(data))])
        for args in EVERYTHING:
            for form in ([], ["--json"]):
                done = run(LODE, *args, *form, *paths)
                self.assertIn(done.returncode, (1, 3), (args, done.stderr[-2000:]))
                self.assertNotRegex(done.stderr, b"Sanitizer|runtime error|out of memory")
                if form:
                    self.assertGreater(len(parse(done.stdout)), 1000)


if __name__ == "__main__":
    unittest.main()
