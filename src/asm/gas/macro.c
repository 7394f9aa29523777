#include "asm/gas/macro.h"

#include "asm/gas/directives.h"
#include "asm/gas/input.h"
#include "asm/gas/messages.h"
#include "asm/gas/scanner.h"
#include "asm/gas/statement.h"

bool gas_consume_body(gas_state *gas, bool is_macro, lode_string *body)
{
    const char *start = gas->cursor = gas_find_statement_end(gas->cursor);
    size_t depth = 0;
    for (lode_string written; (written = gas_consume_statement_name(gas)).data;) {
        char buffer[GAS_WORD_CAPACITY];
        lode_string name = string_starts_with(written, STRING("."))
                               ? gas_to_lower_case(buffer, written)
                               : STRING("");
        depth += gas_is_listed(name, is_macro ? ".macro" : ".rept .rep .irp .irpc .irep .irepc");
        if (string_equal(name, is_macro ? STRING(".endm") : STRING(".endr")) && !depth--) {
            *body = (lode_string){start, (size_t)(written.data - start)};
            return true;
        }
        gas->cursor = gas_find_statement_end(gas->cursor);
    }
    gas->cursor--; /* to the last line feed */
    return gas_error(gas, gas->statement, "this has no matching '%s'",
                     is_macro ? ".endm" : ".endr");
}

/* ---- Definitions ---- */

/* parameter = name [":req" | ":vararg"] ["=" default] */
static bool consume_parameter(gas_state *gas, lode_string *text, gas_parameters *parameters)
{
    gas_parameter parameter = {.name = gas_consume_parameter_name(text)};
    if (!parameter.name.size)
        return gas_error(gas, gas->statement, "expected the name of a parameter, found '%.*s'",
                         STRING_ARGS(*text));
    if (gas_find_parameter(parameters, parameter.name))
        return gas_error(gas, gas->statement, "the parameter '%.*s' is declared twice",
                         STRING_ARGS(parameter.name));
    if (parameters->count && VECTOR_LAST(parameters)->is_variadic)
        return gas_error(gas, gas->statement, "a ':vararg' parameter must be the last one");
    if (string_starts_with(*text, STRING(":"))) {
        *text = string_skip(*text, 1);
        lode_string qualifier = gas_consume_parameter_name(text);
        parameter.is_required = string_equal(qualifier, STRING("req"));
        parameter.is_variadic = string_equal(qualifier, STRING("vararg"));
        if (!parameter.is_required && !parameter.is_variadic)
            return gas_error(gas, gas->statement,
                             "expected 'req' or 'vararg' after ':', found '%.*s'",
                             STRING_ARGS(qualifier));
    }
    if (string_starts_with(*text, STRING("="))) {
        *text = string_skip(*text, 1);
        if (!gas_consume_argument(gas, text, &parameter.value))
            return false;
    }
    VECTOR_PUSH(parameters, parameter);
    return true;
}

static bool parse_header(gas_state *gas, gas_macro *macro)
{
    if (!gas_parse_name(gas, &macro->name))
        return false;
    gas_consume(gas, ',');
    lode_string text = gas_consume_arguments(gas);
    gas_parameters parameters = {};
    bool is_valid = true;
    for (; is_valid && text.size; gas_consume_separator(&text))
        is_valid = consume_parameter(gas, &text, &parameters);
    macro->parameters =
        arena_copy(&gas->arena, parameters.items, parameters.count * sizeof(gas_parameter));
    macro->parameter_count = parameters.count;
    VECTOR_FREE(&parameters);
    return is_valid;
}

/* macro = ".macro" name {[","] parameter} body ".endm" */
bool gas_run_macro(gas_state *gas, int)
{
    gas_macro *macro = ARENA_NEW(&gas->arena, gas_macro);
    bool is_valid = parse_header(gas, macro);
    if (!gas_consume_body(gas, true, &macro->body) || !is_valid)
        return false;
    macro->location = gas_locate(gas, macro->body.data);
    gas_keyword *keyword = gas_look_up_keyword(gas, macro->name);
    if (keyword->macro) {
        gas_error(gas, gas->statement, "the macro '%.*s' is already defined",
                  STRING_ARGS(macro->name));
        gas_note_at(gas, keyword->macro->location, "the first definition is here");
        return false;
    }
    if (keyword->directive)
        gas_warn(gas, gas->statement, "a macro cannot replace the directive '%.*s'",
                 STRING_ARGS(macro->name));
    else
        keyword->macro = macro;
    return true;
}

