#include "object/compress.h"

#include "format/compressed.h"

#include <elf.h>
#include <zlib.h>
#include <zstd.h>

static void append_header(lode_buffer *out, const object_section *section, const elf_target *target,
                          object_compression method)
{
    if (method == OBJECT_ZLIB_GNU) {
        buffer_append_string(out, STRING("ZLIB"));
        buffer_append_little_endian(out, __builtin_bswap64(section->contents.count), 8);
        return;
    }
    buffer_append_little_endian(out, method == OBJECT_ZSTD ? COMPRESSION_ZSTD : ELFCOMPRESS_ZLIB,
                                target->word_size);
    buffer_append_little_endian(out, section->contents.count, target->word_size);
    buffer_append_little_endian(out, section->alignment, target->word_size);
}

/* False unless the whole of `out` is then smaller than `bytes`. */
static bool append_compressed(lode_buffer *out, lode_string bytes, object_compression method)
{
    if (bytes.size <= out->count + 1)
        return false;
    size_t size = bytes.size - out->count - 1;
    size_t header_size = out->count;
    char *start = buffer_extend(out, size);
    bool fits;
    if (method == OBJECT_ZSTD) {
        size = ZSTD_compress(start, size, bytes.data, bytes.size, 1);
        fits = !ZSTD_isError(size);
    } else {
        fits = compress2((Bytef *)start, &size, (const Bytef *)bytes.data, bytes.size,
                         Z_BEST_SPEED) == Z_OK;
    }
    out->count = header_size + (fits ? size : 0);
    return fits;
}

static void compress_section(object_file *object, object_section *section, const elf_target *target,
                             object_compression method)
{
    elf_store_implicit_addends(section, target);
    lode_buffer compressed = {};
    append_header(&compressed, section, target, method);
    if (!append_compressed(&compressed, buffer_string(&section->contents), method)) {
        VECTOR_FREE(&compressed);
        return;
    }
    VECTOR_FREE(&section->contents);
    section->contents = compressed;
    VECTOR_EACH (relocation, &section->relocations)
        relocation->size = 0; /* the addend is stored already */
    if (method == OBJECT_ZLIB_GNU) {
        section->name = arena_join(object->arena, STRING(".z"), string_skip(section->name, 1));
    } else {
        section->flags |= SHF_COMPRESSED;
        section->alignment = target->word_size;
    }
}

void elf_compress_debug_sections(object_file *object, const elf_target *target,
                                 object_compression method)
{
    VECTOR_EACH (section, &object->sections) {
        if (method && string_starts_with((*section)->name, STRING(".debug_")) &&
            !((*section)->flags & SHF_ALLOC))
            compress_section(object, *section, target, method);
    }
}
