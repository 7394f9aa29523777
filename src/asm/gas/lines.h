/* The line table: from .file and .loc, or from the lines of the assembly source itself. */
#pragma once

#include "asm/gas/context.h"

void gas_add_pending_row(gas_state *gas);

/* Call this before each instruction. */
static inline void gas_add_instruction_row(gas_state *gas)
{
    if (gas->lines.has_pending_row | gas->lines.is_generated)
        gas_add_pending_row(gas);
}

void gas_add_label_row(gas_state *gas);

/* Moves the rows of `subsection` to its parent, after object_merge_subsection(). */
void gas_merge_rows(gas_state *gas, gas_section *subsection);

/* Writes .debug_line and, if the source has no .debug_info, a compilation unit for it. */
void gas_write_lines(gas_state *gas);

void gas_free_lines(gas_lines *lines);
