/* Writes CodeView 8, the debugging information of Windows objects. */
#pragma once

#include "object/line_table.h"

typedef struct {
    object_symbol_id symbol;
    uint8_t data_size; /* of the type, in bytes; 0 if it has none */
    bool is_float;
} codeview_symbol;

typedef struct {
    object_file *object;
    line_table *table;                /* its rows get sorted by file */
    const lode_string *file_contents; /* for each file's checksum; none if `data` is nullptr */
    const object_section *main_code;  /* its sequence also lists the files that have no rows */
    VECTOR(codeview_symbol) symbols;
    bool is_64;
    lode_string object_path;
    uint8_t language;
    uint16_t producer_version[3];
    lode_string producer;
} codeview_unit;

/* Appends to the sections .debug$S and .debug$T. */
void codeview_write_unit(const codeview_unit *unit, object_section *symbols, object_section *types);
