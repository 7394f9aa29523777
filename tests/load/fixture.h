/* A file to load and a small paged machine to load it into. */
#pragma once

#include "lode/load.h"

#include "../support/cmocka_all.h"
#include "../support/elf_writer.h"

#include <stdlib.h>

enum {
    PAGE_SIZE = 256,
    PAGE_COUNT = 64,
    MEMORY_SIZE = PAGE_SIZE * PAGE_COUNT,
    MAX_SEGMENTS = 8,
    UNTOUCHED = 0xaa,
    MAPPED = 8, /* beside the permissions */
    RX = PF_R | PF_X,
    RW = PF_R | PF_W,
};

typedef struct {
    uint8_t bytes[MEMORY_SIZE];
    unsigned pages[PAGE_COUNT];
} test_memory;

typedef struct {
    uint8_t file[4096];
    lode_source source;
    elf_format format;
    elf_header header;
    elf_segment program_headers[MAX_SEGMENTS];

    uint64_t origin; /* the address of the memory's first byte */
    test_memory memory;
    lode_target target;
    lode_segment segments[MAX_SEGMENTS];
    lode_plan plan;
} load_fixture;

static inline void *map_memory(void *context, lode_word address, size_t size, unsigned permissions)
{
    load_fixture *fixture = context;
    uint64_t offset = address - fixture->origin;
    if (offset >= MEMORY_SIZE || size > MEMORY_SIZE - offset)
        return NULL;
    if (fixture->target.page_size) {
        unsigned *page = &fixture->memory.pages[offset / PAGE_SIZE];
        assert_true(size >= 1 && size <= PAGE_SIZE - offset % PAGE_SIZE);
        assert_true(*page == 0 || *page == (permissions | MAPPED));
        *page = permissions | MAPPED;
    }
    return fixture->memory.bytes + offset;
}

static inline void reset_memory(test_memory *memory)
{
    memset(memory->bytes, UNTOUCHED, sizeof memory->bytes);
    memset(memory->pages, 0, sizeof memory->pages);
}

static inline void assert_untouched(const load_fixture *fixture)
{
    test_memory fresh;
    reset_memory(&fresh);
    assert_memory_equal(&fixture->memory, &fresh, sizeof fresh);
}

/* The file's bytes are a pattern with no zeros. */
static inline void start_fixture(load_fixture *fixture, elf_format format)
{
    *fixture = (load_fixture){
        .source = {lode_read_memory, fixture->file, sizeof fixture->file},
        .format = format,
        .header = {.type = ET_EXEC,
                   .machine = EM_RISCV,
                   .segments_offset = elf_header_size(format)},
        .target = {.map = map_memory, .context = fixture, .page_size = PAGE_SIZE},
        .plan = {.target = &fixture->target,
                 .segments = fixture->segments,
                 .segment_capacity = MAX_SEGMENTS},
    };
    for (size_t index = 0; index < sizeof fixture->file; index++)
        fixture->file[index] = (uint8_t)(index % 251 + 1);
    reset_memory(&fixture->memory);
}

static inline elf_segment *add_load(load_fixture *fixture, uint32_t flags, uint64_t offset,
                                    uint64_t address, uint64_t file_size, uint64_t memory_size)
{
    elf_segment *segment = &fixture->program_headers[fixture->header.segment_count++];
    *segment = (elf_segment){PT_LOAD, flags, offset, address, address, file_size, memory_size, 1};
    return segment;
}

static inline void write_headers(load_fixture *fixture)
{
    elf_writer writer = {fixture->file, fixture->format};
    put_header(&writer, fixture->header);
    writer.next = fixture->file + fixture->header.segments_offset;
    for (size_t index = 0; index < fixture->header.segment_count; index++)
        put_segment(&writer, fixture->program_headers[index]);
}

static inline lode_status load_as_written(load_fixture *fixture)
{
    lode_status status = lode_plan_file(&fixture->plan, &fixture->source);
    return status == LODE_OK ? lode_load(&fixture->plan, &fixture->source) : status;
}

static inline lode_status load(load_fixture *fixture)
{
    write_headers(fixture);
    return load_as_written(fixture);
}

/* The pieces have sizes from 0 to `largest`, drawn from the seed. */
static inline lode_status stream(load_fixture *fixture, size_t largest, unsigned seed)
{
    uint8_t headers[640];
    lode_stream state = {
        .plan = &fixture->plan, .headers = headers, .header_capacity = sizeof headers};
    for (size_t offset = 0; offset < fixture->source.size;) {
        size_t size = (size_t)rand_r(&seed) % (largest + 1);
        if (size > fixture->source.size - offset)
            size = fixture->source.size - offset;
        lode_stream_write(&state, fixture->file + offset, size);
        offset += size;
    }
    return lode_stream_finish(&state);
}
