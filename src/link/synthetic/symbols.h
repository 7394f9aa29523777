/* Local symbols for the code that the linker writes, for debuggers and disassemblers. */
#pragma once

#include "link/context.h"

typedef struct synthetic_symbol {
    lode_string name;
    section_id section;
    uint32_t value;
    uint32_t size; /* of a function; 0 for a mapping symbol */
} synthetic_symbol;

/* Arm's and AArch64's $a, $d, $t and $x say what the bytes from `offset` on are. */
static inline void add_mapping_symbol(linker *link, section_id section, uint32_t offset,
                                      char letter)
{
    VECTOR_PUSH(
        &link->synthetic_symbols,
        (synthetic_symbol){arena_format(&link->arena, "$%c", letter), section, .value = offset});
}
