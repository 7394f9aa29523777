/* Reads the fields of DWARF's tables, and of others like them, in turn and with bounds checked. */
#pragma once

#include "base/string_view.h"
#include "elf/leb128.h"

#include <stdint.h>

/* Past the end it gives zeros, and has failed. */
typedef struct {
    lode_string rest;
    bool is_big_endian;
    bool has_failed;
} dwarf_reader;

static inline void dwarf_fail(dwarf_reader *reader)
{
    *reader = (dwarf_reader){.rest = STRING(""), .has_failed = true};
}

static inline lode_string dwarf_read_bytes(dwarf_reader *reader, uint64_t size)
{
    if (size > reader->rest.size) {
        dwarf_fail(reader);
        return reader->rest;
    }
    lode_string bytes = string_slice(reader->rest, 0, size);
    reader->rest = string_skip(reader->rest, size);
    return bytes;
}

static inline dwarf_reader dwarf_read_part(dwarf_reader *reader, uint64_t size)
{
    lode_string bytes = dwarf_read_bytes(reader, size);
    return (dwarf_reader){bytes, reader->is_big_endian, reader->has_failed};
}

static inline uint64_t dwarf_read_number(dwarf_reader *reader, uint64_t size)
{
    lode_string bytes = dwarf_read_bytes(reader, size);
    uint64_t value = 0;
    for (size_t index = 0; index < bytes.size; index++)
        value = value << 8 |
                (uint8_t)bytes.data[reader->is_big_endian ? index : bytes.size - 1 - index];
    return value;
}

/* A unit starts with its length, whose encoding determines whether its offsets have 4 or 8 bytes.
 */
static inline dwarf_reader dwarf_read_unit(dwarf_reader *section, size_t *offset_size)
{
    uint64_t length = dwarf_read_number(section, 4);
    *offset_size = length == UINT32_MAX ? 8 : 4;
    return dwarf_read_part(section, length == UINT32_MAX ? dwarf_read_number(section, 8) : length);
}

static inline uint64_t dwarf_read_leb128(dwarf_reader *reader, bool is_signed)
{
    uint64_t value;
    size_t size =
        leb128_decode((const uint8_t *)reader->rest.data, reader->rest.size, is_signed, &value);
    dwarf_read_bytes(reader, size ? size : UINT64_MAX);
    return value;
}

static inline lode_string dwarf_read_string(dwarf_reader *reader)
{
    lode_string text = dwarf_read_bytes(reader, strnlen(reader->rest.data, reader->rest.size));
    dwarf_read_bytes(reader, 1);
    return text;
}

static inline lode_string dwarf_get_string(lode_string strings, uint64_t offset)
{
    return offset < strings.size
               ? dwarf_read_string(&(dwarf_reader){.rest = string_skip(strings, offset)})
               : STRING("");
}
