/* The names that the parser recognizes. An atom is looked up once, on first use. */
#pragma once

#include "asm/nasm/intern.h"
#include "x86/x86.h"

/* The comments give the contents of the atom's `detail`. */
typedef enum : uint8_t {
    KEYWORD_NOT_YET_KNOWN,
    KEYWORD_NONE,
    KEYWORD_DUP, /* a name like any other, except after a count in data */

    /* These are names too where a statement does not start. */
    KEYWORD_INSTRUCTION, /* x86_mnemonic */
    KEYWORD_DATA,        /* bytes in an item */
    KEYWORD_RESERVE,     /* bytes in an item */
    KEYWORD_INCBIN,
    KEYWORD_PADDING,
    KEYWORD_EQU,

    KEYWORD_REGISTER, /* x86_register */
    KEYWORD_PREFIX,   /* x86_prefix */
    KEYWORD_TIMES,
    KEYWORD_SIZE,     /* bytes */
    KEYWORD_MODIFIER, /* x86_operand_flag */
    KEYWORD_SEG,
    KEYWORD_WRT,
    KEYWORD_SPECIAL_FLOAT,    /* float_special */
    KEYWORD_FLOAT_FUNCTION,   /* float_format, and UPPER_HALF */
    KEYWORD_UNICODE_FUNCTION, /* bytes in a unit, and MOST_SIGNIFICANT_FIRST */
    KEYWORD_LOG_FUNCTION,     /* logarithm_kind */
    KEYWORD_MASM_PTR,
    KEYWORD_MASM_FLAT,
} asm_keyword;

enum {
    UPPER_HALF = 0x100,
    MOST_SIGNIFICANT_FIRST = 0x100,
};

typedef enum {
    LOGARITHM_EXACT,
    LOGARITHM_WARNING,
    LOGARITHM_FLOOR,
    LOGARITHM_CEILING,
} logarithm_kind;

void keyword_resolve(asm_atom *name);

/* KEYWORD_NONE for a token that is not a name. */
static inline asm_keyword get_keyword(asm_token token)
{
    if (token->kind != TOKEN_NAME)
        return KEYWORD_NONE;
    if (UNLIKELY(token->meaning == KEYWORD_NOT_YET_KNOWN))
        keyword_resolve(token);
    return token->meaning;
}

static inline bool keyword_is_operation(asm_keyword keyword)
{
    return keyword >= KEYWORD_INSTRUCTION && keyword <= KEYWORD_EQU;
}

static inline bool keyword_can_be_symbol(asm_keyword keyword)
{
    return keyword <= KEYWORD_EQU;
}

/* NASM 2.16.03 has no r16 to r31, so a source may use those names for symbols. If `name` is one,
 * it stops being a register, and the result is true. */
bool keyword_release_extended_register(asm_token name);

/* These names are not keywords: they remain valid as symbols. */
x86_unsupported_kind keyword_find_unsupported(asm_token name);

/* The instruction, or the like of `db`, that a misspelt one resembles. Empty if there is none. */
lode_string keyword_suggest_operation(lode_string misspelt);

constexpr int KEYWORD_CAPACITY = 32;

/* Empty if the text is too long to be a keyword. */
lode_string keyword_lower_case(char buffer[KEYWORD_CAPACITY], lode_string text);
