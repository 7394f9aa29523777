/* --compress-debug-sections. Threads compress a section's chunks apart, and the results are joined:
 * zstd allows a run of frames, and a deflate stream that is flushed ends at a whole byte. */
#include "base/memory.h"
#include "format/elf_encode.h"
#include "link/output/chunks.h"
#include "link/passes.h"
#include "link/script/script.h"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

enum {
    CHUNK_SIZE = 1 << 20,
    FLUSH_SIZE = 16,
    MEMORY_LEVEL = 8, /* zlib's default */
};

#define ZLIB_HEADER STRING("\x78\x01")

typedef struct {
    lode_buffer bytes;
    uLong checksum;
} compressed_chunk;

typedef struct {
    linker *link;
    chunk_vector chunks;
    compressed_chunk *packed;
} section_compressor;

static void compress_with_zlib(lode_string bytes, bool is_last, compressed_chunk *packed)
{
    z_stream stream = {.next_in = (const Bytef *)bytes.data};
    if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, -MAX_WBITS, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        out_of_memory();
    for (size_t left = bytes.size; left > 0;) {
        stream.avail_in = (uInt)min_u64(left, CHUNK_SIZE);
        left -= stream.avail_in;
        stream.avail_out = (uInt)deflateBound(&stream, stream.avail_in) + FLUSH_SIZE;
        stream.next_out = (Bytef *)buffer_extend(&packed->bytes, stream.avail_out);
        deflate(&stream, is_last && left == 0 ? Z_FINISH : Z_SYNC_FLUSH);
        packed->bytes.count -= stream.avail_out;
    }
    deflateEnd(&stream);
    packed->checksum = adler32_z(1, (const Bytef *)bytes.data, bytes.size);
}

static void compress_with_zstd(lode_string bytes, compressed_chunk *packed)
{
    size_t capacity = ZSTD_compressBound(bytes.size);
    packed->bytes.count =
        ZSTD_compress(buffer_extend(&packed->bytes, capacity), capacity, bytes.data, bytes.size, 1);
    if (ZSTD_isError(packed->bytes.count))
        out_of_memory();
}

static void compress_chunk(void *context, size_t position, size_t worker)
{
    (void)worker;
    const section_compressor *packer = context;
    file_chunk *chunk = &packer->chunks.items[position];
    lode_buffer buffer = {0};
    lode_string bytes = build_chunk(packer->link, chunk, &buffer);
    if (packer->link->options->compression == LINK_COMPRESS_ZSTD)
        compress_with_zstd(bytes, &packer->packed[position]);
    else
        compress_with_zlib(bytes, chunk->end == chunk->output->size, &packer->packed[position]);
    VECTOR_FREE(&buffer);
}

/* An Elf_Chdr, or for the older format a magic word and the big-endian size. */
static void append_header(const linker *link, const output_section *output, lode_buffer *out)
{
    size_t word_size = elf_word_size(link->format);
    if (link->options->compression == LINK_COMPRESS_ZLIB_GNU) {
        buffer_append_string(out, STRING("ZLIB"));
        buffer_append_little_endian(out, __builtin_bswap64(output->size), 8);
        return;
    }
    buffer_append_little_endian(out, link->options->compression, word_size);
    buffer_append_little_endian(out, output->size, word_size);
    buffer_append_little_endian(out, output->alignment, word_size);
}

static void mark_compressed(linker *link, output_section *output)
{
    if (link->options->compression == LINK_COMPRESS_ZLIB_GNU) {
        output->name = arena_join(&link->arena, STRING(".z"), string_skip(output->name, 1));
        output->alignment = 1;
    } else {
        output->alignment = elf_word_size(link->format);
        output->flags |= SHF_COMPRESSED;
    }
}

/* Takes the output's chunks from `first` on, and returns where the next output's begin. A section
 * that would not shrink stays as it is. */
static size_t join_chunks(const section_compressor *packer, output_section *output, size_t first)
{
    linker *link = packer->link;
    bool is_zlib = link->options->compression != LINK_COMPRESS_ZSTD;
    lode_buffer joined = {0};
    append_header(link, output, &joined);
    if (is_zlib)
        buffer_append_string(&joined, ZLIB_HEADER);
    uLong checksum = 1;
    size_t end = first;
    for (; end < packer->chunks.count && packer->chunks.items[end].output == output; end++) {
        file_chunk *chunk = &packer->chunks.items[end];
        compressed_chunk *packed = &packer->packed[end];
        buffer_append_string(&joined, buffer_string(&packed->bytes));
        checksum = adler32_combine(checksum, packed->checksum, (off_t)(chunk->end - chunk->start));
        VECTOR_FREE(&packed->bytes);
        report_merge(link->report, &chunk->report);
    }
    if (is_zlib)
        buffer_append_little_endian(&joined, __builtin_bswap32((uint32_t)checksum), 4);
    if (joined.count < output->size) {
        output->packed = arena_copy(&link->arena, joined.items, joined.count);
        output->size = joined.count;
        mark_compressed(link, output);
    }
    VECTOR_FREE(&joined);
    return end;
}

void compress_debug_sections(linker *link)
{
    if (link->options->compression == LINK_COMPRESS_NONE || link->script->is_flat_binary)
        return;
    section_compressor packer = {.link = link};
    VECTOR_EACH (output, &link->outputs) {
        if (output->is_present && !(output->flags & SHF_ALLOC) && output->type != SHT_NOBITS &&
            string_starts_with(output->name, STRING(".debug_")))
            cut_chunks(link, output, CHUNK_SIZE, &packer.chunks);
    }
    packer.packed = ARENA_ARRAY(&link->arena, compressed_chunk, packer.chunks.count);
    parallel_for(link->pool, packer.chunks.count, compress_chunk, &packer);
    for (size_t next = 0; next < packer.chunks.count;) {
        ptrdiff_t id = packer.chunks.items[next].output - link->outputs.items;
        next = join_chunks(&packer, &link->outputs.items[id], next);
    }
    VECTOR_FREE(&packer.chunks);
}
