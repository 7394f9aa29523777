/* .rept, .irp and .irpc. */
#include "asm/gas/directives.h"
#include "asm/gas/expression.h"
#include "asm/gas/input.h"
#include "asm/gas/macro.h"
#include "asm/gas/messages.h"
#include "asm/gas/scanner.h"
#include "asm/gas/statement.h"

constexpr uint64_t MAX_REPETITION_COUNT = 100'000'000;

/* After an error, further iterations would only repeat it. */
static bool can_continue(const gas_state *gas, size_t error_count)
{
    return !gas->input.has_ended && !gas->input.is_leaving_macro && gas->error_count == error_count;
}

static void run_iteration(gas_state *gas, lode_string body, gas_substitution *substitution)
{
    gas->scratch.count = 0;
    gas_substitute(gas, &gas->scratch, body, substitution);
    gas_run_expansion(gas, (gas_buffer){.definition = gas_locate(gas, body.data)},
                      buffer_string(&gas->scratch));
    substitution->iteration++;
}

/* A body without substitutions needs no copy. */
static void run_in_place(gas_state *gas, lode_string body)
{
    const char *cursor = gas->cursor;
    const char *statement = gas->statement;
    gas->cursor = body.data;
    gas_run_statements(gas, body.data + body.size);
    gas->cursor = cursor;
    gas->statement = statement;
}

/* rept = ".rept" count body ".endr" */
bool gas_run_rept(gas_state *gas, int)
{
    int64_t count = 0;
    lode_string body;
    bool is_valid = gas_parse_bounded(gas, "count", 0, MAX_REPETITION_COUNT, &count) &&
                    (gas_is_at_end(gas) || gas_expected(gas, "the end of the statement"));
    if (!gas_consume_body(gas, false, &body) || !is_valid)
        return false;
    gas->input.repetition_count += (uint64_t)count;
    if (gas->input.repetition_count > MAX_REPETITION_COUNT)
        return gas_fatal(gas, gas_locate_statement(gas),
                         "repetitions exceed the limit of %lu in total", MAX_REPETITION_COUNT);
    bool has_counter = memmem(body.data, body.size, "\\+", 2);
    gas_substitution substitution = {.is_counter_only = true};
    for (size_t error_count = gas->error_count; count > 0 && can_continue(gas, error_count);
         count--) {
        if (has_counter)
            run_iteration(gas, body, &substitution);
        else
            run_in_place(gas, body);
    }
    return true;
}

/* Quotes are not characters of the list, and spaces are only between them. */
static bool consume_list_character(lode_string *text, bool *is_quoted, lode_string *character)
{
    for (; text->size && (text->data[0] == '"' || (text->data[0] == ' ' && !*is_quoted));
         *text = string_skip(*text, 1))
        *is_quoted ^= text->data[0] == '"';
    *character = string_slice(*text, 0, text->size > 0);
    *text = string_skip(*text, character->size);
    return character->size;
}

/* irp = ".irp" name {"," value} body ".endr". An empty list has one empty value. */
bool gas_run_irp(gas_state *gas, int is_by_character)
{
    lode_string text = gas_consume_arguments(gas);
    lode_string name = gas_consume_parameter_name(&text);
    lode_string body;
    if (!gas_consume_body(gas, false, &body))
        return false;
    if (!name.size)
        return gas_error(gas, gas->statement, "the name of the parameter is missing");
    gas_substitution substitution = {.call_number = gas->macro_call_count};
    size_t error_count = gas->error_count;
    bool is_quoted = false;
    gas_consume_separator(&text);
    do {
        lode_string value;
        bool has_value = is_by_character ? consume_list_character(&text, &is_quoted, &value) ||
                                               !substitution.iteration
                                         : gas_consume_argument(gas, &text, &value);
        if (!has_value)
            break;
        if (!is_by_character)
            gas_consume_separator(&text);
        substitution.parameters.count = 0;
        VECTOR_PUSH(&substitution.parameters, (gas_parameter){name, .value = value});
        run_iteration(gas, body, &substitution);
    } while (text.size && can_continue(gas, error_count));
    VECTOR_FREE(&substitution.parameters);
    return true;
}
