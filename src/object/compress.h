/* Compresses the debug sections of an ELF object, just before it is written. */
#pragma once

#include "object/elf_writer.h"

typedef enum : uint8_t {
    OBJECT_UNCOMPRESSED,
    OBJECT_ZLIB,
    OBJECT_ZSTD,
    OBJECT_ZLIB_GNU, /* the older form, in sections named .zdebug_* */
} object_compression;

/* A section that would not shrink is left as it is. */
void elf_compress_debug_sections(object_file *object, const elf_target *target,
                                 object_compression method);
