#include "asm/gas/symbol_table.h"

#include "asm/gas/evaluate.h"
#include "asm/gas/messages.h"
#include "asm/gas/symbols.h"

#include <elf.h>

/* ---- Values ---- */

static bool is_equated(const gas_state *gas, object_symbol_id id)
{
    const object_symbol *symbol = gas_get_symbol(gas, id);
    return symbol->section == OBJECT_EXPRESSION && !gas_get_expression(gas, symbol)->reg &&
           !gas_get_details(gas, id)->is_weak_alias;
}

/* An alias that was defined before its target inherits attributes only if it has no offset. It
 * takes them from the symbol that it names, which may be an alias too. */
static void resolve_alias(gas_state *gas, object_symbol_id id)
{
    const gas_expression *expression = gas_get_expression(gas, gas_get_symbol(gas, id));
    object_symbol_id named =
        expression->operator || expression->left.minus ? 0 : expression->left.plus;
    object_value value = {.plus = id};
    if (!gas_simplify(gas, &value) || !gas_bind_simple_value(gas, id, value) || !value.plus)
        return;
    if (value.addend)
        gas->symbols.aliases.count--;
    else if (named && gas_get_details(gas, named)->has_size)
        VECTOR_LAST(&gas->symbols.aliases)->value.plus = named;
}

void gas_resolve_aliases(gas_state *gas)
{
    for (object_symbol_id id = 1; id <= gas->symbols.details.count; id++) {
        const gas_symbol *details = gas_get_details(gas, id);
        const object_symbol *symbol = gas_get_symbol(gas, id);
        if (details->is_numeric_label && symbol->section == OBJECT_UNDEFINED)
            gas_error_at(gas, details->location, "there is no label '%.*s:' after this line",
                         STRING_ARGS(symbol->name));
        if (is_equated(gas, id))
            resolve_alias(gas, id);
    }
    VECTOR_EACH (alias, &gas->symbols.aliases) {
        object_symbol *symbol = gas_get_symbol(gas, alias->symbol);
        if (symbol->type == OBJECT_NO_TYPE)
            symbol->type = gas_get_symbol(gas, alias->value.plus)->type;
    }
}

static void resolve_size(gas_state *gas, gas_symbol_value *size)
{
    object_symbol *symbol = gas_get_symbol(gas, size->symbol);
    if (!object_evaluate(&gas->object, &gas->front_end, &size->value) &&
        object_is_constant(size->value))
        symbol->size = (uint64_t)size->value.addend;
    else if (gas->options->warns_of_bad_sizes)
        gas_warn_at(gas, size->location, "the size of '%.*s' is not a constant",
                    STRING_ARGS(symbol->name));
    else
        gas_error_at(
            gas, size->location,
            "the size of '%.*s' is not a constant or the difference of two labels in one section",
            STRING_ARGS(symbol->name));
}

void gas_resolve_values(gas_state *gas)
{
    for (object_symbol_id id = 1; id <= gas->symbols.details.count; id++) {
        const object_symbol *symbol = gas_get_symbol(gas, id);
        if (!is_equated(gas, id) || (symbol->is_temporary && symbol->binding == OBJECT_LOCAL))
            continue;
        object_value value = {.plus = id};
        const char *error = gas_expand(gas, &value);
        if (!error && !gas_bind_simple_value(gas, id, value) && symbol->binding != OBJECT_LOCAL &&
            (value.minus || value.addend))
            error = "a global symbol must be a constant or an address in this file";
        if (error)
            gas_error_at(gas, gas_get_details(gas, id)->location, "cannot define '%.*s': %s",
                         STRING_ARGS(symbol->name), error);
    }
    VECTOR_EACH (size, &gas->symbols.sizes)
        resolve_size(gas, size);
    VECTOR_EACH (alias, &gas->symbols.aliases) {
        if (!gas_get_details(gas, alias->symbol)->has_size)
            gas_get_symbol(gas, alias->symbol)->size = gas_get_symbol(gas, alias->value.plus)->size;
    }
}

/* ---- The table ---- */

