/* Macros, and the bodies that they share with repetitions. */
#pragma once

#include "asm/gas/macro_arguments.h"

struct gas_macro {
    lode_string name;
    lode_string body;
    gas_location location; /* of the body */
    gas_parameter *parameters;
    size_t parameter_count;
    uint32_t call_count;
};

/* Consumes the statements up to the matching .endm, or .endr, and that directive. */
[[nodiscard]] bool gas_consume_body(gas_state *gas, bool is_macro, lode_string *body);

/* Parses the arguments, and assembles the expansion. */
bool gas_call_macro(gas_state *gas, gas_macro *macro);
