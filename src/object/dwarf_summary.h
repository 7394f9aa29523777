/* Writes the compilation unit that describes an assembly source in an ELF object: its address
 * ranges, and its function symbols. Call it after object_lay_out(). */
#pragma once

#include "object/line_table.h"

typedef struct {
    object_file *object;
    const line_table *table;
    uint8_t version;
    uint8_t address_size;
    lode_string name;
    lode_string directory;
    lode_string producer;
    object_section *lines;

    /* The output is appended to these. */
    object_section *info;
    object_section *abbreviations;
    object_section *aranges;
    object_section *strings;
    object_section *ranges; /* .debug_rnglists or .debug_ranges, if there are several sequences */
} dwarf_summary;

void dwarf_write_summary(const dwarf_summary *unit);
