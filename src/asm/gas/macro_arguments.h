/* Splitting the arguments of a macro or of .irp, and substituting them into a body. */
#pragma once

#include "asm/gas/context.h"

typedef struct {
    lode_string name;
    lode_string value; /* in a definition, the default */
    bool is_required;
    bool is_variadic;
} gas_parameter;

typedef VECTOR(gas_parameter) gas_parameters;

/* Copies `text` to `out` without the spaces that cannot separate two arguments, and with one space
 * for each remaining run. The result has a line feed after it. */
lode_string gas_normalize_spaces(lode_buffer *out, lode_string text);

/* Consumes the rest of the statement, and returns it normalized, in the arena. */
lode_string gas_consume_arguments(gas_state *gas);

/* Removes one argument from the start of `text`, which is normalized. */
[[nodiscard]] bool gas_consume_argument(gas_state *gas, lode_string *text, lode_string *argument);

/* Removes a space or a comma. */
void gas_consume_separator(lode_string *text);

/* Removes a name, which may be empty. */
lode_string gas_consume_parameter_name(lode_string *text);

gas_parameter *gas_find_parameter(const gas_parameters *parameters, lode_string name);

typedef struct {
    gas_parameters parameters; /* LOCAL adds to them */
    uint32_t call_number;      /* for \@ */
    uint64_t iteration;        /* for \+ */
    bool is_counter_only;      /* for .rept: only \+ is replaced */
} gas_substitution;

/* `body` is followed by a line feed somewhere in its buffer. */
void gas_substitute(gas_state *gas, lode_buffer *out, lode_string body,
                    gas_substitution *substitution);
