#!/usr/bin/env python3
"""Checks the #include lines of src/, kernel/ and bootloader/ against docs/architecture.md.

A directory of src/ may include only the directories in the rows below its own in the table of
layers. In the large directories, every subdirectory needs a row in the table of subdirectory rules,
which lists the paths that it must not include. The kernel and the boot loader may include only
public headers.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
SOURCE_DIRECTORY = ROOT / "src"
DIRECTORIES_WITH_RULES = ("asm", "dl", "inspect", "link", "object", "run")


class IncludeRule(NamedTuple):
    forbidden_prefixes: tuple[str, ...]
    exceptions: tuple[str, ...]


def read_table(heading_row: str) -> list[list[str]]:
    text = (ROOT / "docs/architecture.md").read_text()
    lines = text[text.index(heading_row):].split("\n\n")[0].splitlines()
    return [line.split("|")[1:-1] for line in lines[2:]]


def find_quoted_paths(cell: str) -> list[str]:
    return re.findall(r"`([\w./]+)`", cell)


def read_layers() -> dict[str, int]:
    return {path.rstrip("/"): depth
            for depth, row in enumerate(read_table("| Directory | Contents |"))
            for path in find_quoted_paths(row[0])}


def read_rules() -> dict[str, IncludeRule]:
    """Maps each subdirectory, such as "link/target/", to its rule. Paths are relative to src/."""
    rules = {}
    parent = ""
    table = read_table("| In | Subdirectories | Must not include |")
    for parent_cell, subdirectories, rule in table:
        parent = "".join(find_quoted_paths(parent_cell)) or parent
        forbidden, _, exceptions = rule.partition("except")
        siblings = subdirectories if "each other" in forbidden else ""
        for subdirectory in find_quoted_paths(subdirectories):
            rules[parent + subdirectory] = IncludeRule(
                tuple(parent + path for path in find_quoted_paths(forbidden + siblings)
                      if not subdirectory.startswith(path)),
                tuple(parent + path for path in find_quoted_paths(exceptions)))
    return rules


def find_includes(directory: Path) -> Iterator[tuple[Path, str]]:
    """Yields each source file with each header that it includes from a named directory."""
    for path in sorted(directory.rglob("*.[ch]")):
        for header in re.findall(r'(?m)^#include "(\w+/[^"]+)"', path.read_text()):
            yield path.relative_to(ROOT), header


def check_layers() -> Iterator[str]:
    layers = read_layers()
    for directory in sorted(path for path in SOURCE_DIRECTORY.iterdir() if path.is_dir()):
        if directory.name not in layers:
            yield f"src/{directory.name}/ is not in the table of layers"
            continue
        for path, header in find_includes(directory):
            used = header.split("/")[0]
            is_below = layers.get(used, 0) > layers[directory.name]
            if not is_below and used not in (directory.name, "lode"):
                yield f"{path} includes {used}/, which is not below {directory.name}/"


def check_subdirectories() -> Iterator[str]:
    rules = read_rules()
    existing = {f"{path.parent.relative_to(SOURCE_DIRECTORY)}/"
                for name in DIRECTORIES_WITH_RULES
                for path in (SOURCE_DIRECTORY / name).glob("*/**/*") if path.is_file()}
    for subdirectory in sorted(existing - rules.keys()):
        yield f"src/{subdirectory} is not in the table of subdirectory rules"
    for subdirectory, rule in rules.items():
        if subdirectory not in existing:
            yield f"src/{subdirectory} is in the table of subdirectory rules, but has no files"
        for path, header in find_includes(SOURCE_DIRECTORY / subdirectory):
            if header.startswith(rule.forbidden_prefixes) and header not in rule.exceptions:
                yield f"{path} includes {header}, which {subdirectory} must not include"


def check_firmware() -> Iterator[str]:
    for name in ("kernel", "bootloader"):
        for path, header in find_includes(ROOT / name):
            if not header.startswith("lode/"):
                yield f"{path} includes {header}, which is not a public header"


if __name__ == "__main__":
    errors = [*check_layers(), *check_subdirectories(), *check_firmware()]
    sys.exit("\n".join(f"{error} (docs/architecture.md)" for error in errors) or None)
