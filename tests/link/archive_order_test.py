"""Random archives and groups give the members that GNU ld extracts, in the same order.

usage: archive_order_test.py [FIRST_SEED [COUNT]]
"""

import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

MEMBER_COUNT = 40
SYMBOL_COUNT = 160


def assemble_members(generator):
    """Several members define each symbol weakly, so the search order decides which is used."""
    for index in range(MEMBER_COUNT):
        names = [f"symbol{number}" for number in generator.sample(range(SYMBOL_COUNT), 11)]
        definitions = "".join(f".weak {name}; {name}:\n" for name in names[:9])
        references = "".join(f".quad {name}\n" for name in names[9:])
        source = f'.data\n{definitions}{references}.section .order\n.ascii "{index} "\n'
        subprocess.run(["as", "-o", f"{index}.o"], input=source.encode(), check=True)


def generate_arguments(generator):
    arguments = [f"-usymbol{generator.randrange(SYMBOL_COUNT)}" for _ in range(3)]
    for index in range(5):
        Path(f"lib{index}.a").unlink(missing_ok=True)
        members = [
            f"{number}.o"
            for number in generator.sample(range(MEMBER_COUNT), generator.randint(1, 20))
        ]
        subprocess.run(["ar", "qcs", f"lib{index}.a", *members], check=True)
    for _ in range(generator.randint(1, 3)):
        libraries = [f"-l{generator.randrange(5)}" for _ in range(generator.randint(1, 4))]
        arguments += generator.choice([libraries, ["--start-group", *libraries, "--end-group"]])
    return arguments


def list_members(linker, arguments):
    subprocess.run([*linker, "-r", "-L.", "empty.o", *arguments, "-o", "output.o"], check=True)
    return subprocess.run(
        ["readelf", "-p.order", "output.o"], capture_output=True, check=True
    ).stdout


def main():
    first_seed = int(sys.argv[1]) if len(sys.argv) > 1 else 0
    count = int(sys.argv[2]) if len(sys.argv) > 2 else 30
    assemble_members(random.Random(first_seed))
    subprocess.run(
        ["as", "-o", "empty.o"], input=b'.section .order\n.ascii "members: "\n', check=True
    )
    longest_length = 0
    for seed in range(first_seed, first_seed + count):
        arguments = generate_arguments(random.Random(seed))
        expected = list_members(["ld.bfd"], arguments)
        actual = list_members([os.environ["LODE"], "ld"], arguments)
        assert actual == expected, f"seed {seed}: expected {expected}, got {actual}"
        longest_length = max(longest_length, len(expected.split()))
    assert longest_length > 20


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        os.chdir(directory)
        main()
