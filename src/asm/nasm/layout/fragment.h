/* What the parse pass keeps for the passes after it. */
#pragma once

#include "asm/nasm/context.h"
#include "asm/nasm/keyword.h"

static inline bool fragment_is_statement(const asm_fragment *fragment)
{
    return fragment->kind >= FRAGMENT_STATEMENT && fragment->kind <= FRAGMENT_ALIGNMENT;
}

/* Whether the fragment is an `equ`. */
static inline bool fragment_is_constant(const asm_fragment *fragment)
{
    return fragment_is_statement(fragment) &&
           get_keyword(*fragment->statement->tokens) == KEYWORD_EQU;
}

/* Adds a fragment that starts at `offset` and ends at the current position. */
void fragment_add_from(asm_state *as, asm_fragment fragment, int64_t offset);

static inline void fragment_add(asm_state *as, asm_fragment fragment)
{
    fragment_add_from(as, fragment, as->position.offset);
}

/* Copies `tokens`, if given, and records the current source location and modes. */
asm_statement *statement_keep(asm_state *as, const asm_token *tokens);

/* Makes a kept statement the current one, for parsing it again or for a message about it. */
void statement_resume(asm_state *as, const asm_statement *statement);

/* Leaves no statement current, so that a message is about the whole file. */
void statement_forget(asm_state *as);
