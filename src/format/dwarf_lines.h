/* The bounds-checked reader for .debug_line, in DWARF 2 to 5. */
#pragma once

#include "base/vector.h"
#include "format/dwarf_reader.h"

/* With relocations applied. */
typedef struct {
    lode_string lines;        /* .debug_line */
    lode_string line_strings; /* .debug_line_str */
    lode_string strings;      /* .debug_str */
    bool is_big_endian;
} dwarf_line_sections;

/* The code from `start` up to `end` comes from this line. */
typedef struct {
    uint64_t start;
    uint64_t end;
    lode_string directory; /* empty for the one in which the compiler ran */
    lode_string file;
    uint32_t line;
} dwarf_line_range;

/* Returns whether to go on. */
typedef bool dwarf_line_visitor(void *context, const dwarf_line_range *range);

/* Visits the ranges in the order of the section. A table ends early where it is malformed. */
void dwarf_visit_lines(const dwarf_line_sections *sections, dwarf_line_visitor *visit,
                       void *context);

/* Whether any table has a path in .debug_str. */
bool dwarf_lines_need_strings(const dwarf_line_sections *sections);

/* ---- Table by table, step by step ---- */

typedef struct {
    lode_string name;
    uint64_t directory;
} dwarf_path;

/* Before version 5, entries count from 1, and entry 0 is empty. */
typedef VECTOR(dwarf_path) dwarf_path_list;

typedef struct {
    uint64_t address;
    uint64_t file; /* not checked against the list */
    uint64_t line;
    uint32_t view;          /* how many rows before it have the same address */
    uint32_t discriminator; /* distinguishes blocks of code from one line */
    bool is_statement;
} dwarf_line_row;

typedef enum : uint8_t {
    DWARF_STEP_SILENT,
    DWARF_STEP_FILE, /* the row's file was set */
    DWARF_STEP_ROW,
    DWARF_STEP_LAST_ROW, /* of a sequence; its address is the end of the code */
    DWARF_STEP_END,      /* of the table; `program.has_failed` if it ends inside an instruction */
} dwarf_step;

/* Start with `sections` set and the rest zero. One may read many tables in turn. */
typedef struct {
    const dwarf_line_sections *sections;
    unsigned version;
    dwarf_path_list directories;
    dwarf_path_list files;
    dwarf_line_row row;

    dwarf_reader program;
    dwarf_step last_step;
    size_t offset_size;
    uint64_t address_unit;
    int min_line_step;
    unsigned line_step_count;
    unsigned first_special;
    bool starts_as_statement;
    bool uses_strings;
    lode_string operand_counts; /* of the opcodes from 1 on */
} dwarf_line_table;

/* Where the table at this offset ends: the section's end if its length is malformed. */
size_t dwarf_table_end(const dwarf_line_sections *sections, size_t offset);

/* False if the header is malformed, or of an unknown version. */
bool dwarf_open_table(dwarf_line_table *table, size_t offset);

/* Runs on to the next step that is not silent. */
dwarf_step dwarf_next_step(dwarf_line_table *table);

/* Runs on to the next row that stands for some code, and whose file is in the list. That code ends
 * at `table->row.address`. False at the end of the table. */
bool dwarf_next_range(dwarf_line_table *table, dwarf_line_row *row);

void dwarf_free_table(dwarf_line_table *table);
