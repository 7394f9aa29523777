/* Reads the hash tables of dynamic symbols: System V's (DT_HASH) and GNU's (DT_GNU_HASH).
 * Freestanding. */
#pragma once

#include "elf/reader.h"

typedef struct {
    elf_format format;
    bool is_gnu;
    size_t entry_size;
    uint64_t bucket_count;
    uint64_t first_symbol; /* the index of the symbol that the first chain entry describes */
    uint64_t chain_count;  /* in a GNU table, as many entries as fit in the remaining bytes */
    elf_bytes bloom_filter;
    uint32_t bloom_shift;
    const uint8_t *buckets;
    const uint8_t *chains;
} elf_hash_table;

static inline uint64_t elf_get_hash_entry(const elf_hash_table *table, const uint8_t *entries,
                                          uint64_t index)
{
    elf_cursor cursor = {entries + index * table->entry_size, table->format};
    return table->entry_size == 8 ? elf_read64(&cursor) : elf_read32(&cursor);
}

/* The table is the bucket count, the chain count, and both arrays. `entry_size` is 4, except on
 * 64-bit S/390 and Alpha. Returns false if the table extends beyond `bytes`. */
[[nodiscard]] static inline bool elf_open_sysv_hash(elf_hash_table *table, elf_format format,
                                                    size_t entry_size, elf_bytes bytes)
{
    *table = (elf_hash_table){.format = format, .entry_size = entry_size};
    uint64_t capacity = bytes.size / entry_size;
    if (capacity < 2)
        return false;
    table->bucket_count = elf_get_hash_entry(table, bytes.data, 0);
    table->chain_count = elf_get_hash_entry(table, bytes.data, 1);
    if (table->bucket_count > capacity - 2 ||
        table->chain_count > capacity - 2 - table->bucket_count)
        return false;
    table->buckets = bytes.data + 2 * entry_size;
    table->chains = table->buckets + table->bucket_count * entry_size;
    return true;
}

/* The table is a header of four words, the Bloom filter, the buckets, and a hash for each symbol
 * from `first_symbol` on, whose lowest bit marks the end of a chain. Returns false if the buckets
 * extend beyond `bytes`. */
[[nodiscard]] static inline bool elf_open_gnu_hash(elf_hash_table *table, elf_format format,
                                                   elf_bytes bytes)
{
    constexpr size_t header_size = 16;
    *table = (elf_hash_table){.format = format, .is_gnu = true, .entry_size = 4};
    if (bytes.size < header_size)
        return false;
    elf_cursor cursor = {bytes.data, format};
    table->bucket_count = elf_read32(&cursor);
    table->first_symbol = elf_read32(&cursor);
    uint64_t filter_size = (uint64_t)elf_read32(&cursor) * elf_word_size(format);
    table->bloom_shift = elf_read32(&cursor);
    uint64_t chains_offset = header_size + filter_size + table->bucket_count * table->entry_size;
    if (chains_offset > bytes.size)
        return false;
    table->bloom_filter = (elf_bytes){cursor.next, (size_t)filter_size};
    table->buckets = cursor.next + filter_size;
    table->chains = bytes.data + chains_offset;
    table->chain_count = (bytes.size - chains_offset) / table->entry_size;
    return true;
}

/* The number of symbols in a bucket. */
static inline uint64_t elf_get_chain_length(const elf_hash_table *table, uint64_t bucket)
{
    uint64_t symbol = elf_get_hash_entry(table, table->buckets, bucket);
    uint64_t length = 0;
    while (symbol && symbol - table->first_symbol < table->chain_count &&
           length < table->chain_count) {
        uint64_t entry = elf_get_hash_entry(table, table->chains, symbol - table->first_symbol);
        symbol = !table->is_gnu ? entry : entry & 1 ? 0 : symbol + 1;
        length++;
    }
    return length;
}

/* The size of the symbol table. In a GNU table it is the end of the chain that starts last. */
static inline uint64_t elf_count_hashed_symbols(const elf_hash_table *table)
{
    if (!table->is_gnu)
        return table->chain_count;
    uint64_t last_bucket = 0;
    uint64_t last_start = 0;
    for (uint64_t bucket = 0; bucket < table->bucket_count; bucket++) {
        uint64_t start = elf_get_hash_entry(table, table->buckets, bucket);
        if (start > last_start) {
            last_start = start;
            last_bucket = bucket;
        }
    }
    return last_start ? last_start + elf_get_chain_length(table, last_bucket) : table->first_symbol;
}
