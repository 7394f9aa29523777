/* Arithmetic on values that may refer to symbols. What cannot be computed yet becomes an unnamed
 * OBJECT_EXPRESSION symbol, which is evaluated when the addresses are known. */
#pragma once

#include "asm/gas/context.h"

/* Replaces `left` by the result. Returns an error message, or nullptr. */
const char *gas_apply_operator(gas_state *gas, gas_operator operator, object_value * left,
                               object_value right);

/* Makes `symbol` stand for `expression`. */
void gas_bind_expression(gas_state *gas, object_symbol_id symbol, gas_expression expression);

static inline gas_expression *gas_get_expression(const gas_state *gas, const object_symbol *symbol)
{
    return &gas->symbols.expressions.items[symbol->value];
}

/* Substitutes all expressions in `value`, and subtracts labels that no fragment separates. False,
 * with `value` unchanged, if that is not possible yet. */
bool gas_simplify(gas_state *gas, object_value *value);

/* The same with the current addresses: object_front_end.expand. */
const char *gas_expand(void *context, object_value *value);
