"""Compares `lode readelf` with binutils', on real files and on made-up ones for each machine."""

import json
import re
import struct
import unittest
from pathlib import Path

from elf_tools import (C_SOURCE, CXX_SOURCE, FOREIGN_LIBRARIES, LIBC, LODE, ToolTest, run,
                       run_shell,
                       write_elf)

MACHINES = {"m68k": 4, "i386": 3, "mips": 8, "powerpc": 20, "powerpc64": 21, "s390": 22, "arm": 40,
            "h8300": 46, "x86-64": 62, "aarch64": 183, "riscv": 243}
TARGETS = ["i386", "x86_64", "armv7a", "armebv7a", "thumbv7m", "aarch64", "aarch64_be", "riscv32",
           "riscv64", "powerpc", "powerpc64", "powerpc64le", "s390x", "mips", "mipsel", "mips64",
           "mips64el"]

# R_AARCH64_PLT32, R_AARCH64_GOTPCREL32, R_RISCV_GOT32_PCREL and R_RISCV_PLT32
TYPES_UNKNOWN_TO_BINUTILS = {183: (314, 315), 243: (41, 59)}


def note(owner, kind, description):
    owner += b"\0"
    return (struct.pack("<III", len(owner), len(description), kind) + owner +
            bytes(-len(owner) % 4) + description + bytes(-len(description) % 4))


