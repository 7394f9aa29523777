/* The directives in square brackets, which the standard macros `section`, `global` and so on
 * expand to. They act during the parse pass only. */
#pragma once

#include "asm/nasm/expression.h"

typedef struct {
    asm_token name;
    asm_parser parser; /* at the first token after the name */
    lode_string text;  /* the same, as it was written and without the closing bracket */
} asm_directive;

/* `tokens` is `line` prepared for the parser. */
void directive_run(asm_state *as, const asm_token *tokens, asm_tokens line);

/* Whether the assembler or the output format has a directive of this name. */
bool directive_exists(const asm_state *as, lode_string name);
