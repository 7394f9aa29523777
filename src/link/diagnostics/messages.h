/* Formats symbol names and locations for diagnostics. */
#pragma once

#include "link/context.h"

/* The name itself, or text in `scratch`. */
lode_string demangle_name(lode_buffer *scratch, lode_string name);

/* Each adds to the buffer, and returns all of that as a C string. */
const char *describe_name(lode_buffer *buffer, const linker *link, lode_string name);
const char *describe_object(lode_buffer *buffer, const input_file *object);

/* "function 'main' (.text+0x1c)", or only the section and the offset. */
const char *describe_offset(lode_buffer *buffer, const linker *link, const input_section *section,
                            uint64_t offset);

/* The same with its source line, which takes a pass over the object's line table. */
const char *describe_position(lode_buffer *buffer, const linker *link, const input_section *section,
                              uint64_t offset);

/* source_lines.c: adds " at FILE:LINE", if the object's debug information has the place. */
void append_source_line(lode_buffer *buffer, const linker *link, const input_section *section,
                        uint64_t offset);

/* undefined.c: as --warn-unresolved-symbols and --ignore-unresolved-symbol request. */
lode_severity get_undefined_severity(const linker *link);
bool is_ignored_symbol(const linker *link, lode_string name);

/* error_script.c. `keyword` is the script's first argument. */
void run_error_script(linker *link, const char *keyword, lode_string name);

/* The name of any of the object's symbols; that of its section for a section symbol. */
lode_string object_symbol_name(const input_file *object, uint32_t index);

PRINTF_LIKE(4)
void report_object(lode_report *report, lode_severity severity, const input_file *object,
                   const char *format, ...);

/* Adds to the object's own report, and is false. */
#define OBJECT_ERROR(object, ...) \
    (report_object(&(object)->report, SEVERITY_ERROR, object, __VA_ARGS__), false)
