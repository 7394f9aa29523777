/* The mapping from code to source lines, from which DWARF and CodeView are written. */
#pragma once

#include "object/object.h"

typedef struct {
    lode_string name;
    uint32_t directory; /* from 1, or 0 for the compilation directory */
    const uint8_t *md5; /* 16 bytes, or nullptr */
} line_file;

typedef enum : uint8_t {
    LINE_NO_FLAGS = 0,
    LINE_NOT_STATEMENT = 1 << 0,
    LINE_BASIC_BLOCK = 1 << 1,
    LINE_PROLOGUE_END = 1 << 2,
    LINE_EPILOGUE_BEGIN = 1 << 3,
    LINE_RESETS_VIEW = 1 << 4, /* its view number is 0 even if the address has not advanced */
} line_flags;

/* Only dwarf_write_lines() uses the members after `line`. */
typedef struct {
    uint32_t offset;
    uint32_t file; /* an index in line_table.files */
    uint32_t line;
    uint32_t fragment; /* as in object_location */
    uint32_t column;
    uint32_t discriminator;
    uint8_t isa;
    line_flags flags;
} line_row;

/* The rows of one section, by increasing offset. */
typedef struct {
    object_section *section;
    VECTOR(line_row) rows;
} line_sequence;

typedef struct {
    VECTOR(lode_string) directories;
    VECTOR(line_file) files;
    VECTOR(line_sequence) sequences;
} line_table;

void line_table_free(line_table *table);
