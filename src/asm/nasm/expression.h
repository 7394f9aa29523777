/* Expressions, evaluated as they are parsed.
 *
 * A value is a number plus multiples of things that have no number yet: registers, the starts of
 * sections, and symbols that the first pass has not met. So "[table + 4*rcx]" is one value, and
 * "end - start" is a plain number because the sections cancel. */
#pragma once

#include "asm/nasm/layout/section.h"

constexpr int MAX_TERMS = 6;

/* With neither a section nor a register, it stands for all that is unknown. */
typedef struct {
    asm_section *section;
    x86_register reg;
    int64_t factor;
} asm_term;

typedef struct {
    int64_t number;
    uint8_t term_count;
    asm_layout_dependence dependence;
    bool has_number; /* unlike "eax"; this decides between some encodings of addresses */
    asm_section *wrt;
    asm_term terms[MAX_TERMS];
} asm_value;

/* Reads tokens that have no spaces among them, and end with the end token. */
typedef struct {
    asm_state *as;
    const asm_token *next;
    bool is_critical; /* an undefined symbol is an error even in the first pass */
    x86_address_hint hint;
    x86_register hint_register;
    uint32_t depth;
} asm_parser;

static inline bool parser_consume(asm_parser *parser, unsigned code)
{
    bool matches = (*parser->next)->code == code;
    parser->next += matches;
    return matches;
}

static inline bool parser_is_done(const asm_parser *parser)
{
    return (*parser->next)->kind == TOKEN_END;
}

/* The tokens from `start` up to the parser's position, for a message. */
static inline asm_tokens parser_since(const asm_parser *parser, const asm_token *start)
{
    return (asm_tokens){start, parser->next};
}

/* False after an error. */
bool expression_evaluate(asm_parser *parser, asm_value *value);

/* For a value that controls the parse pass, as in %if. If it depends on the layout, later passes
 * evaluate it again. `user` names the directive in messages. */
bool expression_observe(asm_parser *parser, asm_value *value);
bool expression_observe_number(asm_parser *parser, const char *user, int64_t *number);

/* For text whose value is needed only when the passes are over, such as a symbol's size. */
bool expression_evaluate_text(asm_state *as, lode_string text, const char *user, int64_t *number);

bool value_is_number(const asm_value *value);
bool value_is_unknown(const asm_value *value);

/* False if no object file could express the value. Its registers are not looked at. */
bool value_to_address(const asm_state *as, const asm_value *value, asm_address *address);

/* The first register with a factor, or 0. */
x86_register value_register(const asm_value *value);
