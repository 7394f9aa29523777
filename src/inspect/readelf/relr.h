/* Packed relative relocations (RELR), for -r and --got-contents. */
#pragma once

#include "inspect/readelf/internal.h"

/* Prints RELR entries, each with the addresses that it relocates and the nearest symbol. */
void readelf_print_relr(const readelf_file *file, elf_bytes entries, const symbol_table *symbols);

uint64_t readelf_count_relr(elf_format format, elf_bytes entries);

/* Decodes RELR: an even entry is an address, and an odd one a bitmap of the words that follow. */
typedef struct {
    elf_cursor cursor;
    uint64_t entry;
    uint64_t bitmap; /* of the words from `start` on that `entry` relocates */
    uint64_t start;
    uint64_t next_start;
} relr_reader;

static inline bool relr_read_entry(relr_reader *reader, elf_bytes entries)
{
    size_t word_size = elf_word_size(reader->cursor.format);
    if ((size_t)(entries.data + entries.size - reader->cursor.next) < word_size)
        return false;
    reader->entry = elf_read_word(&reader->cursor);
    bool is_bitmap = reader->entry & 1;
    reader->bitmap = is_bitmap ? reader->entry >> 1 : 1;
    reader->start = is_bitmap ? reader->next_start : reader->entry;
    reader->next_start = reader->start + (is_bitmap ? 8 * word_size - 1 : 1) * word_size;
    return true;
}

/* Consumes the next address of the current entry. */
static inline bool relr_read_address(relr_reader *reader, uint64_t *address)
{
    if (!reader->bitmap)
        return false;
    *address = reader->start +
               (uint64_t)__builtin_ctzll(reader->bitmap) * elf_word_size(reader->cursor.format);
    reader->bitmap &= reader->bitmap - 1;
    return true;
}
