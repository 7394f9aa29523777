/* GNU as removes spaces from a line before it splits arguments at spaces and commas. So in
 * "m a + b" there is one argument, and in "m a -b" two. The rules here reproduce that. */
#include "asm/gas/macro_arguments.h"

#include "asm/gas/expression.h"
#include "asm/gas/input.h"
#include "asm/gas/messages.h"
#include "asm/gas/scanner.h"

/* ---- Splitting ---- */

static bool can_start_argument(char character)
{
    return gas_has_class(character, CHARACTER_NAME) ||
           (character && strchr("*%-([{}\"'\\", character));
}

static bool can_end_argument(char character)
{
    return gas_has_class(character, CHARACTER_NAME) ||
           (character && strchr("*%-([{}\"'", character));
}

lode_string gas_normalize_spaces(lode_buffer *out, lode_string text)
{
    out->count = 0;
    const char *end = text.data + text.size;
    for (const char *next = text.data; next < end;) {
        const char *start = next;
        if (!gas_has_class(*next, CHARACTER_SPACE)) {
            next = gas_skip_quoted(next);
            buffer_append(out, start, (size_t)((next < end ? next : end) - start));
            continue;
        }
        next = gas_skip_class(next, CHARACTER_SPACE);
        if (next < end && out->count && can_end_argument(*VECTOR_LAST(out)) &&
            can_start_argument(*next))
            VECTOR_PUSH(out, ' ');
    }
    VECTOR_PUSH(out, '\n');
    return (lode_string){out->items, out->count - 1};
}

lode_string gas_consume_arguments(gas_state *gas)
{
    lode_string text = gas_normalize_spaces(&gas->scratch, gas_consume_rest(gas));
    gas->input.expanded_size += text.size;
    text.data = arena_copy(&gas->arena, text.data, text.size + 1);
    return text;
}

void gas_consume_separator(lode_string *text)
{
    if (text->size && (text->data[0] == ' ' || text->data[0] == ','))
        *text = string_skip(*text, 1);
}

lode_string gas_consume_parameter_name(lode_string *text)
{
    size_t size = 0;
    while (size < text->size &&
           gas_has_class(text->data[size], size ? CHARACTER_NAME : CHARACTER_NAME_START))
        size++;
    lode_string name = string_slice(*text, 0, size);
    *text = string_skip(*text, size);
    return name;
}

/* A space inside brackets does not end an argument, but a comma does. */
static size_t measure_plain_argument(lode_string text, bool is_alternate)
{
    size_t size = 0;
    for (size_t depth = 0; size < text.size;) {
        char character = text.data[size];
        if (character == ',' || (character == ' ' && !depth) ||
            (character == '<' && is_alternate && size))
            break;
        depth += character == '(' || character == '[';
        depth -= (character == ')' || character == ']') && depth;
        size = (size_t)(gas_skip_quoted(text.data + size) - text.data);
    }
    return min_u64(size, text.size);
}

/* Appends the contents of a quoted argument, and returns its length with the quotes. */
static size_t unquote_argument(lode_buffer *out, lode_string text, bool is_alternate)
{
    char close = text.data[0] == '<' ? '>' : text.data[0];
    size_t depth = 0;
    for (size_t index = 1; index < text.size; index++) {
        char character = text.data[index];
        bool has_next = index + 1 < text.size;
        if (has_next && character == '\\' && close != '>') {
            VECTOR_PUSH(out, character);
            character = text.data[++index];
        } else if (has_next &&
                   ((is_alternate && character == '!') ||
                    (character == close && close != '>' && text.data[index + 1] == close))) {
            character = text.data[++index];
        } else if (character == close && !depth--) {
            return index + 1;
        } else if (character == '<' && close == '>') {
            depth++;
        }
        VECTOR_PUSH(out, character);
    }
    return text.size;
}

/* With .altmacro, "%expression" stands for its value in decimal. */
static bool consume_evaluated_argument(gas_state *gas, lode_string *text, lode_string *argument)
{
    gas_buffer *outer = gas->input.buffer;
    const char *cursor = gas->cursor;
    const char *statement = gas->statement;
    lode_string copy = arena_join(&gas->arena, *text, STRING("\n"));
    gas_location location = gas_locate_statement(gas);
    gas->input.buffer =
        gas_add_buffer(gas, (gas_buffer){copy, .caller = outer->caller, .definition = location,
                                         .name = outer->name, .is_macro = outer->is_macro});
    gas->statement = copy.data;
    gas->cursor = copy.data + 1;
    int64_t number = 0;
    bool is_valid = gas_parse_constant(gas, &number);
    *text = string_skip(string_slice(copy, 0, copy.size - 1), (size_t)(gas->cursor - copy.data));
    *argument = arena_format(&gas->arena, "%ld", number);
    gas->input.buffer = outer;
    gas->cursor = cursor;
    gas->statement = statement;
    return is_valid;
}

