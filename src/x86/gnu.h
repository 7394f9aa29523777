/* The encoder, with GNU as's choice among equivalent forms. */
#pragma once

#include "x86/table.h"

/* Which of two registers is in ModRM's r/m field, where an instruction has both forms. Any value
 * but the first also excludes the forms without a ModRM byte for an address. */
typedef enum : uint8_t {
    X86_DIRECTION_ANY,
    X86_DIRECTION_LOAD,     /* the source */
    X86_DIRECTION_STORE,    /* the destination */
    X86_DIRECTION_OPPOSITE, /* to that in the table */
} x86_direction;

/* Returns the form that was used, or nullptr if there is no encoding. */
[[nodiscard]] const x86_form *x86_encode_gnu(const x86_instruction *instruction,
                                             const x86_mode *mode, x86_direction direction,
                                             x86_encoding *encoding);
