/* SFrame stack trace tables.
 *
 * A table has a header, one descriptor (FDE) per function, and each function's rows (FREs). Tables
 * cannot be concatenated, so the input sections are parsed, and one table is written with the
 * functions of live sections, sorted by address. It has the highest version among the inputs. */
#pragma once

#include "link/context.h"

enum {
    ELF_SHT_GNU_SFRAME = 0x6ffffff4,
    ELF_PT_GNU_SFRAME = 0x6474e554,
};

/* Assemblers before binutils 2.45 give the section the type SHT_PROGBITS. */
static inline bool is_sframe_section(const input_section *section)
{
    return section->type == ELF_SHT_GNU_SFRAME || strcmp(section->name, ".sframe") == 0;
}

/* Adds the section's functions to its object's `sframe_inputs`, and discards the section. */
void read_sframe_section(const linker *link, input_file *object, input_section *section,
                         lode_arena *arena);

void plan_sframe_table(linker *link);

/* Under -r and --emit-relocs, the table has one relocation per function. */
uint32_t count_sframe_functions(const linker *link);
void write_sframe_relocations(const linker *link, uint8_t *out);
