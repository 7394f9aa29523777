"""Random scripts give GNU ld's sections, contents, segments and symbols.

usage: layout_test.py [FIRST_SEED COUNT]

Each seed gives one script that GNU ld accepts. random_scripts/scripts.py lists the constructs that
are left out. With a COUNT of 1, the files stay in the current directory.
"""
import contextlib
import os
import random
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from random_scripts.elf_summary import ElfFile, summarize_elf
from random_scripts.objects import generate_object
from random_scripts.scripts import ScriptGenerator

LODE = os.environ.get("LODE", str(Path(__file__).resolve().parents[2] / "build/lode"))
OPTIONS = [["-r"], ["-r"], ["-n"], ["-N"], ["-znorelro"], ["-znoseparate-code"], ["--emit-relocs"],
           ["-zmax-page-size=0x10000"], ["--gc-sections", "-e", "first_code", "-u", "second_code"],
           ["--section-start=.own_data=0x700000"], ["--section-start=.stray_text=0x780000"]]

# With these messages, GNU ld succeeds but writes segments that do not contain their sections.
MALFORMED_OUTPUT = re.compile("can't be allocated in segment|lma .* adjusted to|unable to allocate")


def assemble_objects(rng, is_64):
    has_properties = rng.choice(["yes", "no"])
    for name in ("first", "second", "member", "extra", "other"):
        subprocess.run(["as", "--64" if is_64 else "--32", f"-mx86-used-note={has_properties}",
                        "-o", f"{name}.o"], input=generate_object(rng, name), text=True, check=True)
    Path("libparts.a").unlink(missing_ok=True)
    subprocess.run(["ar", "rc", "libparts.a", "member.o"], check=True)


def generate_link(rng, is_64):
    """Writes a script, and returns the arguments that link with it."""
    generator = ScriptGenerator(rng)
    Path("script.ld").write_text(generator.generate_script())
    for name, text in generator.included_files.items():
        Path(name).write_text(text)
    inputs = ["first.o", "second.o", "-u", "member_code", "libparts.a"]
    script = ["-T", "script.ld"]
    if rng.random() < 0.1:
        Path("insert.ld").write_text(generator.generate_insertion())
        script = ["-T", "insert.ld", *script]
    arguments = script + inputs if rng.random() < 0.5 else inputs + script
    options = rng.choice(OPTIONS) if rng.random() < 0.4 else []
    if "-r" in options and ".commons" in Path("script.ld").read_text() + "".join(
            generator.included_files.values()):
        options = [*options, "-d"]  # GNU ld would lay out a section for unallocated commons
    return ["-m", "elf_x86_64" if is_64 else "elf_i386", *arguments, *options]


def run_linker(*command):
    return subprocess.run(command, capture_output=True, text=True, check=False)


def is_valid_output(messages):
    elf = ElfFile("expected")
    return (not MALFORMED_OUTPUT.search(messages) and elf.has_valid_segments() and
            elf.has_valid_tls_offsets() and elf.has_ordered_tls_sections() and
            elf.has_mapped_relro())


def compare_linkers(seed):
    rng = random.Random(seed)
    is_64 = rng.random() < 0.8
    assemble_objects(rng, is_64)
    for _ in range(100):
        arguments = generate_link(rng, is_64)
        reference = run_linker("ld.bfd", *arguments, "-o", "expected")
        if reference.returncode == 0 and is_valid_output(reference.stderr):
            break
    else:
        raise AssertionError(f"seed {seed}: GNU ld rejects every script: {reference.stderr}")
    expected = summarize_elf("expected")
    result = run_linker(LODE, "ld", *arguments, "-o", "actual")
    actual = summarize_elf("actual") if result.returncode == 0 else [result.stderr]
    if actual != expected:
        print(f"seed {seed}: {' '.join(arguments)}")
        print("  lode:  ", [row for row in actual if row not in expected][:2])
        print("  GNU ld:", [row for row in expected if row not in actual][:2])
    return actual == expected


def main():
    first, count = map(int, sys.argv[1:] or (0, 100))
    with tempfile.TemporaryDirectory() as directory, \
            contextlib.chdir(directory if count > 1 else "."):
        results = [compare_linkers(seed) for seed in range(first, first + count)]
    print(f"{results.count(True)} same, {results.count(False)} different")
    assert all(results)


main()
