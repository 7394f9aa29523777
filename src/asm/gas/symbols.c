#include "asm/gas/symbols.h"

#include "asm/gas/evaluate.h"
#include "asm/gas/input.h"
#include "asm/gas/lines.h"
#include "asm/gas/messages.h"

/* Others can add symbols to the object, and those have no details yet. */
static object_symbol_id add_symbol(gas_state *gas, object_symbol symbol)
{
    object_symbol_id id = object_add_symbol(&gas->object, symbol);
    while (gas->symbols.details.count < id)
        VECTOR_PUSH(&gas->symbols.details, (gas_symbol){});
    if (gas->input.buffer)
        gas_get_details(gas, id)->location = gas_locate_statement(gas);
    return id;
}

static bool is_temporary_name(lode_string name)
{
    return name.size >= 2 &&
           ((name.data[0] == '.' && (name.data[1] == 'L' || name.data[1] == '.')) ||
            string_starts_with(name, STRING("_.L_")));
}

object_symbol_id gas_obtain_symbol(gas_state *gas, lode_string name)
{
    map_entry *entry = map_insert(&gas->symbols.ids, name);
    if (entry->id)
        return entry->id;
    bool is_temporary = is_temporary_name(name) && !gas->options->keeps_temporary_symbols;
    entry->id = add_symbol(gas, (object_symbol){name, .is_temporary = is_temporary});
    if (string_equal(name, STRING("_GLOBAL_OFFSET_TABLE_")))
        gas->symbols.got = entry->id;
    else if (string_equal(name, STRING(".gasversion.")))
        *gas_get_symbol(gas, entry->id) = (object_symbol){
            name, GAS_COMPATIBLE_VERSION_NUMBER, .section = OBJECT_ABSOLUTE, .is_temporary = true};
    return entry->id;
}

object_symbol_id gas_create_unnamed_symbol(gas_state *gas)
{
    return add_symbol(gas, (object_symbol){STRING("."), .is_temporary = true});
}

void gas_require_got(gas_state *gas)
{
    if (!gas->symbols.got)
        gas_obtain_symbol(gas, STRING("_GLOBAL_OFFSET_TABLE_"));
    gas_get_details(gas, gas->symbols.got)->is_referenced = true;
}

/* ---- Labels ---- */

static void define_at_location_counter(gas_state *gas, object_symbol_id id)
{
    object_location location = object_get_end(gas->section->output);
    if (gas->section->is_absolute)
        location = (object_location){location.offset, .section = OBJECT_ABSOLUTE};
    object_define_label(gas_get_symbol(gas, id), location);
}

object_value gas_get_location_counter(gas_state *gas)
{
    if (gas->section->is_absolute)
        return (object_value){.addend = (int64_t)object_get_end(gas->section->output).offset};
    object_symbol_id id = gas_create_unnamed_symbol(gas);
    define_at_location_counter(gas, id);
    return (object_value){.plus = id};
}

bool gas_check_undefined(gas_state *gas, object_symbol_id id)
{
    const object_symbol *symbol = gas_get_symbol(gas, id);
    if (symbol->section == OBJECT_UNDEFINED)
        return true;
    gas_error(gas, gas->statement, "'%.*s' is already defined", STRING_ARGS(symbol->name));
    if (gas->input.macro_depth)
        gas_note(gas, "in a macro, use a numeric label, or '\\@' in the name");
    gas_note_at(gas, gas_get_details(gas, id)->location, "the first definition is here");
    return false;
}

/* Earlier uses keep the old symbol, and so its value. The new one takes over the attributes. */
static object_symbol_id replace_variable(gas_state *gas, object_symbol_id old_id)
{
    object_symbol *old = gas_get_symbol(gas, old_id);
    object_symbol copy = *old;
    object_define_label(&copy, (object_location){});
    /* Constants are substituted when they are parsed, so only a forward reference needs them. */
    if (old->section == OBJECT_ABSOLUTE && !gas_get_details(gas, old_id)->is_referenced) {
        *old = copy;
        return old_id;
    }
    old->is_temporary = true;
    old->binding = OBJECT_LOCAL;
    object_symbol_id id = add_symbol(gas, copy);
    map_insert(&gas->symbols.ids, copy.name)->id = id;
    return id;
}

/* Returns the symbol to define under `name`, or 0 after an error. */
static object_symbol_id prepare_definition(gas_state *gas, lode_string name, bool can_replace)
{
    object_symbol_id id = gas_obtain_symbol(gas, name);
    if (gas_get_symbol(gas, id)->section != OBJECT_UNDEFINED) {
        if (!can_replace || !gas_get_details(gas, id)->is_variable)
            return gas_check_undefined(gas, id);
        id = replace_variable(gas, id);
    }
    gas_symbol *details = gas_get_details(gas, id);
    details->location = gas->input.buffer ? gas_locate_statement(gas) : 0;
    details->is_variable = false;
    return id;
}

