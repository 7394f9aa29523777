"""Drives the boot loader's ROM in QEMU, with lrzsz's sx and with a sender that makes mistakes."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

from serial_line import ACK, CAN, EOT, NAK, SerialTest, split_into_blocks

SOURCE = Path(__file__).resolve().parent / "program.asm"
ROM = Path(os.environ["LODE"]).parent / "bootloader.rom"
RESULT = f"returned {sum(range(10000)):08x}"


def setUpModule():
    directory = tempfile.TemporaryDirectory()
    unittest.addModuleCleanup(directory.cleanup)
    os.chdir(directory.name)
    subprocess.run(["nasm", "-f", "elf32", SOURCE, "-o", "program.o"], check=True)
    for name, address in ("program", "0x200000"), ("too-low", "0x8000"):
        subprocess.run(["ld", "-m", "elf_i386", "-s", f"-Ttext-segment={address}", "program.o",
                        "-o", name], check=True)


class Monitor(SerialTest):
    def setUp(self):
        banner = self.start_machine("qemu-system-x86_64", "-no-reboot", "-bios", ROM)
        self.assertIn("from 00100000 to 07ffffff", banner)

    def send(self, data, answer):
        self.line.sendall(data)
        self.assertEqual(self.read(), answer)

    def start_by_hand(self):
        self.start_load()
        self.assertEqual(self.read(), NAK)
        return split_into_blocks(Path("program").read_bytes())

    def test_load_dump_and_run(self):
        for options in [], ["-k"]:
            status, text = self.send_with_sx(*options, "program")
            self.assertEqual(status, 0)
            self.assertIn("loaded, entry 00201000", text)
            self.assertIn(RESULT, self.command("run"))
        dump = self.command("dump")
        self.assertIn("segment 00202000  file size 00009c40  memory size 00009c44  rw-", dump)
        self.assertIn("00200000: 7f 45 4c 46", dump)
        self.assertIn("00202010: 04 00 00 00 05 00", dump)

    def test_repeated_and_corrupted_blocks(self):
        for index, block in enumerate(self.start_by_hand()):
            if index == 70:
                self.send(block[:50] + bytes([block[50] ^ 1]) + block[51:], NAK)
                self.send(block[:2] + b"\0" + block[3:], NAK)
                self.send(EOT + block[1:], NAK)
                self.send(block[:-5], NAK)
            self.send(block, ACK)
            if index in (0, 70, 255):
                self.send(block, ACK)
        self.send(EOT, ACK)
        self.assertIn("loaded", self.read_until())
        self.assertIn(RESULT, self.command("run"))

    def test_broken_transfers(self):
        blocks = self.start_by_hand()
        self.send(blocks[0], ACK)
        self.send(blocks[2], CAN)
        self.assertIn("a block is missing", self.read_until())
        self.send(self.start_by_hand()[0], ACK)
        self.send(EOT, ACK)
        self.assertIn("error: truncated", self.read_until())
        self.start_by_hand()
        self.line.sendall(CAN * 2)
        self.assertIn("cancelled", self.read_until())
        self.assertIn("nothing is loaded", self.command("run"))

    def test_files_that_cannot_run(self):
        for path, message in (SOURCE, "not an ELF file"), ("too-low", "outside the memory"):
            self.assertIn(message, self.send_by_block(path))
        self.assertIn("nothing is loaded", self.command("dumq\bp"))
        self.assertIn("the commands are", self.command("help"))


if __name__ == "__main__":
    unittest.main()