bool gas_consume_argument(gas_state *gas, lode_string *text, lode_string *argument)
{
    bool is_alternate = gas->has_alternate_macros;
    char first = text->size ? text->data[0] : ',';
    if (first == '%' && is_alternate)
        return consume_evaluated_argument(gas, text, argument);
    size_t size;
    if (first == '"' || (is_alternate && (first == '<' || first == '\''))) {
        bool keeps_quotes = is_alternate && first != '<';
        lode_buffer contents = {};
        buffer_fill(&contents, '"', keeps_quotes);
        size = unquote_argument(&contents, *text, is_alternate);
        buffer_fill(&contents, '"', keeps_quotes);
        *argument = arena_string(&gas->arena, buffer_string(&contents));
        VECTOR_FREE(&contents);
    } else {
        size = measure_plain_argument(*text, is_alternate);
        *argument = string_slice(*text, 0, size);
    }
    *text = string_skip(*text, size);
    return true;
}

/* ---- Substitution ---- */

gas_parameter *gas_find_parameter(const gas_parameters *parameters, lode_string name)
{
    VECTOR_EACH (parameter, parameters) {
        if (string_equal(parameter->name, name))
            return parameter;
    }
    return nullptr;
}

/* `rest` follows a backslash. */
static void substitute_escape(lode_buffer *out, lode_string *rest,
                              const gas_substitution *substitution)
{
    char first = rest->size ? rest->data[0] : '\0';
    const char *close = first == '(' ? memchr(rest->data, ')', rest->size) : nullptr;
    if (first == '+' || (first == '@' && !substitution->is_counter_only)) {
        buffer_format(out, "%lu",
                      first == '+' ? substitution->iteration : substitution->call_number);
        *rest = string_skip(*rest, 1);
    } else if (close && !substitution->is_counter_only) {
        buffer_append(out, rest->data + 1, (size_t)(close - rest->data - 1));
        *rest = string_skip(*rest, (size_t)(close + 1 - rest->data));
    } else {
        lode_string name = gas_consume_parameter_name(rest);
        const gas_parameter *parameter = gas_find_parameter(&substitution->parameters, name);
        if (!parameter)
            VECTOR_PUSH(out, '\\');
        buffer_append_string(out, parameter ? parameter->value : name);
        if (parameter && string_starts_with(*rest, STRING("'")))
            *rest = string_skip(*rest, 1);
    }
}

/* local = "LOCAL" name {"," name} */
static void add_local_names(gas_state *gas, lode_string *rest, gas_substitution *substitution)
{
    for (;;) {
        while (rest->size &&
               (rest->data[0] == ',' || gas_has_class(rest->data[0], CHARACTER_SPACE)))
            *rest = string_skip(*rest, 1);
        lode_string name = gas_consume_parameter_name(rest);
        if (!name.size)
            return;
        VECTOR_PUSH(&substitution->parameters,
                    (gas_parameter){name, .value = arena_format(&gas->arena, ".LL%04x",
                                                                ++gas->local_name_count)});
    }
}

static bool is_at_statement_start(const lode_buffer *out)
{
    size_t end = out->count;
    while (end && gas_has_class(out->items[end - 1], CHARACTER_SPACE))
        end--;
    return !end || out->items[end - 1] == '\n' || out->items[end - 1] == ';';
}

/* With .altmacro a name needs no backslash. "&" can join a parameter to its neighbours. */
static void substitute_name(gas_state *gas, lode_buffer *out, lode_string *rest,
                            gas_substitution *substitution)
{
    bool has_ampersand = rest->data[0] == '&';
    *rest = string_skip(*rest, has_ampersand);
    lode_string name = gas_consume_parameter_name(rest);
    const gas_parameter *parameter = gas_find_parameter(&substitution->parameters, name);
    if (parameter) {
        buffer_append_string(out, parameter->value);
        *rest = string_skip(*rest, string_starts_with(*rest, STRING("&")));
    } else if (!has_ampersand && string_equal_any_case(name, STRING("local")) &&
               is_at_statement_start(out) && rest->size &&
               gas_has_class(rest->data[0], CHARACTER_SPACE)) {
        add_local_names(gas, rest, substitution);
    } else {
        buffer_fill(out, '&', has_ampersand);
        buffer_append_string(out, name);
    }
}

void gas_substitute(gas_state *gas, lode_buffer *out, lode_string body,
                    gas_substitution *substitution)
{
    bool has_bare_names = gas->has_alternate_macros && !substitution->is_counter_only;
    unsigned name_classes = has_bare_names ? CHARACTER_NAME_START : 0;
    while (body.size) {
        size_t size = 0;
        while (size < body.size && body.data[size] != '\\' && body.data[size] != '&' &&
               !gas_has_class(body.data[size], name_classes))
            size++;
        buffer_append(out, body.data, size);
        body = string_skip(body, size);
        if (body.size && body.data[0] == '\\') {
            body = string_skip(body, 1);
            substitute_escape(out, &body, substitution);
        } else if (body.size) {
            substitute_name(gas, out, &body, substitution);
        }
    }
}