bool gas_run_purgem(gas_state *gas, int)
{
    do {
        lode_string name;
        if (!gas_parse_name(gas, &name))
            return false;
        gas_keyword *keyword = gas_look_up_keyword(gas, name);
        if (!keyword->macro)
            gas_warn(gas, gas->statement, "there is no macro '%.*s'", STRING_ARGS(name));
        keyword->macro = nullptr;
    } while (gas_consume(gas, ','));
    return true;
}

/* ---- Calls ---- */

bool gas_run_exitm(gas_state *gas, int)
{
    gas->input.is_leaving_macro = gas->input.macro_depth > 0;
    return gas->input.is_leaving_macro ||
           gas_error(gas, gas->statement, "'.exitm' is outside any macro");
}

/* Removes "name=" from `text`, and returns the name. Empty for a positional argument. */
static lode_string consume_argument_name(lode_string *text)
{
    lode_string rest = *text;
    lode_string name = gas_consume_parameter_name(&rest);
    if (!name.size || !string_starts_with(rest, STRING("=")) ||
        string_starts_with(rest, STRING("==")))
        return STRING("");
    *text = string_skip(rest, 1);
    return name;
}

/* An empty argument leaves the default. */
static bool bind_arguments(gas_state *gas, const gas_macro *macro, gas_parameters *parameters)
{
    size_t next = 0;
    for (lode_string text = gas_consume_arguments(gas); text.size; gas_consume_separator(&text)) {
        lode_string name = consume_argument_name(&text);
        gas_parameter *parameter = name.size ? gas_find_parameter(parameters, name) : nullptr;
        if (name.size && !parameter)
            return gas_error(gas, gas->statement, "the macro '%.*s' has no parameter '%.*s'",
                             STRING_ARGS(macro->name), STRING_ARGS(name));
        if (!parameter && next == parameters->count)
            return gas_error(
                gas, gas->statement, "the macro '%.*s' takes %zu argument%s; '%.*s' is too many",
                STRING_ARGS(macro->name), next, next == 1 ? "" : "s", STRING_ARGS(text));
        parameter = parameter ? parameter : &parameters->items[next++];
        lode_string value = text;
        if (parameter->is_variadic && !name.size)
            text.size = 0;
        else if (!gas_consume_argument(gas, &text, &value))
            return false;
        if (value.size)
            *parameter = (gas_parameter){parameter->name, .value = value};
    }
    VECTOR_EACH (parameter, parameters) {
        if (parameter->is_required)
            return gas_error(gas, gas->statement, "the macro '%.*s' requires a value for '%.*s'",
                             STRING_ARGS(macro->name), STRING_ARGS(parameter->name));
    }
    return true;
}

static void run_body(gas_state *gas, gas_buffer description, lode_string text)
{
    gas_input *input = &gas->input;
    size_t conditional_count = input->conditionals.count;
    input->macro_depth++;
    gas_run_expansion(gas, description, text);
    input->macro_depth--;
    if (input->conditionals.count > conditional_count) {
        if (!input->is_leaving_macro && !input->has_ended)
            gas_error_at(gas, VECTOR_LAST(&input->conditionals)->location,
                         "this has no '.endif' before the end of the macro");
        input->conditionals.count = conditional_count;
        input->is_skipping = false;
    }
    input->is_leaving_macro = false;
}

bool gas_call_macro(gas_state *gas, gas_macro *macro)
{
    gas_substitution substitution = {.call_number = gas->macro_call_count++,
                                     .iteration = macro->call_count++};
    for (size_t index = 0; index < macro->parameter_count; index++)
        VECTOR_PUSH(&substitution.parameters, macro->parameters[index]);
    bool is_valid = bind_arguments(gas, macro, &substitution.parameters);
    if (is_valid) {
        gas->scratch.count = 0;
        gas_substitute(gas, &gas->scratch, macro->body, &substitution);
        run_body(gas,
                 (gas_buffer){.name = macro->name, .definition = macro->location, .is_macro = true},
                 buffer_string(&gas->scratch));
    } else {
        gas_note_at(gas, macro->location, "the macro is defined here");
    }
    VECTOR_FREE(&substitution.parameters);
    return is_valid;
}
