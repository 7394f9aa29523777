/* Writes .debug_line for an ELF object, after object_lay_out(). */
#pragma once

#include "object/line_table.h"

/* Here, the indexes in `table` are DWARF's own file and directory numbers. Before version 5, entry
 * 0 of each is not written. */
typedef struct {
    object_file *object;
    const line_table *table;
    uint8_t version;
    uint8_t address_size;
    object_section *lines;
    object_section *strings; /* .debug_line_str, in version 5 */
} dwarf_line_unit;

void dwarf_write_lines(const dwarf_line_unit *unit);
