"""Runs the boot loader in QEMU, with its serial port on a socket pair."""

import socket
import subprocess
import unittest
from pathlib import Path

SOH, EOT, ACK, NAK, CAN = b"\x01", b"\x04", b"\x06", b"\x15", b"\x18"


def split_into_blocks(data):
    blocks = []
    for start in range(0, len(data), 128):
        number = (start // 128 + 1) % 256
        payload = data[start:start + 128].ljust(128, b"\x1a")
        blocks.append(SOH + bytes([number, 255 - number]) + payload + bytes([sum(payload) % 256]))
    return blocks


class SerialTest(unittest.TestCase):
    def start_machine(self, *command):
        """Returns the text before the first prompt."""
        self.line, other_end = socket.socketpair()
        qemu = subprocess.Popen([*command, "-nodefaults", "-display", "none", "-serial", "stdio"],
                                stdin=other_end, stdout=other_end)
        other_end.close()
        self.addCleanup(self.line.close)
        self.addCleanup(qemu.wait)
        self.addCleanup(qemu.kill)
        return self.read_until()

    def read(self, size=1):
        self.line.settimeout(30)
        data = self.line.recv(size)
        self.assertTrue(data, "the machine has stopped")
        return data

    def read_until(self, end=b"lode> ", step=4096):
        data = bytearray()
        while not data.endswith(end):
            data += self.read(step)
        return data.decode("latin-1")

    def command(self, line):
        self.line.sendall(line.encode() + b"\r\n")
        return self.read_until()

    def start_load(self):
        self.line.sendall(b"load\r\n")
        self.read_until(b"XMODEM\r\n", step=1)

    def send_with_sx(self, *args):
        self.start_load()
        self.line.setblocking(True)
        status = subprocess.run(["sx", "-q", *args], stdin=self.line, stdout=self.line,
                                stderr=subprocess.DEVNULL, timeout=100).returncode
        return status, self.read_until()

    def send_by_block(self, path):
        """Sends a file that the boot loader must reject, and returns the message."""
        self.start_load()
        self.assertEqual(self.read(), NAK)
        for block in split_into_blocks(Path(path).read_bytes()):
            self.line.sendall(block)
            if (answer := self.read()) != ACK:
                break
        self.assertEqual(answer, CAN)
        return self.read_until()