class RealFiles(ToolTest):
    def test_libraries(self):
        for path in [LIBC, "/usr/lib32/libc.so.6", *FOREIGN_LIBRARIES]:
            for options in ("-a", "-aW", "-tT --dyn-syms", "-Dsr", "-tW -p .rodata -x .data"):
                self.assert_same(f"readelf {options}", path)

    def test_objects_of_each_machine(self):
        for target in TARGETS:
            system = "linux-gnueabi" if target.startswith(("arm", "thumb")) else "linux-gnu"
            run_shell(f"clang --target={target}-{system} -g -O1 -xc++ -c -o a.o -", CXX_SOURCE)
            for options in ("-aC", "-aW", "-wL", "-R .debug_line -x .text"):
                with self.subTest(target=target):
                    self.assertTrue(self.assert_same(f"readelf {options}", "a.o"))

    def test_line_table_of_loongarch(self):
        run_shell("clang --target=loongarch64-linux-gnu -g -O1 -xc++ -c -o a.o -", CXX_SOURCE)
        self.assertTrue(self.assert_same("readelf -wL", "a.o"))

    def test_archives(self):
        Path("in").mkdir()
        run_shell("gcc -xc -c -o in/a_member_with_a_long_name.o - && cp in/*.o in/b.o", C_SOURCE)
        run_shell("cd in && ar rc plain.a *.o && ar rcT thin.a *.o && ar rcT nested.a b.o plain.a")
        self.assert_same("readelf -aW", "in/plain.a", "in/thin.a", "in/b.o")
        self.assert_same("readelf -c", "in/plain.a", "in/thin.a")
        self.assertIn("File: in/nested.a[in/plain.a(b.o)]",
                      run(LODE, "readelf", "-h", "in/nested.a").stdout.decode())
        self.assert_same("readelf -SsW", "/usr/lib/x86_64-linux-gnu/libc.a")

    def test_no_section_headers(self):
        data = bytearray(Path(LIBC).read_bytes())
        data[0x28:0x30], data[0x3c:0x40] = bytes(8), bytes(4)
        Path("bare").write_bytes(data)
        self.assert_same("readelf -hlSgsrdnuAI --got-contents", "bare")
        self.assertIn(b"information has no section headers",
                      run(LODE, "readelf", "-V", "bare").stdout)
        self.assertIn("T printf@@GLIBC_2.2.5", self.assert_same("nm -D", "bare"))
        self.assertIn("printf@@GLIBC_2.2.5", self.assert_same("readelf -DsrW", "bare"))

    def test_got_contents(self):
        run_shell("gcc -xc -shared -fPIC -o a.so -Wl,-z,lazy -", C_SOURCE)
        (file,) = json.loads(run(LODE, "readelf", "--json", "--got-contents", "a.so").stdout)
        entries = file["got_sections"][1]["entries"]
        run_shell("objcopy -O binary -j .got.plt a.so got")
        self.assertEqual(b"".join(struct.pack("<Q", entry["contents"]) for entry in entries),
                         Path("got").read_bytes())
        self.assertIn("maybe", [entry.get("symbol") for entry in entries])

    def test_compact_and_packed_relocations(self):
        for target in ("x86_64", "i386", "s390x"):
            run_shell(f"clang --target={target}-linux-gnu -g -xc -c -o a.o - "
                      "-Wa,--crel,--allow-experimental-crel", C_SOURCE)
            expected, actual = (re.findall(rb"(?m)^([0-9a-f]+) +([0-9a-f]+) (R_\w+)",
                                           run(*tool, "-rW", "a.o").stdout)
                                for tool in (["llvm-readelf"], [LODE, "readelf"]))
            self.assertGreater(len(actual), 10)
            self.assertEqual(actual, expected)
        run_shell("clang -xc -shared -fPIC -fuse-ld=lld -Wl,--pack-dyn-relocs=android -o a.so -",
                  C_SOURCE)
        for command in ("readelf -r", "readelf -Dr", "objdump -R"):
            self.assert_error("cannot decode the packed relocations", *command.split(), "a.so")
        run_shell("gcc -xc -shared -fPIC -Wl,-z,pack-relative-relocs -o a.so -", C_SOURCE)
        self.assertIn("__dso_handle", self.assert_same("readelf -r", "a.so"))

    def test_70000_sections(self):
        lines = (f".section .text.f{n},\"axG\",@progbits,f{n},comdat\n.globl f{n}\nf{n}: call f0\n"
                 if n % 70 == 0 else f".section .text.f{n},\"ax\"\nf{n}: ret\n"
                 for n in range(70000))
        run_shell("as -o many.o", "".join(lines))
        self.assertRegex(self.assert_same("readelf -aW", "many.o"),
                         r"section headers: +0 \(7\d{4}\)")
        self.assert_same("nm -f sysv", "many.o")
        self.assert_same("size -A", "many.o")

    def test_h8300(self):
        segments = [(0x94, 0, 0, 0x100, 0x100), (0x194, 0x100, 0x100, 0x6f8, 0x6f8),
                    (0x88c, 0xfffc20, 0x7f8, 4, 0x18)]
        data = struct.pack(">16sHHIIIIIHHHHHH", b"\x7fELF\x01\x02\x01", 2, 46, 1, 0x282, 52, 0,
                           0x810000, 52, 32, 3, 0, 0, 0)
        data += b"".join(struct.pack(">8I", 1, *segment, 5, 1) for segment in segments)
        Path("h8").write_bytes(data.ljust(0x890, b"\0"))
        self.assertIn("Renesas H8/300", self.assert_same("readelf -a", "h8"))
        self.assert_same("readelf -l", "h8")

    def test_lines_and_compression(self):
        run_shell("cat >a.cc", "#include <vector>\nstd::vector<int> list(5);\n" + CXX_SOURCE)
        for version in (3, 5):
            run_shell(f"g++ -O2 -gdwarf-{version} -fPIC -c a.cc && g++ -shared a.o -o a.so")
            self.assert_same("readelf -wL", "a.o", "a.so")
        for method in ("zlib", "zlib-gnu", "zstd"):
            run_shell(f"objcopy --compress-debug-sections={method} a.o packed.o")
            self.assertIn("stl_vector.h", self.assert_same("readelf -W -wL", "packed.o"))
            self.assert_same("readelf -t -z -x .debug_abbrev -p .debug_str -p .zdebug_str",
                             "packed.o")
            self.assert_same("size -A", "packed.o")

    def test_debug_link(self):
        run_shell("gcc -g -fPIC -shared -xc -o a.so - && objcopy --only-keep-debug a.so a.debug && "
                  "objcopy -g --add-gnu-debuglink=a.debug a.so", C_SOURCE)
        self.assertIn("loaded from", self.assert_same("readelf --debug-dump=decodedline", "a.so"))
        self.assertEqual(self.assert_same("readelf -wNL", "a.so"), "")
        self.assert_same("readelf -e -d", "a.debug")

    def test_probes_in_an_object(self):
        run_shell("as -o a.o", """nop; probe: nop
              .section .note.stapsdt, "", @note
              .long 8, 32, 3; .asciz "stapsdt"; .quad probe, 0, 0; .asciz "p", "n", "8@1"
              """)
        self.assertIn("Location: 0x0000000000000001", self.assert_same("readelf -n", "a.o"))

    def test_core_file(self):
        run_shell("gdb -q -batch -ex starti -ex 'gcore core' /bin/true >/dev/null 2>&1")
        self.assertIn("CORE (Core file)", self.assert_same("readelf -e", "core"))
        # binutils cannot decode the list of mapped files.
        self.assertRegex(run(LODE, "readelf", "-n", "core").stdout,
                         rb"(?s)NT_PRSTATUS.*NT_FILE.*\n +/usr/bin/true\n")

    def test_options(self):
        run_shell("gcc -xc -c -o a.o -", C_SOURCE)
        Path("words").write_text("--wide --section-h\n")
        for options in ("@words", "-x1 -p1", "-x .bss -x .none", "-x99", "-s --sym-base=16",
                        "-s --sym-base=8", "-sT", "--hex-dump .text", "-N", "-c", "-ch"):
            self.assert_same(f"readelf {options}", "a.o")
        self.assert_error("not support the debug dump 'info'", "readelf", "--debug-dump=info",
                          "a.o")
        self.assert_error("does not support the option --lto-syms", "readelf", "--lto-syms", "a.o")
        self.assert_error("unrecognized option '-Q'", "readelf", "-sQ", "a.o")
        self.assert_error("say what to show", "readelf", "a.o")
        self.assert_error("no file is named", "readelf", "-h")


