"""objdump, nm, size and readelf on AArch64, Arm and RISC-V files, beside the cross binutils."""

import json
import os
import random
import re
import unittest
from pathlib import Path

from elf_tools import LODE, ToolTest, run, run_shell

LINUX_TARGETS = ("aarch64-linux-gnu", "arm-linux-gnueabihf", "riscv64-linux-gnu")
PROGRAM = """
#include <stdio.h>
double scale = 1.5;
int table[100];
int choose(int key) {
    switch (key) {
    case 0: return table[3];
    case 1: return puts("one");
    case 2: return scale * 3.25;
    case 3: return 0x12345678;
    case 4: return key * table[key];
    default: return key < -9 ? key << 4 : key + 700;
    }
}
int main(int count, char **arguments) { return printf("%d", choose(count)); }
"""
FIRMWARE = """
.syntax unified
.thumb
.type vectors, %object
vectors: .word 0x20001000, reset
.thumb_func
reset:
    mrs r0, primask
    msr basepri, r10
    ite lo
    movlo r0, #100
    movhs r0, #100
    movs r0, #100
    strd r4, r5, [sp, #-8]!
    push.w {r4, r11}
    adr r1, 1f
    ldr r0, 1f
    cbz r0, 2f
    b reset
2:  bl elsewhere
    .byte 1
    .balign 4
1:  .word 0xcafef00d
.type table, %object
table: .ascii "eighteen character"
"""


def normalize_riscv(text):
    """binutils 2.40 omits the "i" of RISC-V's immediate forms."""
    return re.sub(r"\t(add|and|x?or|sll|sr[la]|csrr?[csw])i(w?)\t", r"\t\1\2\t", text)


def remove_comments(text):
    """RISC-V's address comments depend on all preceding code, which lode divides among threads.
    The stop address may also truncate the last instruction."""
    return re.sub(r" # .*|(?<=2fffe:).*\s*", "", text)


