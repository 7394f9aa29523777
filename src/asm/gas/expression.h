/* The expression parser. */
#pragma once

#include "asm/gas/context.h"

typedef enum : uint8_t {
    PRECEDENCE_NONE,
    PRECEDENCE_LOGICAL_OR,
    PRECEDENCE_LOGICAL_AND,
    PRECEDENCE_COMPARISON,
    PRECEDENCE_SUM,
    PRECEDENCE_BITWISE,
    PRECEDENCE_PRODUCT,
} gas_precedence;

/* Parses the operators that bind more tightly than `limit`. The result can be a register, or a
 * scaled one, if gas_state.accepts_registers is set. */
[[nodiscard]] bool gas_parse_operand_expression(gas_state *gas, gas_precedence limit,
                                                gas_value *value);

/* The same, where `value` is the first operand, which has been parsed already. */
[[nodiscard]] bool gas_parse_operators(gas_state *gas, gas_precedence limit, gas_value *value);

/* These accept neither registers nor, unless gas_state.accepts_specifier is set, specifiers. */
[[nodiscard]] bool gas_parse_expression(gas_state *gas, object_value *value);
[[nodiscard]] bool gas_parse_constant(gas_state *gas, int64_t *number);
[[nodiscard]] bool gas_parse_bounded(gas_state *gas, const char *name, int64_t min, int64_t max,
                                     int64_t *number);

/* An expression or a register. */
[[nodiscard]] bool gas_parse_value(gas_state *gas, gas_value *value);

/* Reports an error at `text` unless `value` can be computed now. */
[[nodiscard]] bool gas_require_constant(gas_state *gas, const char *text, object_value *value);
