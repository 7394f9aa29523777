/* Line records and hooks with which `lode run` monitors a program: see asm_options. */
#pragma once

#include "asm/nasm/context.h"

/* After a label has been defined. */
void instrument_label(asm_state *as, const asm_token *name);

/* Assembles the operation, with its hooks. */
void instrument_operation(asm_state *as, const asm_token *tokens);

/* Fills in asm_result.code_lines, after the emit pass. */
void instrument_list_lines(asm_state *as);
