/* An archive's index of symbols, for `readelf -c` and `nm -s`. */
#pragma once

#include "inspect/inputs.h"

typedef struct {
    lode_string symbol;
    lode_string member;
    uint64_t offset;    /* of the member's header */
    bool is_new_member; /* the entry before is of another one */
} index_entry;

typedef void index_printer(record_stream *out, const inspect_input *input, const index_entry *entry,
                           void *context);

/* In JSON, makes a record with "file" and the list "index", in whose records the printer runs. */
void archive_index_print(record_stream *out, const inspect_input *input,
                         const archive_file *archive, index_printer *print, void *context);

size_t archive_count_index_entries(const archive_file *archive);