/* An unreferenced weak symbol is not listed; a relocation against it lists it after all. */
static void complete_undefined(object_symbol *symbol, const gas_symbol *details)
{
    if (symbol->binding == OBJECT_LOCAL && details->is_weakly_referenced && !details->is_referenced)
        symbol->binding = OBJECT_WEAK;
    if (symbol->binding == OBJECT_WEAK)
        symbol->is_temporary = !details->is_referenced;
    else if (symbol->binding == OBJECT_GLOBAL)
        symbol->is_temporary = false;
    else if (!details->is_referenced && !symbol->type && !symbol->visibility && !details->has_size)
        symbol->is_temporary = true;
    if (symbol->binding == OBJECT_LOCAL)
        symbol->binding = OBJECT_GLOBAL;
}

static void complete_symbol(gas_state *gas, object_symbol *symbol, const gas_symbol *details)
{
    if (symbol->section == OBJECT_UNDEFINED)
        complete_undefined(symbol, details);
    else if (symbol->section == OBJECT_EXPRESSION)
        symbol->is_temporary = true;
    else if (symbol->binding != OBJECT_LOCAL)
        symbol->is_temporary = false;
    else if (symbol->section == OBJECT_ABSOLUTE && symbol->type != OBJECT_FILE)
        symbol->is_temporary |= gas->options->strips_local_constants;
    if (symbol->type != OBJECT_SECTION && object_is_in_section(symbol) &&
        object_get_section(&gas->object, symbol->section)->flags & SHF_TLS)
        symbol->type = OBJECT_TLS;
    if (symbol->type == OBJECT_IFUNC || symbol->binding == OBJECT_UNIQUE)
        gas->target.os_abi = ELFOSABI_GNU;
}

/* "@@@" means "@@" for a definition, and "@" for a reference. Either way the symbol is renamed. */
static void apply_version(gas_state *gas, const gas_version *version)
{
    object_symbol *symbol = gas_get_symbol(gas, version->symbol);
    lode_string name = version->name;
    size_t start = (size_t)((const char *)memchr(name.data, '@', name.size) - name.data);
    bool is_defined = symbol->section != OBJECT_UNDEFINED;
    bool is_renamed = string_starts_with(string_skip(name, start), STRING("@@@"));
    if (is_renamed)
        name = arena_join(&gas->arena, string_slice(name, 0, start),
                          string_skip(name, start + (is_defined ? 1 : 2)));
    if (!is_defined && string_starts_with(string_skip(name, start), STRING("@@"))) {
        gas_error_at(gas, version->location,
                     "'%.*s' is not defined, so it cannot have a default version",
                     STRING_ARGS(symbol->name));
    } else if (!is_defined || is_renamed) {
        symbol->name = name;
    } else if (symbol->section != OBJECT_EXPRESSION) {
        object_symbol copy = *symbol;
        copy.name = name;
        copy.is_temporary = false;
        object_add_symbol(&gas->object, copy);
    }
}

static void apply_version_action(gas_state *gas, const gas_version *version)
{
    object_symbol *symbol = gas_get_symbol(gas, version->symbol);
    if (symbol->section == OBJECT_UNDEFINED)
        return;
    if (version->action == VERSION_MAKES_LOCAL)
        symbol->binding = OBJECT_LOCAL;
    else if (version->action == VERSION_MAKES_HIDDEN)
        symbol->visibility = OBJECT_HIDDEN;
    else if (version->action == VERSION_REMOVES_NAME)
        symbol->is_temporary = true;
}

void gas_complete_symbols(gas_state *gas)
{
    for (object_symbol_id id = 1; id <= gas->symbols.details.count; id++)
        complete_symbol(gas, gas_get_symbol(gas, id), gas_get_details(gas, id));
    VECTOR_EACH (version, &gas->symbols.versions)
        apply_version(gas, version);
    VECTOR_EACH (version, &gas->symbols.versions)
        apply_version_action(gas, version);
    VECTOR_EACH (group, &gas->object.groups) {
        object_symbol *signature = gas_get_symbol(gas, group->signature);
        if (signature->section == OBJECT_EXPRESSION)
            gas_error_at(gas, gas_get_details(gas, group->signature)->location,
                         "the group signature '%.*s' must be a label or an undefined symbol",
                         STRING_ARGS(signature->name));
        signature->is_temporary = false;
    }
}