static bool is_label_at_location_counter(gas_state *gas, lode_string name)
{
    object_location end = object_get_end(gas->section->output);
    object_symbol_id id = map_get(&gas->symbols.ids, name);
    object_location old =
        id ? object_get_label_location(gas_get_symbol(gas, id)) : (object_location){};
    return old.section == end.section && old.fragment == end.fragment && old.offset == end.offset;
}

void gas_define_label(gas_state *gas, lode_string name)
{
    object_symbol_id id = gas_obtain_symbol(gas, name);
    if (LIKELY(gas_get_symbol(gas, id)->section == OBJECT_UNDEFINED))
        gas_get_details(gas, id)->location = gas_locate_statement(gas);
    else if (is_label_at_location_counter(gas, name) || !(id = prepare_definition(gas, name, true)))
        return;
    define_at_location_counter(gas, id);
    if (UNLIKELY(gas->lines.marks_labels))
        gas_add_label_row(gas);
}

static gas_numeric_label *obtain_numeric_label(gas_state *gas, lode_string digits)
{
    while (digits.size > 1 && digits.data[0] == '0')
        digits = string_skip(digits, 1);
    map_entry *entry = map_insert(&gas->symbols.numeric_label_numbers, digits);
    if (!entry->id) {
        VECTOR_PUSH(&gas->symbols.numeric_labels, (gas_numeric_label){});
        entry->id = (uint32_t)gas->symbols.numeric_labels.count;
    }
    return &gas->symbols.numeric_labels.items[entry->id - 1];
}

object_symbol_id gas_find_numeric_label(gas_state *gas, lode_string digits, bool is_forward)
{
    gas_numeric_label *label = obtain_numeric_label(gas, digits);
    if (is_forward && !label->next) {
        label->next = add_symbol(gas, (object_symbol){digits, .is_temporary = true});
        gas_get_details(gas, label->next)->is_numeric_label = true;
        gas_get_details(gas, label->next)->location = gas_locate(gas, digits.data);
    }
    return is_forward ? label->next : label->previous;
}

void gas_define_numeric_label(gas_state *gas, lode_string digits)
{
    object_symbol_id id = gas_find_numeric_label(gas, digits, true);
    *obtain_numeric_label(gas, digits) = (gas_numeric_label){.previous = id};
    define_at_location_counter(gas, id);
}

/* ---- Assignments ---- */

bool gas_bind_simple_value(gas_state *gas, object_symbol_id id, object_value value)
{
    object_location location = {.section = OBJECT_ABSOLUTE};
    if (value.minus || (value.plus && !object_is_in_section(gas_get_symbol(gas, value.plus))))
        return false;
    if (value.plus) {
        location = object_get_label_location(gas_get_symbol(gas, value.plus));
        VECTOR_PUSH(&gas->symbols.aliases, (gas_symbol_value){id, .value = value});
    }
    location.offset += (uint64_t)value.addend;
    object_define_label(gas_get_symbol(gas, id), location);
    return true;
}

object_symbol_id gas_assign_symbol(gas_state *gas, lode_string name, gas_value value,
                                   gas_assignment kind)
{
    /* This keeps "x = x + 1" from building a chain of expressions. */
    if (value.terms.plus && string_equal(gas_get_symbol(gas, value.terms.plus)->name, name))
        gas_simplify(gas, &value.terms);
    object_symbol_id id = prepare_definition(gas, name, kind == ASSIGN_VARIABLE);
    if (!id)
        return 0;
    gas_get_details(gas, id)->is_variable = kind == ASSIGN_VARIABLE;
    if (value.reg)
        gas_bind_expression(gas, id, (gas_expression){.reg = value.reg});
    else if (!gas_bind_simple_value(gas, id, value.terms))
        gas_bind_expression(gas, id, (gas_expression){.left = value.terms});
    return id;
}

void gas_free_symbols(gas_symbols *symbols)
{
    map_free(&symbols->ids);
    map_free(&symbols->numeric_label_numbers);
    VECTOR_FREE(&symbols->details);
    VECTOR_FREE(&symbols->expressions);
    VECTOR_FREE(&symbols->numeric_labels);
    VECTOR_FREE(&symbols->sizes);
    VECTOR_FREE(&symbols->aliases);
    VECTOR_FREE(&symbols->versions);
}
