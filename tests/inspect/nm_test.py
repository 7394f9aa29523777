"""Compares `lode nm` and `lode size` with binutils', and tries what build systems ask of them."""

import os
import random
import struct
import unittest
from pathlib import Path

from elf_tools import (C_SOURCE, CXX_SOURCE, FOREIGN_LIBRARIES, LIBC, LODE, ToolTest, run,
                       run_shell)

NM_OPTIONS = ["", "-a", "-C", "-g", "-u", "--defined-only", "-W", "-nS", "-nr", "-r", "-p",
              "--size-sort", "-arS --size-sort", "-P", "-PA -td", "-f sysv", "-f sysv -u", "-jA",
              "-o -to", "-Cs"]
SIZE_OPTIONS = ["", "-A", "-Ax --common", "-G", "-Gtx", "-ot", "--format=s --radix=8", "--common"]
WINDOWS_SOURCE = """
global start, data
extern outside
common shared 8
section .text
start: call outside
inner: ret
section .data
data: dd 1
section .rdata
constant: dd 2
section .bss
zeroed: resd 4
"""


def make_files():
    Path("in").mkdir()
    run_shell("gcc -fcommon -xc -c -o in/c.o -", C_SOURCE)
    run_shell("g++ -m32 -g -xc++ -c -o in/a_member_with_a_long_name.o -", CXX_SOURCE)
    run_shell("cd in && ar rc plain.a *.o && ar rcT thin.a *.o")
    run_shell(f"cat >w.asm && {LODE} as -fwin64 w.asm -o w64.obj && "
              f"{LODE} as -fwin32 w.asm -o w32.obj",
              WINDOWS_SOURCE)
    return ["in/c.o", "in/plain.a", "in/thin.a", "w64.obj", "w32.obj"]


def write_symbols(names):
    chance = random.Random(1)
    lines = (f'"{name}": .size "{name}", {chance.randrange(3)}\n.skip {chance.randrange(2)}\n'
             for name in names)
    run_shell("as -o many.o", "".join(lines))