class Names(ToolTest):
    """Every number that has a name, and its neighbours that have none."""

    def test_relocations(self):
        for name, machine in MACHINES.items():
            is_64 = name == "aarch64"
            table = b"".join(struct.pack("<QQ" if is_64 else "<II", kind, kind)
                             for kind in range(1100 if is_64 else 256)
                             if kind not in TYPES_UNKNOWN_TO_BINUTILS.get(machine, ()))
            write_elf(name, machine, is_64, [(".rel", 9, 0, table, 0, 16 if is_64 else 8)])
        self.assert_same("readelf -r", *MACHINES)
        self.assert_same("readelf -rW", *MACHINES)

    def test_header_flags(self):
        values = [*(1 << bit for bit in range(32)), *range(0x80), *(n << 28 for n in range(16)),
                  *(n << 16 for n in range(0x80, 0xa8)), *(n << 12 for n in range(6)), 0xffffffff,
                  *(version << 24 | 1 << bit for version in range(7) for bit in range(24))]
        for machine in MACHINES.values():
            self.assert_same("readelf -h",
                             *(write_elf(f"{n}", machine, False, flags=value, os_abi=n % 99)
                               for n, value in enumerate(values) if n % 99 != 6))

    def test_types_and_flags(self):
        types = [*range(12, 17), 20, 0x60000001, 0x6fff4700, *range(0x6ffffff0, 0x6ffffff6),
                 *range(0x70000000, 0x70000030), 0x7ffffffd, 0x7fffffff, 0x80000001]
        bits = [1 << bit for bit in range(33) if bit != 11] + [0xfff00000]
        sections = [("s", kind, 0, b"", 0, 0) for kind in types]
        sections += [("s", 1, flags, b"", 0, 0) for flags in bits]
        segments = [(kind, 1) for kind in (0, 4, 5, 8, 0x60000001, *range(0x6474e550, 0x6474e555),
                                           0x65a3dbe6, *range(0x70000000, 0x70000005), 1 << 31)]
        for machine in MACHINES.values():
            for os_abi in (0, 3):
                write_elf("a", machine, True, sections, segments, os_abi=os_abi)
                self.assert_same("readelf -SlW", "a")
                self.assert_same("readelf -t", "a")

    def test_dynamic_tags(self):
        tags = [*range(1, 4), *range(7, 10), *range(11, 40), *range(0x6ffffdf0, 0x6ffffdfe),
                *range(0x6ffffef6, 0x6ffffeff), *range(0x6ffffff9, 0x70000038), 0x6000000e,
                0x7ffffffd, 0x7ffffffe, 0x7fffffff]
        entries = [(5, 176), (10, 32), *((tag, 27) for tag in tags),
                   (0x6ffffffb, 0xffffffff), (0, 0)]
        table = b"".join(struct.pack("<QQ", *entry) for entry in entries)
        sections = [(".dynstr", 3, 2, b"\0" + b"a name " * 4 + bytes(3), 0, 0),
                    (".dynamic", 6, 2, table, 1, 16)]
        for machine in MACHINES.values():
            self.assert_same("readelf -d",
                             write_elf("a", machine, True, sections, [(1, 0), (2, 2)]))

    def test_symbols(self):
        places = [0, 1, 0xff00, 0xff02, 0xff03, 0xff04, 0xff20, 0xfff1, 0xfff2, 0xfff3]
        others = [0, 1, 2, 3, 4, 8, 0x20, 0x60, 0x80]
        table = bytes(24) + b"".join(
            struct.pack("<IBBHQQ", 1, info, others[info % 9], places[info % 10], info, info ** 3)
            for info in range(256))
        sections = [(".strtab", 3, 0, b"\0name\0", 0, 0), (".symtab", 2, 0, table, 1, 24)]
        for machine in MACHINES.values():
            self.assert_same("readelf -s", write_elf("a", machine, True, sections, os_abi=3))

    def test_notes(self):
        properties = [1, 3, 0xb0000000, 0xb0008000, 0xb0008001, 0xe0000000,
                      *(0xc0000000 + 0x8000 * high + low for high in range(3) for low in range(4))]
        notes = [note(b"GNU", 5, struct.pack("<6I", kind, 4, 0, kind, 4, 0x7ffffff))
                 for kind in properties]
        notes += [note(owner, kind, b"abcdefghijklmnop") for owner in (b"GNU", b"Go", b"other")
                  for kind in (0, 1, 2, 3, 4, 6)]
        notes += [note(b"FDO", 0xcafe1a7e, b'{"name":"x"}\0'), note(b"other", 9, b"")]
        notes += [note(b"GA" + attribute, kind, extent) for kind in (0x100, 0x101)
                  for extent in (struct.pack("<II", 16, 32), b"")
                  for attribute in (b"$\x013p5", b"*\x07\x02", b"*GOW\0\x2a\x05", b"+stack_clash",
                                    b"!a_rather_long_attribute", b"*\x06\0", b"$\x05gcc 8.5")]
        for machine in (62, 183, 40):
            write_elf("a", machine, False, [(".note", 7, 0, b"".join(notes), 0, 0)])
            self.assert_same("readelf -n", "a")
            self.assert_same("readelf -nW", "a")

    def test_attributes(self):
        arm = [(tag, value) for tag in [*range(6, 32), *range(34, 80, 2)] for value in range(24)]
        lists = [(40, b"aeabi", 0x70000003, [*arm, (7, 65), (5, 120, 0), (65, 6, 11, 0)]),
                 (40, b"other", 0x70000003, arm),
                 (243, b"riscv", 0x70000003, [(4, 16), (5, 120, 0), (6, 1), (8, 1), (14, 2)]),
                 (20, b"gnu", 0x6ffffff5, [*((4, n) for n in range(16)), (8, 2), (12, 1)]),
                 (8, b"gnu", 0x6ffffff5, [*((4, n) for n in range(10)), (8, 1), (32, 1, 120, 0)]),
                 (22, b"gnu", 0x6ffffff5, [(8, 2)]), (4, b"gnu", 0x6ffffff5, [(4, 1)])]
        for machine, vendor, kind, entries in lists:
            body = b"".join(bytes(entry) for entry in entries if entry[0] != 64 or not entry[1])
            part = vendor + b"\0\1" + struct.pack("<I", 5 + len(body)) + body
            data = b"A" + struct.pack("<I", 4 + len(part)) + part
            self.assert_same("readelf -A",
                             write_elf("a", machine, False, [("a", kind, 0, data, 0, 0)]))

    def test_arm_unwinding(self):
        index = b"".join(struct.pack("<II", 0, 0x80000000 | opcode << 16 | operand << 8 | 0xb0)
                         for opcode in range(256) for operand in (0, 0x13, 0x05))
        write_elf("a", 40, False, [(".ARM.exidx", 0x70000001, 2, index, 0, 0)])
        self.assertIn("pop {D8-D15}", self.assert_same("readelf -u", "a"))


if __name__ == "__main__":
    unittest.main()
