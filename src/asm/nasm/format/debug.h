/* What every kind of debugging information is made from: files, lines and the types of labels. */
#pragma once

#include "asm/nasm/format/support.h"
#include "asm/nasm/layout/symbol.h"
#include "object/dwarf.h"

/* Objects are the same as NASM's, even where they name their maker. */
#define DEBUG_NASM_VERSION "2.16.03"

/* Lists files and sequences in the order of their first output. Only sections that have `code_flag`
 * get rows. The file names are as in the source, with a zero byte after them. */
line_table debug_build_line_table(const asm_state *as, uint64_t code_flag);

/* A unit with the members that are the same in all formats. */
dwarf_unit debug_start_dwarf_unit(asm_state *as, object_file *object, const line_table *table);

typedef struct {
    uint8_t size; /* of an item; 0 if no data follows */
    bool is_float;
} debug_type;

/* That of the first data from this symbol's line up to the next one's. `next` may be nullptr. */
debug_type debug_get_type(const asm_state *as, const asm_symbol *symbol, const asm_symbol *next);

/* The absolute path without links, as far as that can be found out. */
lode_string debug_get_real_path(asm_state *as, const char *path);

/* With its closing slash, or "." if the path has none. */
lode_string debug_get_directory(lode_string path);
lode_string debug_get_file_name(lode_string path);
