/* Writes a DWARF compilation unit that has a line table and little else. */
#pragma once

#include "format/dwarf.h"
#include "object/line_table.h"

typedef struct {
    uint8_t name; /* 0 ends a list */
    uint8_t form;
} dwarf_attribute;

typedef struct {
    object_file *object;
    const line_table *table;
    uint8_t version;
    uint8_t address_size;
    uint16_t address_relocation; /* the relocation type for an address */
    uint16_t offset_relocation;  /* and for a 32-bit offset in a debug section */
    const dwarf_attribute *unit_attributes;
    const dwarf_attribute *function_attributes;
    lode_string name;
    lode_string directory;
    lode_string producer;

    /* The output is appended to these. */
    object_section *info;
    object_section *abbreviations;
    object_section *lines;
    object_section *strings; /* for DWARF_FORM_STRP */
    object_section *aranges; /* may be nullptr */
} dwarf_unit;

void dwarf_write_unit(const dwarf_unit *unit);
