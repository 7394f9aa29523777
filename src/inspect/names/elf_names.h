/* The names of the constants in ELF's headers and symbols, as readelf has them. */
#pragma once

#include "inspect/elf/symbols.h"
#include "inspect/names/name_list.h"

short_name get_machine_name(uint16_t machine);
short_name get_os_abi_name(const elf_header *header);
short_name get_file_type_name(const elf_header *header, const dynamic_table *dynamic);
short_name get_section_type_name(uint16_t machine, uint32_t type);
short_name get_segment_type_name(uint16_t machine, uint32_t type);
short_name get_dynamic_tag_name(uint16_t machine, uint64_t tag);
short_name get_symbol_type_name(const elf_header *header, unsigned type);
short_name get_symbol_binding_name(const elf_header *header, unsigned binding);

/* For a symbol's type or binding, which have the same ranges of numbers without a name. */
short_name name_or_symbol_range(lode_string name, unsigned number);

/* The bits of st_other above the visibility. */
short_name get_symbol_other_name(uint16_t machine, unsigned other);

/* The "Ndx" column. */
short_name get_symbol_section_name(const symbol_table *table, uint32_t index,
                                   const elf_symbol *symbol);
