/* Output sections and segments. */
#pragma once

#include "base/string_view.h"
#include "elf/reader.h"
#include "link/ids.h"

typedef struct {
    uint64_t offset; /* from here on */
    lode_string pattern;
} output_fill;

typedef struct {
    lode_string name;
    script_section *description;
    id_vector members; /* sections, by rising offset */
    VECTOR(output_fill) fills;
    const char *packed; /* if it is compressed or built ahead: its bytes */
    uint64_t address;
    uint64_t load_address;
    uint64_t file_offset;
    uint64_t size;
    uint64_t alignment;
    uint64_t flags;
    uint32_t type;
    uint32_t header_index; /* 0 if it is left out */
    uint32_t load_segment; /* its position in `segments` plus one, or 0 */
    uint32_t symbol_index; /* of its section symbol, if relocations are kept */
    output_id relocations; /* the table of those that are kept */
    output_id relocated;   /* what such a table is for */
    output_id substitute;  /* if it is not present: the section that lists its symbols */
    bool has_inputs;
    bool is_present;
    bool is_written; /* it has bytes in the file */
} output_section;

typedef struct {
    elf_segment header;
    output_id first; /* 0 while it has no section */
    bool has_file_header;
    bool has_segment_table;
} link_segment;
