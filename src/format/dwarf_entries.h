/* A unit is a tree of entries. An entry is the number of an abbreviation, which lists attributes
 * and their forms, and then a value for each. From version 5 on, a value may be an index into a
 * table of addresses, strings or ranges, whose offset is in the unit's first entry. */
#pragma once

#include "format/dwarf_info.h"

enum {
    DWARF_MAX_REFERENCES = 8 /* from an inlined copy to its origin, and on to a declaration */
};

/* The form is 0 if the entry has no such attribute. A string's number is its offset. */
typedef struct {
    uint64_t form;
    uint64_t number;
} dwarf_value;

typedef struct {
    uint64_t tag;
    uint64_t offset;  /* in the section; only dwarf_follow_origin() sets it */
    uint64_t sibling; /* the offset of the next one in the unit, or 0 */
    bool has_children;
    bool is_declaration;
    bool is_external;
    bool is_enum_class;
    dwarf_value name;
    dwarf_value symbol_name;
    dwarf_value origin;
    dwarf_value start;
    dwarf_value end;
    dwarf_value ranges;
    dwarf_value directory;
    dwarf_value file;
    dwarf_value line;
    lode_string location; /* an expression */
} dwarf_entry;

dwarf_reader dwarf_make_reader(const dwarf_info *info, lode_string section, uint64_t offset);

uint64_t dwarf_get_table_item(const dwarf_info *info, lode_string table, uint64_t base,
                              uint64_t index, size_t size);

uint64_t dwarf_get_indexed_address(const dwarf_info *info, const dwarf_unit *unit, uint64_t index);

bool dwarf_is_address_index(uint64_t form);

uint64_t dwarf_get_address(const dwarf_info *info, const dwarf_unit *unit, dwarf_value value);

lode_string dwarf_get_text(const dwarf_info *info, const dwarf_unit *unit, dwarf_value value);

/* The tag is 0 at the end of a list of children, and if the reader has failed. */
dwarf_entry dwarf_read_entry(const dwarf_info *info, dwarf_unit *unit, dwarf_reader *reader);

dwarf_reader dwarf_open_entries(const dwarf_info *info, const dwarf_unit *unit, uint64_t offset);

/* Replaces the entry by the one that it refers to, and returns that one's unit, or NULL. */
dwarf_unit *dwarf_follow_origin(dwarf_info *info, dwarf_unit *unit, dwarf_entry *entry);

/* The two steps of dwarf_read_entry(), for a caller that needs only some entries. The abbreviation
 * is NULL where that returns the tag 0, and is valid until the next one is read. */
const dwarf_abbreviation *dwarf_read_code(dwarf_unit *unit, dwarf_reader *reader);
dwarf_entry dwarf_read_fields(const dwarf_info *info, dwarf_unit *unit, dwarf_reader *reader,
                              const dwarf_abbreviation *shape);
void dwarf_skip_fields(const dwarf_info *info, dwarf_unit *unit, dwarf_reader *reader,
                       const dwarf_abbreviation *shape);

/* Afterwards, several threads may read the unit's entries, other than the first. */
void dwarf_read_all_abbreviations(dwarf_unit *unit);
