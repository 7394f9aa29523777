#include "dl/search/ld_so_cache.h"

#include "base/bits.h"
#include "elf/records.h"

enum {
    OLD_HEADER_SIZE = 16,
    OLD_ENTRY_SIZE = 12,
    HEADER_SIZE = 48,
    COUNT_OFFSET = 20,
    BYTE_ORDER_OFFSET = 28,
    BIG_ENDIAN_MARK = 3,
    ENTRY_SIZE = 24,
};

/* The entry is for a subdirectory of glibc-hwcaps/. */
#define LEVEL_BIT (1ULL << 62)

typedef struct {
    lode_string bytes; /* from the header, which is where strings are counted from */
    elf_format format;
    size_t count;
} cache_table;

typedef struct {
    const char *name;
    const char *path;
    uint64_t hwcaps_bits;
} cache_entry;

static elf_cursor make_cursor(const cache_table *table, size_t offset)
{
    return (elf_cursor){(const uint8_t *)table->bytes.data + offset, table->format};
}

/* Before glibc 2.32, a table in an older format came first. */
static cache_table open_table(lode_string bytes)
{
    cache_table table = {.bytes = bytes};
    if (bytes.size >= OLD_HEADER_SIZE && string_starts_with(bytes, STRING("ld.so-1.7.0"))) {
        elf_cursor cursor = make_cursor(&table, OLD_HEADER_SIZE - sizeof(uint32_t));
        uint64_t size =
            align_up(OLD_HEADER_SIZE + (uint64_t)elf_read32(&cursor) * OLD_ENTRY_SIZE, 8);
        table.bytes = string_skip(bytes, size < bytes.size ? size : bytes.size);
    }
    if (table.bytes.size < HEADER_SIZE ||
        !string_starts_with(table.bytes, STRING("glibc-ld.so.cache1.1")))
        return table;
    table.format.is_big_endian = (table.bytes.data[BYTE_ORDER_OFFSET] & 3) == BIG_ENDIAN_MARK;
    elf_cursor cursor = make_cursor(&table, COUNT_OFFSET);
    size_t count = elf_read32(&cursor);
    table.count = count <= (table.bytes.size - HEADER_SIZE) / ENTRY_SIZE ? count : 0;
    return table;
}

static const char *get_string(const cache_table *table, uint32_t offset)
{
    lode_string bytes = table->bytes;
    bool is_whole = offset < bytes.size && memchr(bytes.data + offset, 0, bytes.size - offset);
    return is_whole ? bytes.data + offset : "";
}

/* An entry starts with a word of flags, which is not needed: the file's own header is checked. */
static cache_entry get_entry(const cache_table *table, size_t index)
{
    elf_cursor cursor = make_cursor(table, HEADER_SIZE + index * ENTRY_SIZE + sizeof(uint32_t));
    cache_entry entry;
    entry.name = get_string(table, elf_read32(&cursor));
    entry.path = get_string(table, elf_read32(&cursor));
    elf_read32(&cursor); /* the version of the kernel that it needs */
    entry.hwcaps_bits = elf_read64(&cursor);
    return entry;
}

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

static uint32_t consume_number(const char **text)
{
    uint32_t number = 0;
    while (is_digit(**text))
        number = 10 * number + (uint32_t)(*(*text)++ - '0');
    return number;
}

/* The order of the entries, which falls: numbers by their value, and after all other characters. */
static int compare_names(const char *left, const char *right)
{
    while (*left) {
        if (is_digit(*left) != is_digit(*right))
            return is_digit(*left) ? 1 : -1;
        if (is_digit(*left)) {
            uint32_t left_number = consume_number(&left);
            uint32_t right_number = consume_number(&right);
            if (left_number != right_number)
                return left_number > right_number ? 1 : -1;
        } else if (*left++ != *right++) {
            return left[-1] - right[-1];
        }
    }
    return -*right;
}

/* A rank is the index of a subdirectory under glibc-hwcaps/, or their count for all other entries.
 */
static bool matches_rank(const cache_entry *entry, const dl_hwcaps *hwcaps, size_t rank)
{
    if (rank == hwcaps->level_count)
        return !(entry->hwcaps_bits & ~hwcaps->legacy_bits);
    return entry->hwcaps_bits & LEVEL_BIT && strstr(entry->path, hwcaps->subdirectories[rank]);
}

size_t dl_find_in_ld_so_cache(lode_string cache, const char *name, const dl_hwcaps *hwcaps,
                              const char **paths, size_t capacity)
{
    cache_table table = open_table(cache);
    size_t first = 0;
    for (size_t end = table.count; first < end;) {
        size_t middle = first + (end - first) / 2;
        if (compare_names(get_entry(&table, middle).name, name) > 0)
            first = middle + 1;
        else
            end = middle;
    }

    size_t count = 0;
    for (size_t rank = 0; rank <= hwcaps->level_count; rank++) {
        for (size_t index = first; index < table.count && count < capacity; index++) {
            cache_entry entry = get_entry(&table, index);
            if (compare_names(entry.name, name) != 0)
                break;
            if (matches_rank(&entry, hwcaps, rank))
                paths[count++] = entry.path;
        }
    }
    return count;
}
