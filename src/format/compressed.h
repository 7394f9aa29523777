/* Decompresses compressed ELF sections: zlib or zstd behind an ELF header, or GNU's older
 * ".zdebug". */
#pragma once

#include "base/arena.h"
#include "elf/reader.h"

typedef struct {
    uint32_t method; /* ELFCOMPRESS_ZLIB or COMPRESSION_ZSTD */
    uint64_t size;
    uint64_t alignment;
    elf_bytes packed;
} compressed_section;

enum {
    COMPRESSION_ZSTD = 2 /* older C libraries do not have ELFCOMPRESS_ZSTD */
};

/* For a section with SHF_COMPRESSED. False if the bytes are too few for the header. */
[[nodiscard]] bool compressed_open(compressed_section *section, elf_format format, elf_bytes bytes);

/* For a section named ".zdebug_*". False unless the bytes start with "ZLIB" and a size. */
[[nodiscard]] bool compressed_open_gnu(compressed_section *section, elf_bytes bytes);

/* Returns NULL, or an error message that continues "the compressed section 'NAME' ". */
const char *compressed_decompress(const compressed_section *section, lode_arena *arena,
                                  elf_bytes *output);
