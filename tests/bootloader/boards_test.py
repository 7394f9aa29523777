"""Builds the boot loader for QEMU's Cortex-M3 and RISC-V boards, and sends it programs with sx."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

from serial_line import SerialTest

BUILD_SCRIPT = Path(__file__).resolve().parents[2] / "bootloader/build_board.sh"
# Returns the sum of its data and its BSS, then dirties the BSS for the next load to clear.
PROGRAM = """
int numbers[500] = {[0] = 0x1000, [250] = 0x200, [499] = 0x34}, zero;
int _start(void) {
    int sum = zero++;
    for (int index = 0; index < 500; index++)
        sum += numbers[index];
    return sum;
}
"""
CRASH = "void _start(void) { __builtin_trap(); }"


class BoardTest:
    def build_program(self, name, source, address):
        subprocess.run([*self.compiler.split(), "-O1", "-nostdlib", "-xc", "-", "-o", name, "-s",
                        f"-Wl,-n,--no-relax,--no-warn-rwx-segments,-Ttext={address:#x}"],
                       input=source.encode(), check=True)

    def test_load_and_run(self):
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        os.chdir(directory.name)
        subprocess.run([BUILD_SCRIPT, self.board, "."], check=True)
        self.build_program("program", PROGRAM, self.address)
        self.build_program("crash", CRASH, self.address)
        self.build_program("too-low", PROGRAM, self.address - 0x1000)
        banner = self.start_machine(*self.emulator.split(), f"bootloader-{self.board}.rom")
        self.assertRegex(banner, f"from 0*{self.address:x} to")

        for options in [], ["-k"]:
            status, text = self.send_with_sx(*options, "program")
            self.assertEqual((status, "loaded, entry" in text), (0, True), text)
            self.assertRegex(self.command("run"), "returned 0+1234")
        self.assertRegex(self.command("dump"), f"segment 0*{self.address:x} ")
        self.send_with_sx("crash")
        self.assertRegex(self.command("run"),
                         f"exception at 0*{self.address:x}; restarting\r\nlode boot loader")
        self.assertIn("nothing is loaded", self.command("run"))
        self.assertIn("outside the memory", self.send_by_block("too-low"))
        self.assertIn("another machine", self.send_by_block("/bin/true"))


class CortexM3(BoardTest, SerialTest):
    board, address = "cortex-m3", 0x20000000
    compiler = "arm-none-eabi-gcc -mcpu=cortex-m3 -mthumb"
    emulator = "qemu-system-arm -M mps2-an385 -kernel"


class RiscV32(BoardTest, SerialTest):
    board, address = "riscv32", 0x80200000
    compiler = "riscv64-unknown-elf-gcc -march=rv32imac -mabi=ilp32"
    emulator = "qemu-system-riscv32 -M virt -bios"


class RiscV64(BoardTest, SerialTest):
    board, address = "riscv64", 0x80200000
    compiler = "riscv64-unknown-elf-gcc -march=rv64imac -mabi=lp64 -mcmodel=medany"
    emulator = "qemu-system-riscv64 -M virt -smp 2 -bios"


if __name__ == "__main__":
    unittest.main()
