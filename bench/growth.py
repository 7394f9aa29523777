#!/usr/bin/env python3
"""Checks that time grows linearly, on inputs where a simple algorithm would be quadratic.

usage: bench/growth.py [PATTERN]

Each case runs at a tenth of its count and at its full count. A growth near 10 is linear, and one
near 100 quadratic. To add a case, write a function below with the decorator `growth_case`: it
writes its inputs to the current directory, and returns the command to time.
"""

import contextlib
import itertools
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from timing import LODE, run

Generator = Callable[[int], list[str]]
REPEAT_COUNT = 3


@dataclass
class GrowthCase:
    name: str
    count: int
    generate: Generator


CASES: list[GrowthCase] = []


def growth_case(name: str, count: int) -> Callable[[Generator], Generator]:
    def register(generate: Generator) -> Generator:
        CASES.append(GrowthCase(name, count, generate))
        return generate
    return register


def assemble_object(source: str, path: str) -> None:
    """Assembles NASM source into an x86-64 ELF object."""
    Path("object.asm").write_text(source)
    subprocess.run([LODE, "as", "-f", "elf64", "object.asm", "-o", path], check=True)


# ---- The assembler ----


def prepare_assembly(source: str) -> list[str]:
    """Writes the source of a flat image, and returns the command that assembles it."""
    Path("input.asm").write_text(source)
    return [str(LODE), "as", "input.asm", "-o", "output.bin", "-Z", "messages.txt"]


@growth_case("gas: a chain of growing jumps", 200_000)
def generate_jump_chain(count: int) -> list[str]:
    """Each jump is in range only while the next one is short, and the last one is not."""
    jumps = "".join(f"jmp t{index + 1}\n.skip 60\nt{index}:\n.skip 5\n" for index in range(count))
    Path("input.s").write_text(f"{jumps}.skip 200\nt{count}:\n")
    return [str(LODE), "gas", "input.s", "-o", "output.o"]


@growth_case("as: warnings on one line", 20_000)
def generate_warnings(count: int) -> list[str]:
    return prepare_assembly("db " + ", ".join(str(256 + index) for index in range(count)))


@growth_case("as: chain of `follows=` and `vfollows=`", 50_000)
def generate_section_chain(count: int) -> list[str]:
    sections = (f"section s{index} follows=s{index + 1} vfollows=s{index + 1}\ndb 1\n"
                for index in range(count))
    return prepare_assembly("".join(sections) + f"section s{count}\ndb 1\n")


@growth_case("as: chain of forward `equ`", 50_000)
def generate_constant_chain(count: int) -> list[str]:
    constants = (f"c{index} equ c{index + 1} + 1\n" for index in range(count))
    return prepare_assembly("".join(constants) + f"c{count} equ 0\ndd c0\n")


@growth_case("as: appending with `%xdefine`", 200_000)
def generate_appended_list(count: int) -> list[str]:
    return prepare_assembly(f"%assign i 0\n%xdefine list 0\n%rep {count}\n%assign i i + 1\n"
                            "%xdefine list list, i\n%endrep\ndd list\n")


@growth_case("as: appending with `%xdefine` and `%[...]`", 200_000)
def generate_indirectly_appended_list(count: int) -> list[str]:
    return prepare_assembly(f"%xdefine list 0\n%rep {count}\n"
                            "%xdefine list %[list], 1\n%endrep\ndd list\n")


# ---- The linker: symbols and archives ----


@growth_case("ld: wildcards in a version script", 20_000)
def generate_version_wildcards(count: int) -> list[str]:
    names = [f"api_{index}_call" for index in range(count)]
    assemble_object("".join(f"global {name}\n{name}: ret\n" for name in names), "library.o")
    forms = ["api_{}_*;", "*_{}_call;", "api*_{}_c?ll*;"]
    patterns = "\n".join(forms[index % len(forms)].format(index) for index in range(count))
    Path("versions").write_text(f"V1 {{ global: {patterns} local: *; }};")
    return [str(LODE), "ld", "-shared", "library.o", "--version-script=versions"]


def write_archive(path: str, members: dict[str, bytes]) -> None:
    """Writes an archive from each member's only symbol to its contents, whose size must be even."""
    def make_header(name: str, size: int) -> bytes:
        return f"{name:48}{size:<10}`\n".encode()

    names = "".join(f"{name}\0" for name in members).encode()
    names += bytes(len(names) % 2)
    index_size = 4 * (1 + len(members)) + len(names)
    entries = [make_header("member.o/", len(contents)) + contents for contents in members.values()]
    offsets = itertools.accumulate(map(len, entries[:-1]), initial=8 + 60 + index_size)
    index = b"".join(number.to_bytes(4, "big") for number in (len(members), *offsets)) + names
    Path(path).write_bytes(b"!<arch>\n" + make_header("/", index_size) + index + b"".join(entries))