class CrossTools(ToolTest):
    def run_lode(self, *arguments):
        result = run(LODE, *arguments)
        self.assertEqual((result.returncode, result.stderr), (0, b""))
        return result.stdout.decode()

    def assert_same_output(self, target, command, path, normalize=normalize_riscv):
        tool, *arguments = [*command.split(), path]
        expected = normalize(run(f"{target}-{tool}", *arguments).stdout.decode()).splitlines()
        actual = normalize(self.run_lode(tool, *arguments)).splitlines()
        for expected_line, actual_line in zip(expected, actual):
            self.assertEqual(expected_line, actual_line, f"{command} {path}")
        self.assertEqual(len(expected), len(actual), f"{command} {path}")

    def test_objects_and_programs(self):
        for target in LINUX_TARGETS:
            run_shell(f"{target}-gcc -O2 -xc - -c -o a.o && {target}-gcc a.o -o a.out", PROGRAM)
            for command in ("objdump -d", "objdump -dr", "objdump -fhtr", "nm", "nm -aS",
                            "objdump -t --special-syms", "nm --special-syms", "size", "size -A",
                            "readelf -A", "readelf -sW"):
                for path in "a.o", "a.out":
                    self.assert_same_output(target, command, path)
            self.assert_same_output(target, "nm -D --synthetic", "a.out")
            self.assertIn("<printf@plt>:", self.run_lode("objdump", "-d", "a.out"))

    def test_library_code_divided_among_threads(self):
        for target in "aarch64-linux-gnu", "riscv64-linux-gnu":
            self.assert_same_output(target, "objdump -d --stop-address=0x30000",
                                    f"/usr/{target}/lib/libm.so.6",
                                    lambda text: remove_comments(normalize_riscv(text)))

    def test_long_thumb_function(self):
        generator = random.Random(1)
        groups = ("adds r0, #1", "movw r1, #0xf000", "bl start",
                  "ite eq; moveq r0, #1; movne r0, #2", "b 1f; .word 0xbf08f000; 1:",
                  "itt hi; addhi r0, r1, r2; ldrhi.w r8, [r0]")
        run_shell("arm-none-eabi-as -mcpu=cortex-m3 -o a.o", ".syntax unified; .thumb; start:\n" +
                  "\n".join(generator.choices(groups, weights=(99, 99, 9, 30, 1, 30),
                                              k=20000)) + "\n")
        self.assert_same_output("arm-none-eabi", "objdump -d", "a.o")

    def test_cortex_m_firmware(self):
        run_shell("arm-none-eabi-as -mcpu=cortex-m3 -o a.o", FIRMWARE)
        for command in "objdump -dr", "objdump -dw --no-show-raw-insn", "nm", "objdump -ft":
            self.assert_same_output("arm-none-eabi", command, "a.o")
        lines = json.loads(self.run_lode("objdump", "-d", "--json", "a.o"))[0]["disassembly"][0]
        call = next(line for line in lines["lines"] if line.get("text") == "bl")
        self.assertEqual(call["target"]["symbol"], "elsewhere")
        self.assertEqual([(line["kind"], line["bytes"]) for line in lines["lines"]
                          if line.get("text", "").startswith(".word")], [("data", "0df0feca")])
        run_shell("arm-none-eabi-strip a.o")
        self.assertIn("mrs\tr0, PRIMASK", self.run_lode("objdump", "-d", "a.o"))

    def test_riscv_architecture_strings(self):
        """Zcmp's cm.push has the encoding of a compressed double-precision store."""
        for architecture, text in ("rv32imac_zcmp", "cm.push\t{ra},-16"), ("rv32gc", "fsd\t"), \
                                  ("rv32i", ".insn\t2, 0xb842"):
            run_shell(f"clang --target=riscv32 -march={architecture} -c -xassembler - -o a.o",
                      ".option push; .option arch, +c; .insn 2, 0xb842; .option pop\n")
            run_shell("llvm-objcopy-22 --strip-symbol='$x*' --wildcard a.o")
            self.assertIn(text, self.run_lode("objdump", "-d", "a.o"))
        run_shell("riscv64-linux-gnu-as -march=rv64i -o a.o",
                  "nop; .option arch, +zbb; andn a0, a1, a2\n"
                  ".option arch, -zbb; .insn 0x40c5f533\n")
        self.assertRegex(self.run_lode("objdump", "-d", "a.o"), "andn\ta0,a1,a2\n.*insn\t4, 0x40c5")
        self.assertIn("addi\tx0,x0,0", self.run_lode("objdump", "-dMno-aliases,numeric", "a.o"))

    def test_riscv_debug_relocations(self):
        run_shell("clang --target=riscv64 -c -xassembler - -o a.o",
                  "a: call f\nb: ret\n.section .debug_x\n"
                  ".uleb128 b - a\n.byte b - a\n.4byte b - a\n")
        self.assertIn("08080800 0000", self.run_lode("readelf", "-R", ".debug_x", "a.o"))

    def test_aarch64_attributes(self):
        run_shell("clang --target=aarch64 -c -xassembler - -o a.o", """
            .aeabi_subsection aeabi_feature_and_bits, optional, uleb128
            .aeabi_attribute 0, 1
            .aeabi_attribute 7, 1
            .aeabi_subsection vendor, required, ntbs
            .aeabi_attribute 4, "text"\n""")
        self.assertIn("Tag_Feature_BTI", self.assert_same("readelf -A", "a.o"))

    def test_raw_files(self):
        Path("code").write_bytes(bytes.fromhex("7047 7047 c0035fd6 0100 0100 0100 0545 ff"))
        for options, text in (("-marm -Mforce-thumb", "bx\tlr"), ("-marmv7e-m", "bx\tlr"),
                              ("-maarch64", "\tret\n"), ("-mriscv:rv32", "li\ta0,1")):
            output = self.run_lode("objdump", "-D", "-bbinary", *options.split(), "code")
            self.assertIn(text, output)
            self.assertIn(".byte\t0xff", output)
        self.assert_error("only for RISC-V", "objdump", "-Dbbinary", "-marm", "-Mno-aliases",
                          "code")

    def test_random_bytes_are_all_printed(self):
        data = random.Random(2).randbytes(40001)
        Path("code").write_bytes(data)
        for machine in "aarch64 arm armv8-a armv7-m armv8.1-m.main riscv:rv32 riscv:rv64".split():
            output = self.run_lode("objdump", "-Dz", "--json", "-bbinary", "-m", machine, "code")
            lines = json.loads(output)[0]["disassembly"][0]["lines"]
            self.assertEqual("".join(line.get("bytes", "") for line in lines), data.hex())

    def test_newer_x86_encodings(self):
        run_shell("as -o a.o", """.intel_syntax noprefix
            mov r16, [r17+8]; add r18, r19, [rax]; {nf} sub rax, rbx; push2 r20, r21
            ccmpe {dfv=cf} rax, rbx; vaddbf16 zmm1{k1}{z}, zmm2, [rax]{1to32}; mov r16d, [rip+8]
            add qword ptr [r17+r18*4-8], -1; lock inc dword ptr [r30]; aadd [rax+rbx], ebx\n""")
        self.assert_same("objdump -d", "a.o")
        self.assert_same("objdump -d -M intel", "a.o")

    def test_missing_llvm(self):
        Path("libLLVM.so.22.1").write_bytes(b"")
        Path("code").write_bytes(bytes.fromhex("d5588b4108"))
        for machine, status, severity in ("aarch64", 1, "error"), ("i386:x86-64", 0, "warning"):
            result = run(LODE, "objdump", "-Dbbinary", "-m", machine, "code",
                         LD_LIBRARY_PATH=os.getcwd())
            self.assertEqual(result.returncode, status)
            self.assertRegex(result.stderr.decode(), f"{severity}: .*install the package libllvm22")


if __name__ == "__main__":
    unittest.main()
