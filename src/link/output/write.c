/* Writes the file in chunks. A worker builds a chunk in a buffer that it reuses, relocates and
 * digests it while it is in the cache, and hands it to the kernel. That costs far fewer page faults
 * than mapping the output. Chunks do not depend on the number of workers, so the digests do not. */
#include "base/output_file.h"
#include "format/elf_encode.h"
#include "link/input/inputs.h"
#include "link/output/chunks.h"
#include "link/passes.h"
#include "link/section/input_sections.h"

#include <errno.h>
#include <unistd.h>

enum {
    CHUNK_SIZE = 128 << 10,
    GROUP_SIZE = 32 << 10, /* past this, copying into fresh pages costs more than a system call */
    MAX_IMAGE_GIB = 4,
    MAX_ELF_GIB = 64,
};

typedef struct {
    linker *link;
    int descriptor;
    chunk_vector chunks;
    content_digest *digests;
    id_vector groups;     /* the first chunk of each, and the count */
    lode_buffer *buffers; /* two for each worker */
    atomic_int error;
} file_writer;

static void write_at(file_writer *writer, lode_string bytes, uint64_t offset)
{
    while (bytes.size > 0 && !writer->error) {
        ssize_t written = pwrite(writer->descriptor, bytes.data, bytes.size, (off_t)offset);
        if (written < 0) {
            writer->error = errno;
            return;
        }
        bytes = string_skip(bytes, (size_t)written);
        offset += (uint64_t)written;
    }
}

static uint64_t get_file_offset(const file_chunk *chunk)
{
    return chunk->output->file_offset + chunk->start;
}

static int compare_offsets(const void *left, const void *right)
{
    return compare_numbers(get_file_offset(left), get_file_offset(right));
}

/* An object can have a hundred thousand tiny sections, and a system call costs more than one. */
static void group_chunks(file_writer *writer)
{
    const file_chunk *chunks = writer->chunks.items;
    if (chunks)
        qsort(writer->chunks.items, writer->chunks.count, sizeof *chunks, compare_offsets);
    uint64_t start = 0;
    uint64_t end = 0;
    for (uint32_t index = 0; index < writer->chunks.count; index++) {
        bool follows = index > 0 && get_file_offset(&chunks[index]) >= end;
        end = chunks[index].output->file_offset + chunks[index].end;
        if (follows && end - start <= GROUP_SIZE)
            continue;
        VECTOR_PUSH(&writer->groups, index);
        start = get_file_offset(&chunks[index]);
    }
    VECTOR_PUSH(&writer->groups, (uint32_t)writer->chunks.count);
}

static void write_group(void *context, size_t position, size_t worker)
{
    file_writer *writer = context;
    if (writer->error)
        return;
    size_t first = writer->groups.items[position];
    size_t end = writer->groups.items[position + 1];
    uint64_t start = get_file_offset(&writer->chunks.items[first]);
    lode_buffer *joined = &writer->buffers[2 * worker + 1];
    joined->count = 0;
    for (size_t index = first; index < end; index++) {
        file_chunk *chunk = &writer->chunks.items[index];
        lode_string bytes = build_chunk(writer->link, chunk, &writer->buffers[2 * worker]);
        writer->digests[index] = digest_bytes(writer->link, bytes.data, bytes.size);
        if (end - first == 1) {
            write_at(writer, bytes, get_file_offset(chunk));
            continue;
        }
        buffer_fill(joined, 0, get_file_offset(chunk) - start - joined->count);
        buffer_append_string(joined, bytes);
    }
    write_at(writer, buffer_string(joined), start);
}

/* As one chunk, each of these tables would keep one worker busy after the others have finished.
 * Outside the loop over chunks, their writers have all the workers. */
static void build_large_tables(linker *link)
{
    static const synthetic_kind tables[] = {SYNTHETIC_DYNSYM, SYNTHETIC_DYNSTR, SYNTHETIC_RELA_DYN,
                                            SYNTHETIC_EH_FRAME_HDR};
    for (size_t index = 0; index < COUNT_OF(tables); index++) {
        const input_section *table = get_synthetic_section(link, tables[index]);
        output_section *output = &link->outputs.items[table->output];
        if (!has_synthetic_section(link, tables[index]) || table->size < 4 * CHUNK_SIZE ||
            table->size != output->size || !output->is_written)
            continue;
        uint8_t *bytes = arena_allocate(&link->arena, table->size);
        table->writer(link, table, bytes);
        output->packed = (const char *)bytes;
    }
}

