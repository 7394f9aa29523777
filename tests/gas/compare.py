"""usage: compare.py SOURCE [OPTION...]

Assembles a source with GNU as and with lode, and fails unless the objects have the same sections,
groups, relocations and symbols. Only the order of the tables and the section symbols may differ."""

import os
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

REFERENCE = ["as", "--nocompress-debug-sections", "-mx86-used-note=no"]
SHT_SYMTAB, SHT_STRTAB, SHT_RELA, SHT_NOBITS, SHT_REL = 2, 3, 4, 8, 9
SHT_GROUP, SHT_SYMTAB_SHNDX = 17, 18
STT_SECTION = 3


class ElfObject:
    def __init__(self, data):
        self.data = data
        self.is_64 = data[4] == 2
        offset, = struct.unpack_from("<40xQ" if self.is_64 else "<32xI", data)
        entry_size, count, names_index = struct.unpack_from("<3H", data, 58 if self.is_64 else 46)
        fields = "name type flags address offset size link info alignment entry_size".split()
        layout = "<IIQQQQIIQQ" if self.is_64 else "<10I"
        offsets = (offset + index * entry_size for index in range(count))
        self.sections = [dict(zip(fields, struct.unpack_from(layout, data, start)))
                         for start in offsets]
        occurrences = {}
        for section in self.sections:
            name = self.get_string(names_index, section["name"])
            occurrences[name] = occurrences.get(name, 0) + 1
            section["name"] = name if occurrences[name] == 1 else f"{name}#{occurrences[name]}"
        self.symbols = [symbol for section in self.sections if section["type"] == SHT_SYMTAB
                        for symbol in self.read_symbols(section)]

    def get_string(self, table_index, offset):
        start = self.sections[table_index]["offset"] + offset
        return self.data[start:self.data.index(0, start)].decode("latin-1")

    def get_contents(self, section):
        return self.data[section["offset"]:section["offset"] + section["size"]]

    def read_symbols(self, table):
        layout = "<IBBHQQ" if self.is_64 else "<IIIBBH"
        for name, *rest in struct.iter_unpack(layout, self.get_contents(table)):
            info, other, index, value, size = rest if self.is_64 else rest[2:] + rest[:2]
            section = self.sections[index]["name"] if index < len(self.sections) else index
            is_section = info & 15 == STT_SECTION
            name = section if is_section else self.get_string(table["link"], name)
            yield {"name": name, "info": info, "other": other, "section": section, "value": value,
                   "size": size}

    def describe_relocations(self, section):
        layout = ("<QQq" if self.is_64 else "<IIi")[:4 if section["type"] == SHT_RELA else 3]
        shift = 32 if self.is_64 else 8
        records = struct.iter_unpack(layout, self.get_contents(section))
        return sorted((offset, info % (1 << shift), self.symbols[info >> shift]["name"], *addend)
                      for offset, info, *addend in records)

    def describe(self):
        parts = {"header": self.data[:20]}
        signatures = set()
        for section in self.sections[1:]:
            name = section["name"]
            if section["type"] == SHT_GROUP:
                flags, *members = memoryview(self.get_contents(section)).cast("I")
                signatures.add(signature := self.symbols[section["info"]]["name"])
                names = [self.sections[index]["name"].split("#")[0] for index in members]
                parts[f"group {signature}"] = flags, names
            elif section["type"] in (SHT_REL, SHT_RELA):
                target = self.sections[section["info"]]["name"]
                parts[f"relocations of {target}"] = self.describe_relocations(section)
            elif section["type"] not in (SHT_SYMTAB, SHT_STRTAB, SHT_SYMTAB_SHNDX):
                fields = "type", "flags", "alignment", "entry_size"
                parts[f"header of {name}"] = [section[field] for field in fields]
                parts[f"link of {name}"] = self.sections[section["link"]]["name"]
                has_contents = section["type"] != SHT_NOBITS
                parts[name] = self.get_contents(section) if has_contents else section["size"]
        for symbol in self.symbols[1:]:
            is_signature = symbol["info"] == 0 and symbol["name"] in signatures
            if symbol["info"] != STT_SECTION and not is_signature:
                parts.setdefault(f"symbol {symbol['name']}", []).append(symbol)
        return parts


def describe_difference(expected, actual):
    if isinstance(expected, (bytes, list)) and type(expected) is type(actual):
        pairs = enumerate(zip(expected, actual))
        index = next((index for index, (left, right) in pairs if left != right),
                     min(len(expected), len(actual)))
        if isinstance(expected, bytes):
            window = slice(index, index + 12)
            return f"at {index:#x}: expected {expected[window].hex()}, got {actual[window].hex()}"
        return f"item {index}: expected {expected[index:index + 1]}, got {actual[index:index + 1]}"
    return f"expected {expected!r:.150}, got {actual!r:.150}"


def assemble(command, **options):
    """The object's description, or the messages if the command fails."""
    with tempfile.TemporaryDirectory() as directory:
        output = Path(directory, "output.o")
        result = subprocess.run([*command, "-o", output], capture_output=True, text=True,
                                errors="replace", **options)
        if result.returncode:
            return f"status {result.returncode}: {result.stderr}"
        return ElfObject(output.read_bytes()).describe()


def list_differences(expected, actual):
    if isinstance(expected, str) or isinstance(actual, str):
        results = ("GNU as", expected), ("lode", actual)
        return [f"{name} failed with {result}" for name, result in results
                if isinstance(result, str)]
    return [f"{key}: {describe_difference(expected.get(key), actual.get(key))}"
            for key in {**expected, **actual} if expected.get(key) != actual.get(key)]


def compare_source(arguments):
    return list_differences(assemble([*REFERENCE, *arguments]),
                            assemble([os.environ["LODE"], "gas", *arguments]))


if __name__ == "__main__":
    sys.exit("\n".join(compare_source(sys.argv[1:])[:10]) or None)
