/* Finding and defining symbols. */
#pragma once

#include "asm/gas/context.h"

static inline gas_symbol *gas_get_details(const gas_state *gas, object_symbol_id id)
{
    return &gas->symbols.details.items[id - 1];
}

static inline object_symbol *gas_get_symbol(const gas_state *gas, object_symbol_id id)
{
    return object_get_symbol(&gas->object, id);
}

/* Creates an undefined symbol if there is none of that name, which must outlive the state. */
object_symbol_id gas_obtain_symbol(gas_state *gas, lode_string name);
object_symbol_id gas_create_unnamed_symbol(gas_state *gas);

/* _GLOBAL_OFFSET_TABLE_, which the object must list if it uses the GOT. */
void gas_require_got(gas_state *gas);

/* The value of `.`. */
object_value gas_get_location_counter(gas_state *gas);

void gas_define_label(gas_state *gas, lode_string name);

/* Whether `id` can be defined as a label or a common symbol. Reports an error if not. */
bool gas_check_undefined(gas_state *gas, object_symbol_id id);

/* For "1:", and for "1b" and "1f". `digits` is the number's text. The second returns 0 if there is
 * no earlier label. */
void gas_define_numeric_label(gas_state *gas, lode_string digits);
object_symbol_id gas_find_numeric_label(gas_state *gas, lode_string digits, bool is_forward);

typedef enum : uint8_t {
    ASSIGN_VARIABLE, /* .set */
    ASSIGN_ONCE,     /* .equiv */
    ASSIGN_LAZY,     /* .eqv */
} gas_assignment;

/* Returns the symbol that `name` now stands for, or 0 after an error. */
object_symbol_id gas_assign_symbol(gas_state *gas, lode_string name, gas_value value,
                                   gas_assignment kind);

/* Makes `id` a constant or a label, if `value` is one. */
bool gas_bind_simple_value(gas_state *gas, object_symbol_id id, object_value value);

void gas_free_symbols(gas_symbols *symbols);
