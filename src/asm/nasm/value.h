/* Arithmetic on values, for the expression parser. Each result replaces the left operand. */
#pragma once

#include "asm/nasm/expression.h"

static inline void value_set_number(asm_value *value, int64_t number, uint8_t dependence)
{
    value->number = number;
    value->term_count = 0;
    value->dependence = dependence;
    value->has_number = true;
}

static inline void value_set_address(asm_value *value, asm_section *section, int64_t offset,
                                     uint8_t dependence)
{
    value_set_number(value, offset, dependence);
    value->terms[0] = (asm_term){.section = section, .factor = 1};
    value->term_count = section != nullptr;
}

static inline void value_set_term(asm_value *value, x86_register reg, uint8_t dependence)
{
    value_set_number(value, 0, dependence);
    value->terms[value->term_count++] = (asm_term){.reg = reg, .factor = 1};
    value->has_number = false;
}

static inline void value_set_unknown(asm_value *value)
{
    value_set_term(value, 0, DEPENDENCE_SECTION);
}

void value_scale(asm_value *value, int64_t factor);

/* `operation` points at the operator's token. False after an error. */
bool value_combine(asm_parser *parser, const asm_token *operation, asm_value *left,
                   asm_value *right);

/* Reports that `user` requires a plain number, and describes `value`. */
bool value_reject(asm_state *as, asm_tokens offending_token, const char *user,
                  const asm_value *value);
