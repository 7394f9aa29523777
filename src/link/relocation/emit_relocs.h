/* The interface of -r and --emit-relocs to the other passes. */
#pragma once

#include "link/context.h"

static inline bool emits_relocation_tables(const linker *link)
{
    return link->options->is_relocatable || link->options->emits_relocations;
}

/* An object's symbols and relocations count from the start of their section. */
static inline uint64_t get_listed_address(const linker *link, output_id output, uint64_t address)
{
    return address - (link->options->is_relocatable ? link->outputs.items[output].address : 0);
}

/* emit_relocs.c: takes the place of apply_relocations() under -r. */
void update_addends(const linker *link, const input_section *section, uint8_t *out,
                    lode_report *report);

/* symtab.c */

/* The nearest earlier section stands in for one that is left out for being empty. */
output_id find_nearest_present(const linker *link, output_id id);

/* The number in .symtab of a symbol that one of the object's relocations or groups names. */
uint32_t listed_symbol_index(const linker *link, const input_file *object, uint32_t index);