static int write_file(linker *link, int descriptor)
{
    file_writer writer = {link, descriptor,
                          .buffers =
                              ARENA_ARRAY(&link->arena, lode_buffer, 2 * link->worker_count)};
    build_large_tables(link);
    VECTOR_EACH (output, &link->outputs) {
        if (output->is_written)
            cut_chunks(link, output, CHUNK_SIZE, &writer.chunks);
    }
    writer.digests = ARENA_ARRAY(&link->arena, content_digest, writer.chunks.count);
    group_chunks(&writer);
    parallel_for(link->pool, writer.groups.count - 1, write_group, &writer);
    const input_section *note = get_synthetic_section(link, SYNTHETIC_BUILD_ID);
    const output_section *notes = &link->outputs.items[note->output];
    if (has_synthetic_section(link, SYNTHETIC_BUILD_ID) && notes->is_written)
        write_at(&writer, finish_build_id(link, writer.digests, writer.chunks.count),
                 notes->file_offset + note->offset + NOTE_HEADER_SIZE);
    VECTOR_EACH (chunk, &writer.chunks)
        report_merge(link->report, &chunk->report);
    for (size_t index = 0; index < 2 * link->worker_count; index++)
        VECTOR_FREE(&writer.buffers[index]);
    VECTOR_FREE(&writer.groups);
    VECTOR_FREE(&writer.chunks);
    return writer.error;
}

static int write_to_path(linker *link)
{
    lode_output output;
    int error =
        output_open(&output, link->output_path, link->options->is_relocatable ? 0666 : 0777);
    if (error)
        return error;
    error = write_file(link, output.descriptor);
    if (!error && !link->report->error_count)
        return output_commit(&output);
    output_abandon(&output);
    return error;
}

static bool check_size(linker *link)
{
    unsigned gibibytes = link->script->is_flat_binary ? MAX_IMAGE_GIB : MAX_ELF_GIB;
    uint64_t limit = (uint64_t)gibibytes << 30;
    VECTOR_EACH (output, &link->outputs) {
        if (output->is_written && output->size &&
            (output->size > limit || output->file_offset > limit - output->size)) {
            report_error(link->report, NULL,
                         "section '%.*s', of 0x%lx bytes at 0x%lx, makes the output larger than "
                         "the limit of %u GiB",
                         STRING_ARGS(output->name), output->size, output->load_address, gibibytes);
            return false;
        }
    }
    return true;
}

/* For --force-exe-suffix. NULL if the output needs no copy. */
static const char *get_exe_path(linker *link)
{
    if (!link->options->forces_exe_suffix || link->options->is_relocatable || !link->output_path)
        return NULL;
    const char *suffix = strrchr(link->output_path, '.');
    if (suffix && (strcasecmp(suffix, ".exe") == 0 || strcasecmp(suffix, ".dll") == 0))
        return NULL;
    return arena_format(&link->arena, "%s.exe", link->output_path).data;
}

static int copy_executable(const char *source_path, const char *path)
{
    lode_file file;
    int error = file_open(&file, source_path);
    if (error)
        return error;
    error = output_write_file(path, file.contents, 0777);
    file_close(&file);
    return error;
}

void write_output(linker *link)
{
    /* Only now are all inputs known: a thin archive's members are opened when they are needed. */
    const char *exe_path = get_exe_path(link);
    const char *paths[] = {link->output_path, exe_path, link->options->import_library_path,
                           link->options->statistics_path};
    for (size_t index = 0; index < COUNT_OF(paths); index++) {
        if (paths[index] && !check_is_no_input(link, paths[index]))
            return;
    }
    if (!check_size(link))
        return;
    int error = link->output_path ? write_to_path(link) : write_file(link, link->descriptor);
    if (error)
        report_error(link->report, link->output_path ? FILE_LOCATION(link->output_path) : NULL,
                     "cannot write the output: %s", strerror(error));
    if (exe_path && !link->report->error_count &&
        (error = copy_executable(link->output_path, exe_path)))
        report_error(link->report, FILE_LOCATION(exe_path), "cannot write: %s", strerror(error));
}
