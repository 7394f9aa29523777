#include "elf/crel.h"

#include "elf/leb128.h"

enum {
    LEB128_CONTINUATION = 0x80,
    HEADER_SHIFT_MASK = 3,
    HEADER_HAS_ADDENDS = 4,
    HEADER_COUNT_SHIFT = 3,
    ENTRY_HAS_SYMBOL = 1,
    ENTRY_HAS_TYPE = 2,
    ENTRY_HAS_ADDEND = 4,
};

static unsigned read_byte(elf_crel_reader *reader)
{
    if (reader->remaining.size == 0) {
        reader->is_truncated = true;
        return 0;
    }
    reader->remaining.size--;
    return *reader->remaining.data++;
}

static uint64_t read_leb128(elf_crel_reader *reader, bool is_signed)
{
    elf_bytes *remaining = &reader->remaining;
    uint64_t value;
    size_t size = leb128_decode(remaining->data, remaining->size, is_signed, &value);
    reader->is_truncated |= size == 0;
    *remaining = (elf_bytes){remaining->data + size, size ? remaining->size - size : 0};
    return value;
}

bool elf_open_crel(elf_crel_reader *reader, elf_format format, elf_bytes contents)
{
    *reader = (elf_crel_reader){.remaining = contents, .is_64 = format.is_64};
    uint64_t header = read_leb128(reader, false);
    if (reader->is_truncated || header >> HEADER_COUNT_SHIFT > reader->remaining.size)
        return false;
    reader->count = (size_t)(header >> HEADER_COUNT_SHIFT);
    reader->has_addends = header & HEADER_HAS_ADDENDS;
    reader->offset_shift = header & HEADER_SHIFT_MASK;
    return true;
}

bool elf_read_crel(elf_crel_reader *reader, elf_relocation *relocation)
{
    /* With its flags the offset delta has up to 67 bits, so the first byte is decoded separately.
     */
    unsigned flag_count = reader->has_addends ? 3 : 2;
    unsigned first_byte = read_byte(reader);
    uint64_t offset_delta = first_byte % LEB128_CONTINUATION >> flag_count;
    if (first_byte & LEB128_CONTINUATION)
        offset_delta += read_leb128(reader, false) << (7 - flag_count);

    elf_relocation *entry = &reader->previous;
    entry->offset += offset_delta << reader->offset_shift;
    if (first_byte & ENTRY_HAS_SYMBOL)
        entry->symbol += (uint32_t)read_leb128(reader, true);
    if (first_byte & ENTRY_HAS_TYPE)
        entry->type += (uint32_t)read_leb128(reader, true);
    if (reader->has_addends && (first_byte & ENTRY_HAS_ADDEND))
        entry->addend = (int64_t)((uint64_t)entry->addend + read_leb128(reader, true));
    if (!reader->is_64) {
        entry->offset = (uint32_t)entry->offset;
        entry->addend = (int32_t)entry->addend;
    }
    *relocation = *entry;
    return !reader->is_truncated;
}
