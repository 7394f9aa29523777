#include "format/compressed.h"

#include <elf.h>
#include <zlib.h>
#include <zstd.h>

enum {
    BEST_ZLIB_RATIO = 1032, /* the maximum of the format, so a larger size is invalid */
    BEST_ZSTD_RATIO = 32768,
    GNU_HEADER_SIZE = 12,
};

constexpr uint64_t MAX_SIZE = UINT64_C(16) << 30;

bool compressed_open(compressed_section *section, elf_format format, elf_bytes bytes)
{
    size_t header_size = format.is_64 ? sizeof(Elf64_Chdr) : sizeof(Elf32_Chdr);
    if (!bytes.data || bytes.size < header_size)
        return false;
    elf_cursor cursor = {bytes.data, format};
    section->method = elf_read32(&cursor);
    cursor.next = bytes.data + elf_word_size(format);
    section->size = elf_read_word(&cursor);
    section->alignment = elf_read_word(&cursor);
    section->packed = (elf_bytes){cursor.next, bytes.size - header_size};
    return true;
}

bool compressed_open_gnu(compressed_section *section, elf_bytes bytes)
{
    if (bytes.size <= GNU_HEADER_SIZE || memcmp(bytes.data, "ZLIB", 4) != 0)
        return false;
    elf_cursor cursor = {bytes.data + 4, {.is_big_endian = true}};
    *section = (compressed_section){.method = ELFCOMPRESS_ZLIB, .size = elf_read64(&cursor)};
    section->packed = (elf_bytes){cursor.next, bytes.size - GNU_HEADER_SIZE};
    return true;
}

static bool decompress_data(uint32_t method, elf_bytes packed, uint8_t *out, uint64_t size)
{
    if (method == COMPRESSION_ZSTD)
        return ZSTD_decompress(out, size, packed.data, packed.size) == size;
    uLongf written = size;
    return uncompress(out, &written, packed.data, packed.size) == Z_OK && written == size;
}

const char *compressed_decompress(const compressed_section *section, lode_arena *arena,
                                  elf_bytes *output)
{
    bool is_zstd = section->method == COMPRESSION_ZSTD;
    if (!is_zstd && section->method != ELFCOMPRESS_ZLIB)
        return "is packed by a method other than zlib and zstd";
    if (section->size / (is_zstd ? BEST_ZSTD_RATIO : BEST_ZLIB_RATIO) > section->packed.size)
        return "is corrupt: it claims more bytes than its data can hold";
    if (section->size > MAX_SIZE)
        return "claims more than the limit of 16 GiB";
    uint8_t *bytes = arena_try_allocate(arena, section->size);
    if (!bytes)
        return "claims more bytes than there is memory for";
    if (!decompress_data(section->method, section->packed, bytes, section->size))
        return "is corrupt";
    *output = (elf_bytes){bytes, section->size};
    return NULL;
}
