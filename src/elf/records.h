/* ELF's records in one form for both classes and byte orders, and their decoding.
 *
 * Freestanding. A decoder takes bytes of any alignment, and its caller makes sure that the whole
 * record is there. The decoders are inline so that a constant format costs nothing. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    bool is_64;
    bool is_big_endian;
} elf_format;

typedef struct {
    elf_format format;
    uint8_t os_abi;
    uint16_t type;
    uint16_t machine;
    uint32_t version;
    uint64_t entry;
    uint64_t segments_offset;
    uint64_t sections_offset;
    uint32_t flags;
    uint16_t header_size;
    uint16_t segment_size;
    uint16_t segment_count;
    uint16_t section_size;
    uint16_t section_count;
    uint16_t section_names_index;
} elf_header;

typedef struct {
    uint32_t type;
    uint32_t flags;
    uint64_t offset;
    uint64_t virtual_address;
    uint64_t physical_address;
    uint64_t file_size;
    uint64_t memory_size;
    uint64_t alignment;
} elf_segment;

typedef struct {
    uint32_t name;
    uint32_t type;
    uint64_t flags;
    uint64_t address;
    uint64_t offset;
    uint64_t size;
    uint32_t link;
    uint32_t info;
    uint64_t alignment;
    uint64_t entry_size;
} elf_section;

typedef struct {
    uint64_t value;
    uint64_t size;
    uint32_t name;
    uint16_t section; /* as stored: see elf_symbol_section() */
    uint8_t info;
    uint8_t other;
} elf_symbol;

typedef struct {
    uint64_t offset;
    int64_t addend;
    uint32_t symbol;
    uint32_t type;
} elf_relocation;

/* The parts of a symbol's version number. */
enum {
    ELF_VERSION_INDEX = 0x7fff,
    ELF_VERSION_HIDDEN = 0x8000,
};

/* ---- Sizes in the file ---- */

static inline size_t elf_word_size(elf_format format)
{
    return format.is_64 ? 8 : 4;
}

static inline size_t elf_header_size(elf_format format)
{
    return format.is_64 ? 64 : 52;
}

static inline size_t elf_segment_size(elf_format format)
{
    return format.is_64 ? 56 : 32;
}

static inline size_t elf_section_size(elf_format format)
{
    return format.is_64 ? 64 : 40;
}

static inline size_t elf_symbol_size(elf_format format)
{
    return format.is_64 ? 24 : 16;
}

static inline size_t elf_relocation_size(elf_format format, bool has_addend)
{
    return elf_word_size(format) * (has_addend ? 3 : 2);
}

/* ---- Fields, read one after another ---- */

typedef struct {
    const uint8_t *next;
    elf_format format;
} elf_cursor;

#if defined(__OPTIMIZE_SIZE__) || !defined(__OPTIMIZE__)

/* A boot loader would rather have one small loop than a load and a swap for every field. And
 * without optimisation, the copy below would call the C library. */
#define ELF_FIELD_READER __attribute__((noinline, unused)) static

ELF_FIELD_READER uint64_t elf_read_field(elf_cursor *cursor, size_t size)
{
    uint64_t value = 0;
    for (size_t index = 0; index < size; index++)
        value = value << 8 | cursor->next[cursor->format.is_big_endian ? index : size - 1 - index];
    cursor->next += size;
    return value;
}

#else

#define ELF_FIELD_READER __attribute__((always_inline)) static inline

ELF_FIELD_READER uint64_t elf_read_field(elf_cursor *cursor, size_t size)
{
    bool host_is_big_endian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;
    uint64_t value = 0;
    __builtin_memcpy(&value, cursor->next, size);
    cursor->next += size;
    if (cursor->format.is_big_endian != host_is_big_endian)
        value = __builtin_bswap64(value);
    return cursor->format.is_big_endian ? value >> (64 - 8 * size) : value;
}

#endif

static inline uint8_t elf_read8(elf_cursor *cursor)
{
    return *cursor->next++;
}

static inline uint16_t elf_read16(elf_cursor *cursor)
{
    return (uint16_t)elf_read_field(cursor, 2);
}

static inline uint32_t elf_read32(elf_cursor *cursor)
{
    return (uint32_t)elf_read_field(cursor, 4);
}

static inline uint64_t elf_read64(elf_cursor *cursor)
{
    return elf_read_field(cursor, 8);
}

/* An address, offset or size: as wide as the file's class. */
ELF_FIELD_READER uint64_t elf_read_word(elf_cursor *cursor)
{
    return cursor->format.is_64 ? elf_read64(cursor) : elf_read32(cursor);
}

