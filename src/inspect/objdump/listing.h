/* The disassembly of one section. It is planned as ranges, which any thread may then write. */
#pragma once

#include "inspect/objdump/code_reader.h"
#include "inspect/objdump/names.h"
#include "inspect/objdump/source_text.h"

enum {
    MIN_SKIPPED_ZEROS = 8 /* in a row, for "..." to stand for them */
};

/* From one label to the next, or a part of that. Its positions are offsets in the section. */
typedef struct {
    size_t start;
    size_t end;
    size_t limit; /* the next label */
    size_t label; /* a position among the section's labels, if it has any */
    bool has_title;
    bool is_data;
} code_range;

typedef struct {
    dump_object *object;
    label_index *labels;
    source_text *source; /* NULL unless lines or source are shown */
    disasm_style style;

    const dump_section *section;
    label_list own_labels;
    elf_bytes bytes;
    bool stops_at_labels; /* no instruction reaches beyond one */
    size_t address_column_count;
    code_runs runs; /* not for x86 */
    bool prints_relocations;
    bool relocates_targets; /* a branch with a relocation is relative to its symbol */
    table_kind relocation_symbols;
    VECTOR(dump_relocation) relocations; /* sorted, by full addresses */

    VECTOR(code_range) ranges;
    VECTOR(size_t) batch_starts; /* among the ranges, and last their count */
} code_listing;

/* ranges.c */
void listing_plan(code_listing *listing, byte_span span);

/* listing.c */
void listing_write_batch(record_stream *out, const code_listing *listing, size_t batch);
