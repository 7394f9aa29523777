"""Reads what a linker script decides about an ELF file, as a list of comparable rows."""

import itertools
import struct
import zlib
from pathlib import Path

SHT_PROGBITS, SHT_SYMTAB, SHT_STRTAB, SHT_RELA, SHT_NOBITS, SHT_REL = 1, 2, 3, 4, 8, 9
SHF_ALLOC, SHF_TLS = 2, 0x400
COMPARED_FLAGS = 0x407  # SHF_WRITE, SHF_ALLOC, SHF_EXECINSTR and SHF_TLS
SHN_UNDEF, SHN_LORESERVE = 0, 0xff00
STT_SECTION, STT_FILE, STT_TLS = 3, 4, 6
ET_REL = 1
PAGE_SIZE = 0x1000
PT_LOAD, PT_NOTE, PT_TLS, PT_GNU_RELRO = 1, 4, 7, 0x6474e552


class ElfFile:
    def __init__(self, path):
        self.data = Path(path).read_bytes()
        self.is_64 = self.data[4] == 2
        (self.type, _, _, self.entry, self.segments_offset, sections_offset, _, _,
         self.segment_size, self.segment_count, section_size, section_count, self.names_index) = \
            self.unpack("HHIWWWIHHHHHH", 16)
        self.sections = [self.unpack("IIWWWWIIWW", sections_offset + index * section_size)
                         for index in range(section_count)]

    def unpack(self, layout, offset):
        """In `layout`, W stands for an address-sized field."""
        return struct.unpack_from("<" + layout.replace("W", "Q" if self.is_64 else "I"), self.data,
                                  offset)

    def get_string(self, table_index, offset):
        start = self.sections[table_index][4] + offset
        return self.data[start:self.data.index(0, start)].decode()

    def list_sections(self):
        rows = []
        for section in self.sections[1:]:
            name_offset, kind, flags, address, offset, size, _, _, alignment, _ = section
            name = self.get_string(self.names_index, name_offset)
            is_table = (kind in (SHT_SYMTAB, SHT_STRTAB) or name.startswith(".rel")) and \
                not flags & SHF_ALLOC
            if is_table or name in (".comment", ".note.GNU-stack"):
                continue
            if kind in (SHT_RELA, SHT_REL):  # GNU ld takes this type from its empty tables
                kind = SHT_PROGBITS
            contents = b"" if kind == SHT_NOBITS else self.data[offset:offset + size]
            details = (f" size {size:#x} type {kind} flags {flags & COMPARED_FLAGS:#x} "
                       f"alignment {alignment} contents {zlib.crc32(contents):x}")
            rows.append(f"section {address:#010x} {name}{details if size else ''}")
        return sorted(rows)

    def read_segments(self):
        for index in range(self.segment_count):
            fields = self.unpack("IIQQQQQQ" if self.is_64 else "IIIIIIII",
                                 self.segments_offset + index * self.segment_size)
            yield fields if self.is_64 else (fields[0], fields[6], *fields[1:6], fields[7])

    def list_segments(self):
        """GNU ld's file size of PT_GNU_RELRO, which no loader reads, may exceed the file's data."""
        return [f"segment {kind:#x} at {address:#x} loaded at {load_address:#x} file size "
                f"{0 if kind == PT_GNU_RELRO else file_size:#x} size {size:#x} flags {flags} "
                f"alignment {alignment}"
                for kind, flags, _, address, load_address, file_size, size, alignment
                in self.read_segments()]

    def has_valid_segments(self):
        """GNU ld may size PT_TLS and PT_NOTE by load addresses, or put the headers below 0."""
        ends = {PT_TLS: [max((section[3] + section[5] for section in self.sections
                              if section[2] & SHF_TLS), default=0)],
                PT_NOTE: [section[3] + section[5] for section in self.sections]}
        return all(address < 1 << 31 and (kind not in ends or address + size in ends[kind])
                   for kind, _, _, address, _, _, size, _ in self.read_segments())

    def has_mapped_relro(self):
        """GNU ld may extend PT_GNU_RELRO over an unmapped page, on which mprotect() fails."""
        ranges = [(kind, address // PAGE_SIZE, (address + size - 1) // PAGE_SIZE)
                  for kind, _, _, address, _, _, size, _ in self.read_segments()]
        loads = [(first, last) for kind, first, last in ranges if kind == PT_LOAD]
        return all(any(first <= relro[2] <= last for first, last in loads)
                   for relro in ranges if relro[0] == PT_GNU_RELRO)

    def read_symbols(self):
        for _, kind, _, _, start, size, names_index, _, _, entry_size in self.sections:
            for offset in range(start, start + size, entry_size) if kind == SHT_SYMTAB else ():
                if self.is_64:
                    name, info, _, index, value, _ = self.unpack("IBBHQQ", offset)
                else:
                    name, value, _, info, _, index = self.unpack("IIIBBH", offset)
                yield self.get_string(names_index, name), info & 15, index, value

    def has_valid_tls_offsets(self):
        """GNU ld may count them from an empty section that is not in the output."""
        return self.type == ET_REL or min((value for _, kind, _, value in self.read_symbols()
                                           if kind == STT_TLS), default=0) == 0

    def has_ordered_tls_sections(self):
        """GNU ld may give two sections the same TLS offsets, or put contents after .tbss."""
        sections = [section for section in self.sections if section[2] & SHF_TLS and section[5]]
        return self.type == ET_REL or all(
            first[3] + first[5] <= second[3] and (first[1] != SHT_NOBITS or second[1] == SHT_NOBITS)
            for first, second in itertools.pairwise(sections))

    def list_symbols(self):
        rows = []
        for name, kind, index, value in self.read_symbols():
            if index == SHN_UNDEF or kind in (STT_SECTION, STT_FILE):
                continue
            if self.type == ET_REL and index < SHN_LORESERVE:
                value = (value + self.sections[index][3]) % (1 << (64 if self.is_64 else 32))
            rows.append(f"symbol {name} {value:#x} "
                        f"{'relative' if index < SHN_LORESERVE else 'absolute'}")
        return sorted(rows)


def summarize_elf(path):
    elf = ElfFile(path)
    return [*elf.list_sections(), *elf.list_segments(), *elf.list_symbols(),
            f"entry {elf.entry:#x}"]
