/* Writes an object_file as a COFF object, for Windows or DJGPP. */
#pragma once

#include "format/coff.h"
#include "object/object.h"

typedef struct {
    bool is_windows;
    bool is_64;
} coff_target;

typedef struct {
    coff_target target;
    lode_string source_name; /* for the .file symbol */
    /* All sections, in the order of their names in the string table; nullptr for that of ids. */
    const object_section_id *name_order;
} coff_options;

/* Sets each symbol's table_index, and returns the number of records in the symbol table. The writer
 * does this too; a front end needs it only for .sxdata, which contains such indexes. */
uint32_t coff_number_symbols(object_file *object);

/* The value that the writer stores in the field of `relocation`. */
int64_t coff_get_implicit_addend(const object_file *object, coff_target target,
                                 const object_relocation *relocation);

/* Appends the file to `out`. Returns an error message, or nullptr. */
[[nodiscard]] const char *coff_write_object(object_file *object, const coff_options *options,
                                            lode_buffer *out);
