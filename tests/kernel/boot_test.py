"""Boots the kernel once for each behaviour. programs/checks.c holds the checks from inside."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

PROGRAMS = Path(__file__).resolve().parent / "programs"
LODE = os.environ["LODE"]
PASSED = "checks: exit(0)\n"


def build(output, *flags):
    subprocess.run(["gcc", "-O2", "-ffreestanding", "-nostdlib", "-fno-stack-protector",
                    "-mno-red-zone", PROGRAMS / "checks.c", "-o", output, *flags], check=True)


def boot(*words, stdin="", **options):
    return subprocess.run([LODE, "boot", "--timeout", "60", *words], input=stdin, text=True,
                          capture_output=True, **options)


def setUpModule():
    directory = tempfile.TemporaryDirectory()
    unittest.addModuleCleanup(directory.cleanup)
    os.chdir(directory.name)
    build("checks", "-static", "-fno-pic", "-T", PROGRAMS / "pintos.ld", "-Wl,--build-id=none")
    Path("text").write_text("from the host")


class Kernel(unittest.TestCase):
    def expect(self, words, output, status=0, **options):
        done = boot(*words, **options)
        self.assertEqual((done.stdout, done.returncode), (output, status), done.stderr)
        return done.stderr

    def test_arguments(self):
        log = self.expect(["./checks", "arguments", "-l", "", "a b"],
                          "[checks][arguments][-l][][a b]\n" + PASSED)
        self.assertEqual(log, "")

    def test_many_arguments(self):
        self.expect(["checks", "arguments", *"x" * 300],
                    "[checks][arguments]" + "[x]" * 300 + "\n" + PASSED)

    def test_too_many_arguments(self):
        log = self.expect(["checks", "arguments", *"x" * 500], "checks: exit(-1)\n", 255)
        self.assertIn("do not fit", log)

    def test_position_independent_program(self):
        build("pie", "-static-pie", "-fPIE")
        self.expect(["pie", "names"], "pie: exit(0)\n")

    def test_exit_status(self):
        self.expect(["checks", "x"], "[checks][x]\nchecks: exit(300)\n", 300 % 256)

    def test_halt(self):
        self.expect(["checks", "halt"], "")

    def test_return_from_start(self):
        self.assertIn("page fault", self.expect(["checks", "return"], "checks: exit(-1)\n", 255))

    def test_fork(self):
        self.expect(["checks", "fork"], "a-name-that-is-: exit(81)\n" + PASSED)

    def test_wait(self):
        self.expect(["checks", "wait"], "first: exit(3)\n" + PASSED)

    def test_exec(self):
        log = self.expect(["checks", "exec"],
                          "[checks][arguments][a][b]\nchild: exit(0)\n"
                          "load: absent: open failed\n" + "child: exit(-1)\n" * 3 + PASSED)
        self.assertIn("digits: error: not an ELF file", log)

    def test_create_and_remove(self):
        self.expect(["checks", "names"], PASSED)

    def test_files(self):
        self.expect(["--put", "text:put", "checks", "files"], PASSED)

    def test_writing_to_a_running_executable(self):
        self.expect(["--put", "checks", "--put", "checks:other", "checks", "running"],
                    "child: exit(0)\n" * 2 + PASSED)

    def test_dup2(self):
        self.expect(["checks", "dup2"], "by 462\n" + PASSED)

    def test_console_input(self):
        text = "".join(f"line {number} \x01\x03é\n" for number in range(700))
        self.expect(["checks", "input"], text + PASSED, stdin=text)

    def test_faults_and_bad_pointers(self):
        self.expect(["checks", "faults"],
                    "child: exit(-1)\n" * 93 + "child: exit(0)\nchild: exit(-1)\n" + PASSED)

    def test_preemption(self):
        self.expect(["checks", "preemption"], "remover: exit(1)\n" + PASSED)

    def test_running_out_of_memory_leaks_none(self):
        done = boot("--memory", "20", "checks", "memory")
        self.assertEqual(done.returncode, 0, done.stdout[-200:])
        self.assertTrue(done.stdout.endswith(PASSED))

    def test_smallest_and_largest_memory(self):
        for size in "4", "2048":
            self.expect(["--memory", size, "checks", "names"], PASSED)

    def test_timeout(self):
        self.assertIn("timed out", self.expect(["--timeout", "0.3", "checks", "spin"], "", 124))

    def test_missing_qemu(self):
        log = self.expect(["checks"], "", 1, env={"PATH": os.getcwd()})
        self.assertIn("package qemu-system-x86", log)

    def test_faulty_command_lines(self):
        with open("large", "wb") as file:
            file.truncate(5 << 20)
        for words, message in [
            (["absent"], "absent: error: cannot open"),
            (["--put", "text:fifteen-letters", "checks"], "names of 1 to 14 bytes"),
            (["--put", "text", "--put", "checks:text", "text"], "already has the name"),
            (["--memory", "lots", "checks"], "--memory takes a number"),
            (["--memory", "4", "--put", "large", "checks"], "needs --memory 8"),
        ]:
            self.assertIn(message, self.expect(words, "", 1))


if __name__ == "__main__":
    unittest.main()
