/* Splits text into statements, and passes each to the code for its kind. */
#pragma once

#include "asm/gas/context.h"

/* Assembles from the cursor up to `end`, in the current buffer. */
void gas_run_statements(gas_state *gas, const char *end);

/* The meaning of `name`, in any letter case. The pointer is valid until the next call. */
gas_keyword *gas_look_up_keyword(gas_state *gas, lode_string name);

/* Moves the cursor to the first word of the next statement that is not a label, and returns that
 * word. Its `data` is nullptr at the end of the buffer. */
lode_string gas_consume_statement_name(gas_state *gas);

/* Reports that `name` is not a known instruction or directive. Returns false. */
bool gas_reject_keyword(gas_state *gas, lode_string name);
