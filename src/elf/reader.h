/* The bounds-checked reader for an ELF file in memory. Freestanding; it copies nothing.
 *
 * Opening a file or a table checks that all of it lies within the bytes, so reading a record by an
 * index below its count cannot fail. Whatever a record points to is checked when it is followed. */
#pragma once

#include "elf/records.h"

typedef enum {
    ELF_OK,
    ELF_NOT_ELF,
    ELF_UNKNOWN_FORMAT,
    ELF_TRUNCATED_HEADER,
    ELF_TRUNCATED_SEGMENT_TABLE,
    ELF_TRUNCATED_SECTION_TABLE,
    ELF_TRUNCATED_CONTENTS,
    ELF_WRONG_RECORD_SIZE,
    ELF_NO_SUCH_SECTION,
    ELF_UNTERMINATED_STRINGS,
} elf_status;

/* Reads well after "FILE: error: ". */
const char *elf_status_text(elf_status status);

typedef struct {
    const uint8_t *data;
    size_t size;
} elf_bytes;

/* The counts and the index are the real ones, also where they overflow the header's 16 bits. */
typedef struct {
    elf_bytes bytes;
    elf_header header;
    uint32_t segment_count;
    uint32_t section_count;
    uint32_t section_names_index;
} elf_file;

[[nodiscard]] elf_status elf_open(elf_file *file, const void *data, size_t size);
elf_segment elf_segment_at(const elf_file *file, uint32_t index);

static inline elf_section elf_section_at(const elf_file *file, uint32_t index)
{
    const elf_header *header = &file->header;
    size_t offset = (size_t)header->sections_offset + (size_t)index * header->section_size;
    elf_section section;
    elf_decode_section(header->format, file->bytes.data + offset, &section);
    return section;
}

[[nodiscard]] elf_status elf_range(const elf_file *file, uint64_t offset, uint64_t size,
                                   elf_bytes *bytes);

/* Empty for a section that takes no space in the file. */
[[nodiscard]] elf_status elf_section_contents(const elf_file *file, const elf_section *section,
                                              elf_bytes *bytes);

/* ---- Strings ---- */

[[nodiscard]] elf_status elf_open_strings(const elf_file *file, uint32_t section_index,
                                          elf_bytes *strings);

/* NULL if the offset is outside the table. */
static inline const char *elf_string_at(elf_bytes strings, uint32_t offset)
{
    return offset < strings.size ? (const char *)strings.data + offset : NULL;
}

/* ---- Symbols ---- */

typedef struct {
    elf_format format;
    const uint8_t *records;
    uint32_t count;
    uint32_t first_global; /* at most `count` */
    elf_bytes names;
    elf_bytes wide_indexes; /* the section indexes that do not fit in a symbol */
} elf_symbols;

[[nodiscard]] elf_status elf_open_symbols(const elf_file *file, uint32_t section_index,
                                          elf_symbols *symbols);

static inline elf_symbol elf_symbol_at(const elf_symbols *symbols, uint32_t index)
{
    elf_symbol symbol;
    const uint8_t *record = symbols->records + index * elf_symbol_size(symbols->format);
    elf_decode_symbol(symbols->format, record, &symbol);
    return symbol;
}

/* The index of the section that contains the symbol at `index`, not yet checked against the section
 * count. Zero if there is none: its `section` field then shows whether it is undefined, absolute or
 * common. */
uint32_t elf_symbol_section(const elf_symbols *symbols, uint32_t index, const elf_symbol *symbol);

/* ---- Relocations ---- */

typedef struct {
    elf_format format;
    bool has_addends;
    const uint8_t *records;
    size_t count;
} elf_relocations;

[[nodiscard]] elf_status elf_open_relocations(const elf_file *file, const elf_section *section,
                                              elf_relocations *relocations);

static inline elf_relocation elf_relocation_at(const elf_relocations *table, size_t index)
{
    elf_relocation relocation;
    size_t offset = index * elf_relocation_size(table->format, table->has_addends);
    elf_decode_relocation(table->format, table->has_addends, table->records + offset, &relocation);
    return relocation;
}

/* 64-bit MIPS stores a symbol index and then four single bytes, in either byte order. */
static inline bool elf_has_three_relocation_types(const elf_header *header)
{
    constexpr uint16_t machine_mips = 8;
    return header->format.is_64 && header->machine == machine_mips;
}

/* As elf_relocation_at(), but also for 64-bit MIPS, where `type` has the first type in its lowest
 * byte, then the second and the third. */
static inline elf_relocation elf_get_relocation(const elf_header *header,
                                                const elf_relocations *table, size_t index)
{
    elf_relocation relocation = elf_relocation_at(table, index);
    if (elf_has_three_relocation_types(header) && !header->format.is_big_endian) {
        uint32_t symbol = relocation.type;
        relocation.type = __builtin_bswap32(relocation.symbol);
        relocation.symbol = symbol;
    }
    return relocation;
}

static inline uint32_t elf_get_first_relocation_type(const elf_header *header, uint32_t type)
{
    return elf_has_three_relocation_types(header) ? (uint8_t)type : type;
}