/* ---- Records ---- */

enum {
    ELF_IDENTITY_SIZE = 16,
    ELF_CLASS_OFFSET = 4,
    ELF_BYTE_ORDER_OFFSET = 5,
    ELF_OS_ABI_OFFSET = 7,
};

/* Takes at least 4 bytes. */
static inline bool elf_has_magic(const uint8_t *bytes)
{
    return bytes[0] == 0x7f && bytes[1] == 'E' && bytes[2] == 'L' && bytes[3] == 'F';
}

/* Takes the identity bytes. False if the class or the byte order is neither of the two. */
static inline bool elf_decode_format(const uint8_t *bytes, elf_format *format)
{
    uint8_t class = bytes[ELF_CLASS_OFFSET];
    uint8_t byte_order = bytes[ELF_BYTE_ORDER_OFFSET];
    *format = (elf_format){.is_64 = class == 2, .is_big_endian = byte_order == 2};
    return (class == 1 || class == 2) && (byte_order == 1 || byte_order == 2);
}

static inline void elf_decode_header(elf_format format, const uint8_t *bytes, elf_header *header)
{
    elf_cursor cursor = {bytes + ELF_IDENTITY_SIZE, format};
    header->format = format;
    header->os_abi = bytes[ELF_OS_ABI_OFFSET];
    header->type = elf_read16(&cursor);
    header->machine = elf_read16(&cursor);
    header->version = elf_read32(&cursor);
    header->entry = elf_read_word(&cursor);
    header->segments_offset = elf_read_word(&cursor);
    header->sections_offset = elf_read_word(&cursor);
    header->flags = elf_read32(&cursor);
    header->header_size = elf_read16(&cursor);
    header->segment_size = elf_read16(&cursor);
    header->segment_count = elf_read16(&cursor);
    header->section_size = elf_read16(&cursor);
    header->section_count = elf_read16(&cursor);
    header->section_names_index = elf_read16(&cursor);
}

static inline void elf_decode_segment(elf_format format, const uint8_t *bytes, elf_segment *segment)
{
    elf_cursor cursor = {bytes, format};
    segment->type = elf_read32(&cursor);
    if (format.is_64)
        segment->flags = elf_read32(&cursor);
    segment->offset = elf_read_word(&cursor);
    segment->virtual_address = elf_read_word(&cursor);
    segment->physical_address = elf_read_word(&cursor);
    segment->file_size = elf_read_word(&cursor);
    segment->memory_size = elf_read_word(&cursor);
    if (!format.is_64)
        segment->flags = elf_read32(&cursor);
    segment->alignment = elf_read_word(&cursor);
}

__attribute__((always_inline)) static inline void
elf_decode_section(elf_format format, const uint8_t *bytes, elf_section *section)
{
    elf_cursor cursor = {bytes, format};
    section->name = elf_read32(&cursor);
    section->type = elf_read32(&cursor);
    section->flags = elf_read_word(&cursor);
    section->address = elf_read_word(&cursor);
    section->offset = elf_read_word(&cursor);
    section->size = elf_read_word(&cursor);
    section->link = elf_read32(&cursor);
    section->info = elf_read32(&cursor);
    section->alignment = elf_read_word(&cursor);
    section->entry_size = elf_read_word(&cursor);
}

static inline void elf_decode_symbol(elf_format format, const uint8_t *bytes, elf_symbol *symbol)
{
    elf_cursor cursor = {bytes, format};
    symbol->name = elf_read32(&cursor);
    if (!format.is_64) {
        symbol->value = elf_read32(&cursor);
        symbol->size = elf_read32(&cursor);
    }
    symbol->info = elf_read8(&cursor);
    symbol->other = elf_read8(&cursor);
    symbol->section = elf_read16(&cursor);
    if (format.is_64) {
        symbol->value = elf_read64(&cursor);
        symbol->size = elf_read64(&cursor);
    }
}

static inline void elf_decode_relocation(elf_format format, bool has_addend, const uint8_t *bytes,
                                         elf_relocation *relocation)
{
    elf_cursor cursor = {bytes, format};
    relocation->offset = elf_read_word(&cursor);
    uint64_t info = elf_read_word(&cursor);
    uint64_t addend = has_addend ? elf_read_word(&cursor) : 0;
    relocation->symbol = (uint32_t)(format.is_64 ? info >> 32 : info >> 8);
    relocation->type = format.is_64 ? (uint32_t)info : (uint8_t)info;
    relocation->addend = format.is_64 ? (int64_t)addend : (int32_t)addend;
}
