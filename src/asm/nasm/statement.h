/* Statements: a label, an operation, or both. */
#pragma once

#include "asm/nasm/context.h"

/* Assembles a line from the preprocessor, and keeps it if a later pass must see it again. */
void statement_read(asm_state *as, asm_tokens line);

/* The same for tokens that the source does not have, up to an end token. They get no hooks. */
void statement_add(asm_state *as, const asm_token *tokens);

/* Assembles a kept statement at the current position. */
void statement_repeat(asm_state *as, const asm_statement *statement);
