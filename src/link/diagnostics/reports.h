/* The reports that options request in addition to the output file. */
#pragma once

#include "base/output_file.h"
#include "link/context.h"

/* reports.c: writes those that the options request. A map and the use of memory come also after a
 * failed layout, which is when they are needed most. */
void write_listings(linker *link);

/* map_file.c: if there is a file, the text goes on to that. Returns 0 or an errno value. */
int list_map(const linker *link, lode_buffer *out, lode_output *file);

/* cref.c */
void list_cross_references(const linker *link, lode_buffer *out);
void list_traced_symbols(const linker *link, lode_buffer *out);

/* why_live.c */

/* `keepers` has, by section, the one that first led to it, or 0 for a root. */
void list_reasons_to_live(const linker *link, const section_id *keepers);
void print_gc_sections(const linker *link);

/* Names come from input files, so every listing escapes their control characters. */
static inline void append_name_line(lode_buffer *out, const char *prefix, lode_string name)
{
    buffer_append_string(out, string_from(prefix));
    buffer_append_escaped(out, name);
    VECTOR_PUSH(out, '\n');
}

static inline int compare_names(lode_string left, lode_string right)
{
    int order = memcmp(left.data, right.data, min_u64(left.size, right.size));
    return order ? order : (left.size > right.size) - (left.size < right.size);
}
