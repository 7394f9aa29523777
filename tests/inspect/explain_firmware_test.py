"""lode explain file and lode image on firmware for Cortex-M, RISC-V and x86."""

import json
import re
import unittest
from pathlib import Path

from elf_tools import LODE, ToolTest, run, run_shell

SOURCE = """
.globl _start
.section .vectors, "aw"; .zero 64
.text; _start: .zero 1100
.section .fast, "ax"; .zero 12
.data; .zero 20
.bss; .zero 2000
.section .stack, "aw", %nobits; .zero 512
"""
SCRIPT = """
MEMORY { rom : ORIGIN = 0x8000000, LENGTH = 64K  ram : ORIGIN = 0x20000000, LENGTH = 8K }
SECTIONS {
    .vectors : { *(.vectors) } >rom
    .text ALIGN(256) : { *(.text) } >rom
    .data : { *(.data) } >ram AT>rom
    .fast : { *(.fast) } >ram AT>rom
    .bss : { *(.bss) } >ram
    .stack : { *(.stack) } >ram
}
"""
TOOLCHAINS = (("arm-none-eabi-", "-mcpu=cortex-m3"), ("riscv64-unknown-elf-", ""),
              ("", "-mx86-used-note=no"))


def link_firmware(prefix, flags, script=SCRIPT):
    Path("rom.ld").write_text(script)
    run_shell(f"{prefix}as {flags} -o a.o && "
              f"{prefix}ld --no-warn-rwx-segments -T rom.ld a.o -o a.elf",
              SOURCE)


def explain_file(*options):
    result = run(LODE, "explain", "file", "a.elf", *options)
    assert (result.returncode, result.stderr) == (0, b""), result
    return result.stdout.decode()


class Firmware(ToolTest):
    def test_sizes_and_startup_actions(self):
        for prefix, flags in TOOLCHAINS:
            link_firmware(prefix, flags)
            facts = json.loads(explain_file("--json"))
            self.assertEqual(facts["hardening"], {})
            self.assertEqual(facts["firmware"], {
                "rom_size": 64 + 1100 + 20 + 12, "ram_size": 20 + 12 + 2000 + 512,
                "image_start": 0x8000000, "image_size": 256 + 1100 + 20 + 12,
                "startup": [
                    {"action": "copy", "name": ".data", "load_address": 0x800054c,
                     "address": 0x20000000, "size": 20},
                    {"action": "copy", "name": ".fast", "load_address": 0x8000560,
                     "address": 0x20000014, "size": 12},
                    {"action": "clear", "name": ".bss", "address": 0x20000020, "size": 2000}]})

    def test_images_match_objcopy(self):
        for prefix, flags in TOOLCHAINS:
            link_firmware(prefix, flags)
            for image_format in "binary", "ihex", "srec":
                run_shell(f"{prefix}objcopy -O {image_format} a.elf image && mv image expected && "
                          f"'{LODE}' image a.elf -O {image_format} -o image && cmp expected image")

    def test_text_and_html(self):
        link_firmware(*TOOLCHAINS[0])
        text = explain_file()
        self.assertIn("firmware for ARM", text)
        self.assertRegex(text, r"ROM .* 1196 B\n  RAM .* 2544 B")
        self.assertRegex(text, r"0x0800054c \.data +20 B ├─ copy ▶│ 0x20000000 \.data")
        self.assertIn("1388 B from 0x8000000, including 192 B of gaps", text)
        self.assertNotRegex(text, "page|PIE|RELRO")
        explain_file("--html", "a.html")
        page = Path("a.html").read_text()
        rom, ram = (re.findall(r"<code>(\w+)</code><span>(\S+)</span>", column)
                    for column in page.split("<div id=memory>"))
        self.assertEqual([name for _, name in rom], [".vectors", ".text", ".data", ".fast"])
        self.assertEqual((rom[2], ram[0]), (("800054c", ".data"), ("20000000", ".data")))
        self.assertNotIn("Hardening", page)

    def test_image_that_runs_from_ram(self):
        link_firmware(*TOOLCHAINS[1], "SECTIONS { . = 0x80000000; .text : { *(.text .fast) } }")
        text = explain_file()
        self.assertRegex(text, r"\.data +20 B ├─ same ─┤")
        self.assertNotIn("copy", text)

    def test_static_linux_program_is_not_firmware(self):
        run_shell("aarch64-linux-gnu-gcc -static -xc - -o a.elf", "int main(void) { return 0; }")
        self.assertIn("a static program", explain_file())


if __name__ == "__main__":
    unittest.main()
