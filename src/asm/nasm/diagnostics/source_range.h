/* Where a message points: the line and column of its offending token, and the macro calls that led
 * there.
 *
 * Tokens do not carry their position, so it is found by reading the source line again. */
#pragma once

#include "asm/nasm/context.h"

typedef struct {
    asm_tokens offending_token;
    const asm_location *innermost; /* the line that was being assembled */
    const asm_location *origin;    /* that line, or one of its callers */
    lode_location location;
    bool is_exact; /* the range is that of the offending token, and not the whole line */
} asm_source_range;

/* Blames the innermost line where the offending token is written. One that macros put together is
 * written nowhere, and then the line that called the first of them. Without a line, it blames the
 * file. */
asm_source_range source_range_find(asm_state *as, const asm_location *innermost,
                                   asm_tokens offending_token);

/* Adds notes for the enclosing macro calls and included files. */
void add_macro_backtrace(asm_state *as, const asm_source_range *range, lode_report *backtrace);
