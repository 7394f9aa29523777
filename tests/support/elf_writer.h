/* Writes ELF records field by field, in any class and byte order, for tests of the readers. */
#pragma once

#include "elf/records.h"

#include <elf.h>
#include <string.h>

typedef struct {
    uint8_t *next;
    elf_format format;
} elf_writer;

static const elf_format all_formats[4] = {
    {false, false}, {false, true}, {true, false}, {true, true}};

static inline void put(elf_writer *writer, size_t size, uint64_t value)
{
    for (size_t index = 0; index < size; index++)
        writer->next[writer->format.is_big_endian ? size - 1 - index : index] =
            (uint8_t)(value >> 8 * index);
    writer->next += size;
}

static inline void put_word(elf_writer *writer, uint64_t value)
{
    put(writer, writer->format.is_64 ? 8 : 4, value);
}

static inline void put_header(elf_writer *writer, elf_header header)
{
    bool is_64 = writer->format.is_64;
    uint8_t identity[EI_NIDENT] = ELFMAG;
    identity[EI_CLASS] = is_64 ? ELFCLASS64 : ELFCLASS32;
    identity[EI_DATA] = writer->format.is_big_endian ? ELFDATA2MSB : ELFDATA2LSB;
    identity[EI_VERSION] = EV_CURRENT;
    memcpy(writer->next, identity, sizeof identity);
    writer->next += sizeof identity;
    put(writer, 2, header.type);
    put(writer, 2, header.machine);
    put(writer, 4, EV_CURRENT);
    put_word(writer, header.entry);
    put_word(writer, header.segments_offset);
    put_word(writer, header.sections_offset);
    put(writer, 4, header.flags);
    put(writer, 2, is_64 ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr));
    put(writer, 2, is_64 ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr));
    put(writer, 2, header.segment_count);
    put(writer, 2, is_64 ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr));
    put(writer, 2, header.section_count);
    put(writer, 2, header.section_names_index);
}

static inline void put_segment(elf_writer *writer, elf_segment segment)
{
    put(writer, 4, segment.type);
    if (writer->format.is_64)
        put(writer, 4, segment.flags);
    put_word(writer, segment.offset);
    put_word(writer, segment.virtual_address);
    put_word(writer, segment.physical_address);
    put_word(writer, segment.file_size);
    put_word(writer, segment.memory_size);
    if (!writer->format.is_64)
        put(writer, 4, segment.flags);
    put_word(writer, segment.alignment);
}

static inline void put_section(elf_writer *writer, elf_section section)
{
    put(writer, 4, section.name);
    put(writer, 4, section.type);
    put_word(writer, section.flags);
    put_word(writer, section.address);
    put_word(writer, section.offset);
    put_word(writer, section.size);
    put(writer, 4, section.link);
    put(writer, 4, section.info);
    put_word(writer, section.alignment);
    put_word(writer, section.entry_size);
}

static inline void put_symbol(elf_writer *writer, elf_symbol symbol)
{
    put(writer, 4, symbol.name);
    if (!writer->format.is_64) {
        put(writer, 4, symbol.value);
        put(writer, 4, symbol.size);
    }
    put(writer, 1, symbol.info);
    put(writer, 1, symbol.other);
    put(writer, 2, symbol.section);
    if (writer->format.is_64) {
        put(writer, 8, symbol.value);
        put(writer, 8, symbol.size);
    }
}

static inline void put_relocation(elf_writer *writer, elf_relocation relocation, bool has_addend)
{
    put_word(writer, relocation.offset);
    put_word(writer, writer->format.is_64 ? ELF64_R_INFO(relocation.symbol, relocation.type)
                                          : ELF32_R_INFO(relocation.symbol, relocation.type));
    if (has_addend)
        put_word(writer, (uint64_t)relocation.addend);
}