def prepare_member_chain(count: int, archive_count: int) -> list[str]:
    """Each member refers to the one before it, and the link starts at the last."""
    assemble_object("global s_AAAAAAA\nextern s_BBBBBBB\ns_AAAAAAA: jmp s_BBBBBBB\n", "member.o")
    template = Path("member.o").read_bytes()
    template += bytes(len(template) % 2)
    paths = [f"{number}.a" for number in range(archive_count)]
    for number, path in enumerate(paths):
        write_archive(path, {
            f"s_{index:07}": template.replace(b"AAAAAAA", b"%07d" % index)
                                     .replace(b"BBBBBBB", b"%07d" % max(index - 1, 0))
            for index in range(number, count, archive_count)})
    return [str(LODE), "ld", "-e", f"s_{count - 1:07}", "--start-group", *paths, "--end-group"]


@growth_case("ld: archive members in reverse dependency order", 60_000)
def generate_reversed_archive(count: int) -> list[str]:
    return prepare_member_chain(count, 1)


@growth_case("ld: the same, in a group of archives of ten", 60_000)
def generate_reversed_group(count: int) -> list[str]:
    return prepare_member_chain(count, count // 10)


# ---- The linker: scripts and maps ----

def assemble_many_sections(count: int) -> None:
    """Writes sections.o, with the sections .s0, .s1 and so on, of which every third is empty."""
    assemble_object("".join(f"section .s{index} alloc {'write' if index % 2 else 'exec'}\n"
                            f"label{index}: times {index % 3} db 1\n" for index in range(count)),
                    "sections.o")


def link_with_script(statements: str, preamble: str = "") -> list[str]:
    Path("script.ld").write_text(f"{preamble}SECTIONS {{\n{statements}}}\n")
    return [str(LODE), "ld", "-T", "script.ld", "-e", "0", "sections.o", "-Map", "map"]


@growth_case("ld: -Map with output section statements", 60_000)
def generate_output_statements(count: int) -> list[str]:
    assemble_many_sections(count)
    return link_with_script("".join(f".s{index} : {{ start{index} = .; *(.s{index}) }}\n"
                                    for index in range(count)))


@growth_case("ld: -Map with orphan sections", 60_000)
def generate_orphans(count: int) -> list[str]:
    assemble_many_sections(count)
    return link_with_script("")


@growth_case("ld: --gdb-index and -z nocombreloc with many output sections", 20_000)
def generate_indexed_sections(count: int) -> list[str]:
    Path("sections.s").write_text("".join(
        f'.section .d{index}, "aw"; .quad .\n.section .c{index}, "ax"; ret\n'
        for index in range(count)))
    subprocess.run(["cc", "-g", "-c", "sections.s"], check=True)
    return [str(LODE), "ld", "-shared", "--gdb-index", "-z", "nocombreloc", "sections.o"]


@growth_case("ld: fill patterns in one output section", 60_000)
def generate_fills(count: int) -> list[str]:
    assemble_many_sections(count)
    return link_with_script(".all : {\n" + "".join(f"FILL({index}) . += 3; *(.s{index})\n"
                                                   for index in range(count)) + "}\n")


@growth_case("ld: PHDRS with a segment for each section", 60_000)
def generate_segments(count: int) -> list[str]:
    assemble_many_sections(count)
    segments = "".join(f"p{index} PT_LOAD;\n" for index in range(count))
    return link_with_script("".join(f".s{index} : {{ *(.s{index}) }} :p{index}\n"
                                    for index in range(count)), f"PHDRS {{\n{segments}}}\n")


# ---- The dynamic linker ----


@growth_case("`dlopen` of different libraries", 4000)
def generate_libraries(count: int) -> list[str]:
    compiler = ["cc", "-xc", "-", "-o"]
    subprocess.run([*compiler, "0.so", "-shared", "-fPIC"], check=True,
                   input=b"#include <stdio.h>\nint get(void) { return getchar(); }")
    for index in range(1, count):
        Path(f"{index}.so").write_bytes(Path("0.so").read_bytes())
    subprocess.run([*compiler, "open", f"-DCOUNT={count}"], check=True, input=b"""
        #include <dlfcn.h>
        #include <stdio.h>
        int main(void) {
            char path[32];
            for (int index = 0; index < COUNT; index++) {
                sprintf(path, "./%d.so", index);
                if (!dlopen(path, RTLD_NOW))
                    return 1;
            }
        }""")
    return [str(LODE), "run", "--loader=own", "./open"]


# ---- Measuring ----


def measure_seconds(case: GrowthCase, count: int) -> float:
    with tempfile.TemporaryDirectory() as directory, contextlib.chdir(directory):
        command = case.generate(count)
        return min(run(command, 0) or sys.exit(f"failed: {command}") for _ in range(REPEAT_COUNT))


def print_table(pattern: str) -> None:
    selected = [case for case in CASES if re.search(pattern, case.name)]
    if selected:
        print("| Input | Count | At a tenth | At the count | Growth |\n|---|---|---|---|---|")
    for case in selected:
        small, large = (measure_seconds(case, count) for count in (case.count // 10, case.count))
        print(f"| {case.name} | {case.count:,} | {small * 1e3:.1f} ms | {large * 1e3:.1f} ms | "
              f"{large / small:.1f} |", flush=True)


if __name__ == "__main__":
    print_table(sys.argv[1] if len(sys.argv) > 1 else "")
