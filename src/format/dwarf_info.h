/* The bounds-checked reader for .debug_info, in DWARF 2 to 5. It finds which addresses belong to
 * which compilation unit, and to which function. A unit ends early where it is malformed. */
#pragma once

#include "base/vector.h"
#include "format/dwarf_reader.h"

/* The shape of a kind of entry. */
typedef struct {
    uint64_t code;
    uint64_t tag;
    lode_string fields;
    uint32_t values_size; /* of an entry, or UINT32_MAX if that varies */
    bool has_children;
    bool refers_to_other_unit; /* by its abstract origin or specification */
} dwarf_abbreviation;

typedef struct {
    size_t offset;
    size_t entries_offset;
    size_t end;
    unsigned version;
    size_t offset_size;
    size_t address_size;
    VECTOR(dwarf_abbreviation) abbreviations; /* those read so far */
    dwarf_reader more_abbreviations;
    uint64_t type_signature;
    uint64_t type_offset; /* 0 unless it is a type unit */

    lode_string directory; /* in which the compiler ran */
    bool has_lines;
    bool has_mangled_names;
    uint64_t lines_offset;
    uint64_t base_address;
    uint64_t string_offsets_base;
    uint64_t addresses_base;
    uint64_t range_lists_base;
} dwarf_unit;

/* The addresses from `start` up to `end` belong to the unit or function with this index. */
typedef struct {
    uint64_t start;
    uint64_t end;
    uint32_t owner;
} dwarf_range;

typedef VECTOR(dwarf_range) dwarf_ranges;

/* A function, or one inlined instance of it. */
typedef struct {
    lode_string name; /* empty if it has none */
    bool is_symbol_name;
    uint64_t start;
} dwarf_function;

typedef VECTOR(dwarf_function) dwarf_functions;

/* Start with the sections set, relocations applied, and the rest zero. */
typedef struct {
    lode_string entries;        /* .debug_info */
    lode_string abbreviations;  /* .debug_abbrev */
    lode_string strings;        /* .debug_str */
    lode_string line_strings;   /* .debug_line_str */
    lode_string string_offsets; /* .debug_str_offsets */
    lode_string addresses;      /* .debug_addr */
    lode_string ranges;         /* .debug_ranges */
    lode_string range_lists;    /* .debug_rnglists */
    bool is_big_endian;

    bool includes_type_units;
    bool is_types_section; /* `entries` is DWARF 4's .debug_types */

    VECTOR(dwarf_unit) units;
} dwarf_info;

/* Reads only each unit's first entry. False if any is malformed. */
bool dwarf_read_units(dwarf_info *info, dwarf_ranges *ranges);

/* Its two steps. Different units may be opened in parallel. */
bool dwarf_read_unit_headers(dwarf_info *info);
bool dwarf_open_unit(const dwarf_info *info, dwarf_unit *unit, dwarf_ranges *ranges);

/* An inlined function comes after the one that it is in. */
bool dwarf_read_functions(dwarf_info *info, dwarf_unit *unit, dwarf_functions *functions,
                          dwarf_ranges *ranges);

/* Where the source has the function or variable that starts at an address. */
typedef struct {
    uint64_t address;
    lode_string name;
    uint32_t unit; /* whose line table has the file */
    uint32_t file;
    uint32_t line;
} dwarf_declaration;

typedef VECTOR(dwarf_declaration) dwarf_declarations;

bool dwarf_read_declarations(dwarf_info *info, dwarf_unit *unit, dwarf_declarations *declarations);

void dwarf_free_info(dwarf_info *info);