class Nm(ToolTest):
    def test_options(self):
        paths = make_files()
        for options in NM_OPTIONS:
            self.assert_same(f"nm {options}", paths[0])
            self.assert_same(f"nm {options}", *paths[:3])
            self.assert_same(f"nm {options}", paths[3])
            self.assert_same(f"nm {options}", paths[4])

    def test_libraries(self):
        for path in [LIBC, "/usr/lib/x86_64-linux-gnu/libstdc++.so.6", *FOREIGN_LIBRARIES]:
            for options in ("-DC", "-DnS", "-Df sysv", "-D --without-symbol-versions", ""):
                self.assert_same(f"nm {options}", path)
        self.assertIn("@plt", self.assert_same("nm -D --synthetic --ifunc-chars=Ii", LIBC))
        self.assert_same("nm", "/usr/lib/x86_64-linux-gnu/libc.a")

    def test_order_of_many_similar_names(self):
        chance = random.Random(2)
        stems = ["", "_ZN4llvm", "_ZN4llvm5Value" * 3, "x" * 64]
        write_symbols(sorted({chance.choice(stems) + "".join(chance.choices("ab_é", k=n % 12 + 1))
                              for n in range(30000)}, key=lambda name: name[::-1]))
        for options in ("", "-r", "-n", "-nr", "--size-sort", "-r --size-sort"):
            self.assert_same(f"nm {options}", "many.o")

    def test_order_follows_the_locale(self):
        run_shell("localedef -i en_US -f UTF-8 ./en_US.UTF-8")
        write_symbols(["b", "A", "_c", "a", "B", "Z1", "z_0"])
        here = {"LOCPATH": os.getcwd(), "ASAN_OPTIONS": "detect_leaks=0"}  # glibc keeps the path
        listing = self.assert_same("nm -j", "many.o", LC_ALL="en_US.UTF-8", **here)
        self.assertEqual(listing.split()[:5], ["a", "A", "b", "B", "_c"])
        self.assert_same("nm -Dn", LIBC, LC_ALL="", LANG="en_US.UTF-8", **here)

    def test_demangling(self):
        write_symbols(["_ZN4core3fmt5write17h0123456789abcdefE", "_RNvCs1234_5crate4main", "._Z1fv",
                       "_ZN4core10a$LT$b$GT$17h0123456789abcdefE.llvm.12", "_Z1fv.cold", "_Zx",
                       "_D4main4funcFZv", "_GLOBAL__I_main", "pack__thing", "_Z1f" + "Pi" * 600])
        for style in ("auto", "none", "gnu-v3", "rust", "dlang", "java", "gnat"):
            self.assert_same(f"nm --demangle={style}", "many.o")
        self.assert_same("readelf -CsW", "many.o")
        self.assert_error("unknown demangling style 'pascal'", "nm", "--demangle=pascal", "many.o")

    def test_link_time_optimisation(self):
        wrapper = run("gcc", "-print-prog-name=lto-wrapper").stdout.decode().strip()
        plugin = Path(wrapper).with_name("liblto_plugin.so")
        for options in ("-flto", "-flto -ffat-lto-objects -fcommon"):
            run_shell(f"gcc {options} -xc -c -o a.o -", C_SOURCE)
            self.assertIn("W weak_code", self.assert_same(f"nm --plugin {plugin}", "a.o"))
            self.assert_same(f"nm --plugin {plugin} -f sysv -pg", "a.o")
        run_shell("clang -flto -xc -c -o a.o -", C_SOURCE)
        self.assert_error("LLVM bitcode", "nm", "a.o")

    def test_lines(self):
        run_shell("cat >a.c && gcc -g -c a.c && gcc -g -O2 -gdwarf-4 -fPIC -shared a.c -o a.so",
                  C_SOURCE.replace("__thread", ""))
        self.assertRegex(self.assert_same("nm -l", "a.o"), r"U elsewhere\t/.*/a.c:9")
        self.assertRegex(self.assert_same("nm -l", "a.so"), r"R constant\t/.*/a.c:3")

    def test_bsd_archives(self):
        make_files()
        for form in ("bsd", "darwin"):
            run_shell(f"llvm-ar --format={form} rcs {form}.a in/c.o")
            for args in (["nm"], ["size"], ["objdump", "-h"], ["readelf", "-h"]):
                done = run(LODE, *args, f"{form}.a")
                self.assertEqual((done.returncode, done.stderr), (0, b""))
                self.assertIn(b"c.o", done.stdout)
            indexes = [run(*command, "--print-armap", f"{form}.a").stdout.split(b"\n")
                       for command in ([LODE, "nm"], ["llvm-nm"])]
            actual, expected = ([line for line in index if b" in " in line] for index in indexes)
            self.assertTrue(expected)
            self.assertEqual(actual, expected)

    def test_microsoft_archives(self):
        """They have a second, little-endian index, and long names that end with a zero byte."""
        def member(name, data):
            return f"{name:16}{0:<12}{0:<6}{0:<6}{644:<8}{len(data):<10}`\n".encode() + data

        def tables(offset):
            return (b"!<arch>\n" + member("/", struct.pack(">II6s", 1, offset, b"start")) +
                    member("/", struct.pack("<IIIH6s", 1, offset, 1, 1, b"start")) +
                    member("//", b"a_rather_long_names.obj\0"))
        make_files()
        Path("a.lib").write_bytes(tables(len(tables(0))) +
                                  member("/0", Path("w64.obj").read_bytes()))
        self.assertIn("start in a_rather_long_names.obj", self.assert_same("nm -s", "a.lib"))

    def test_files_that_are_no_objects(self):
        make_files()
        run_shell("ar rc mixed.a in/c.o w.asm && touch empty")
        for tool in ("nm", "size"):
            for path in ("mixed.a", "w.asm", "empty", "missing", "in"):
                self.assert_same(tool, "in/c.o", path)
            self.assert_error("a.out: error: cannot open", tool)


class Size(ToolTest):
    def test_options(self):
        *paths, win32_object = make_files()
        for options in SIZE_OPTIONS:
            self.assert_same(f"size {options}", win32_object)
            self.assert_same(f"size {options}", *paths, LIBC, *FOREIGN_LIBRARIES)

    def test_totals_of_a_large_archive(self):
        self.assertIn("(TOTALS)", self.assert_same("size -t", "/usr/lib/x86_64-linux-gnu/libc.a"))


class BuildSystems(ToolTest):
    def test_command_lines(self):
        """Those of libtool, Meson, CMake, Debian's packaging and Linux's build."""
        run_shell("gcc -fPIC -shared -Wl,-soname,liba.so,--build-id -xc -o a.so -", C_SOURCE)
        for command in ("nm -B", "nm -p", "nm -Pg", "nm -n", "nm -p --defined-only", "nm -u",
                        "nm --dynamic --extern-only --defined-only --format=posix",
                        "nm --size-sort -S", "nm --plugin /dev/null -g", "readelf -d",
                        "readelf --notes --wide", "readelf -s --wide", "readelf -WS",
                        "readelf -p .comment", "readelf --file-header --segments", "size -A"):
            self.assertTrue(self.assert_same(command, "a.so"))

    def test_probes_of_libtool(self):
        nm = Path(run(LODE, "--tool-dir").stdout.decode().strip(), "nm")
        self.assertIn(b"GNU", run(nm, "-V").stdout)
        self.assertIn(b"@FILE", run(nm, "--help").stdout)
        self.assertIn(b"/dev/null", run(nm, "-B", "/dev/null").stderr)
        for tool in ("readelf", "size"):
            self.assertIn(f"GNU {tool}".encode(), run(nm.with_name(tool), "--version").stdout)


if __name__ == "__main__":
    unittest.main()
