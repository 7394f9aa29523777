/* Little-endian fields of any alignment, and the ELF records that lode writes. */
#pragma once

#include "elf/records.h"

#include <endian.h>
#include <string.h>

static inline uint32_t load32(const uint8_t *bytes)
{
    uint32_t value;
    memcpy(&value, bytes, sizeof value);
    return le32toh(value);
}

static inline uint16_t load16(const uint8_t *bytes)
{
    return (uint16_t)(bytes[0] | bytes[1] << 8);
}

/* Each of these returns the end of what it wrote. The size is 1, 2, 4 or 8. */
static inline uint8_t *store(uint8_t *out, uint64_t value, size_t size)
{
    uint64_t bytes = htole64(value);
    if (size == 4)
        memcpy(out, &bytes, 4);
    else if (size == 8)
        memcpy(out, &bytes, 8);
    else
        memcpy(out, &bytes, size);
    return out + size;
}

static inline uint8_t *store_word(uint8_t *out, elf_format format, uint64_t value)
{
    return store(out, value, elf_word_size(format));
}

static inline uint8_t *store_symbol(uint8_t *out, elf_format format, const elf_symbol *symbol)
{
    out = store(out, symbol->name, 4);
    if (!format.is_64) {
        out = store(out, symbol->value, 4);
        out = store(out, symbol->size, 4);
    }
    out = store(out, symbol->info, 1);
    out = store(out, symbol->other, 1);
    out = store(out, symbol->section, 2);
    if (format.is_64) {
        out = store(out, symbol->value, 8);
        out = store(out, symbol->size, 8);
    }
    return out;
}

static inline uint8_t *store_relocation(uint8_t *out, elf_format format, bool has_addend,
                                        elf_relocation relocation)
{
    uint64_t info = (uint64_t)relocation.symbol << (format.is_64 ? 32 : 8) | relocation.type;
    out = store_word(out, format, relocation.offset);
    out = store_word(out, format, info);
    return has_addend ? store_word(out, format, (uint64_t)relocation.addend) : out;
}

enum {
    NOTE_HEADER_SIZE = 16 /* with a name of three letters */
};

uint8_t *store_note_header(uint8_t *out, const char name[4], uint32_t type, uint64_t size);
uint8_t *store_header(uint8_t *out, const elf_header *header);
uint8_t *store_segment(uint8_t *out, elf_format format, const elf_segment *segment);
uint8_t *store_section(uint8_t *out, elf_format format, const elf_section *section);
