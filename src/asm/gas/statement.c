#include "asm/gas/statement.h"

#include "asm/core/digits.h"
#include "asm/gas/directives.h"
#include "asm/gas/input.h"
#include "asm/gas/instruction.h"
#include "asm/gas/macro.h"
#include "asm/gas/messages.h"
#include "asm/gas/mnemonic.h"
#include "asm/gas/scanner.h"
#include "asm/gas/symbols.h"
#include "base/spelling_suggestion.h"

constexpr unsigned MAX_NESTING_DEPTH = 1000;

/* ---- Keywords ---- */

static gas_keyword *add_keyword(gas_state *gas, lode_string name)
{
    gas_keyword keyword = {.is_intel = gas->is_intel};
    if (name.size && name.data[0] == '.') {
        keyword.directive = gas_find_directive(name);
    } else {
        keyword.prefix = gas_find_prefix(name);
        keyword.instruction = gas_find_mnemonic(name, gas->is_intel);
    }
    VECTOR_PUSH(&gas->keywords, keyword);
    map_insert(&gas->keyword_numbers, arena_string(&gas->arena, name))->id =
        (uint32_t)gas->keywords.count;
    return VECTOR_LAST(&gas->keywords);
}

/* Each name is resolved once, and the table has only lower-case spellings. */
static gas_keyword *look_up_new_spelling(gas_state *gas, lode_string written)
{
    gas->scratch.count = 0;
    char *lower = buffer_extend(&gas->scratch, written.size);
    for (size_t index = 0; index < written.size; index++)
        lower[index] = to_lower_case(written.data[index]);
    uint32_t number = map_get(&gas->keyword_numbers, buffer_string(&gas->scratch));
    return number ? &gas->keywords.items[number - 1]
                  : add_keyword(gas, buffer_string(&gas->scratch));
}

gas_keyword *gas_look_up_keyword(gas_state *gas, lode_string name)
{
    uint32_t *cached = name_cache_obtain(&gas->keyword_cache, name);
    if (UNLIKELY(!*cached))
        *cached = map_get(&gas->keyword_numbers, name);
    uint32_t number = *cached;
    gas_keyword *keyword =
        number ? &gas->keywords.items[number - 1] : look_up_new_spelling(gas, name);
    if (UNLIKELY(keyword->is_intel != gas->is_intel)) {
        char buffer[GAS_WORD_CAPACITY];
        keyword->is_intel = gas->is_intel;
        keyword->instruction = gas_find_mnemonic(gas_to_lower_case(buffer, name), gas->is_intel);
    }
    return keyword;
}

static lode_string suggest_keyword(gas_state *gas, lode_string name)
{
    lode_suggestion suggestion = {.misspelt = name};
    VECTOR_EACH (keyword, &gas->keywords) {
        if (keyword->macro)
            suggestion_offer(&suggestion, keyword->macro->name);
    }
    if (name.data[0] == '.')
        gas_offer_directives(&suggestion);
    else
        gas_offer_mnemonics(gas, &suggestion);
    return suggestion.best;
}

bool gas_reject_keyword(gas_state *gas, lode_string name)
{
    char buffer[GAS_WORD_CAPACITY];
    lode_string lower = gas_to_lower_case(buffer, name);
    bool is_nasm = gas_is_listed(
        lower, "section segment global extern bits default db dw dd dq resb equ times org");
    if (!is_nasm && gas_is_unsupported_mnemonic(lower))
        return gas_error(gas, name.data, "the instruction '%.*s' is not supported",
                         STRING_ARGS(name));
    gas_error(gas, name.data, "'%.*s' is not %s or a macro", STRING_ARGS(name),
              name.data[0] == '.' ? "a directive" : "an instruction");
    lode_string suggestion =
        !is_nasm && gas_can_suggest(gas) ? suggest_keyword(gas, name) : STRING("");
    if (is_nasm)
        gas_note(gas, "this looks like NASM's syntax, which 'lode as' assembles");
    else if (suggestion.size)
        gas_note(gas, "did you mean '%.*s'?", STRING_ARGS(suggestion));
    else if (gas_is_at_end(gas))
        gas_note(gas, "a label needs a colon");
    return false;
}

/* ---- Statements ---- */

static bool is_line_start(const gas_state *gas, const char *text)
{
    return text == gas->input.buffer->text.data || text[-1] == '\n';
}

/* Moves the cursor to the start of a statement, or to `end`. */
static inline void skip_to_statement(gas_state *gas, const char *end)
{
    const char *next = gas->cursor;
    while (next < end) {
        if (*next == '\n' || gas_has_class(*next, CHARACTER_SPACE) || *next == ';') {
            next++;
        } else if (*next == '#' || *next == '/') {
            gas->cursor = next;
            if (*next == '#' && is_line_start(gas, next))
                gas_read_line_marker(gas);
            next = rawmemchr(next, '\n');
        } else {
            break;
        }
    }
    gas->cursor = next;
}

lode_string gas_consume_statement_name(gas_state *gas)
{
    const gas_buffer *buffer = gas->input.buffer;
    const char *end = buffer->text.data + buffer->text.size;
    for (;;) {
        skip_to_statement(gas, end);
        if (gas->cursor >= end)
            return (lode_string){};
        lode_string name = gas_consume_word(gas);
        if (!name.size || !gas_consume(gas, ':'))
            return name;
    }
}

static void finish_statement(gas_state *gas, bool is_valid)
{
    if (LIKELY(is_valid && (*gas->cursor == '\n' || gas->input.has_ended || gas_is_at_end(gas))))
        return;
    if (is_valid)
        gas_expected(gas, "the end of the statement");
    gas->cursor = gas_find_statement_end(gas->cursor);
}

static bool run_keyword(gas_state *gas, lode_string name)
{
    const gas_keyword *keyword = gas_look_up_keyword(gas, name);
    if (keyword->directive)
        return keyword->directive->run(gas, keyword->directive->argument);
    if (keyword->macro)
        return gas_call_macro(gas, keyword->macro);
    gas->cursor = name.data + name.size;
    return gas_assemble_instruction(gas, name, keyword);
}

static void run_label(gas_state *gas, lode_string name)
{
    if (!gas_has_class(*gas->statement, CHARACTER_DIGIT))
        gas_define_label(gas, name);
    else if (gas_skip_class(name.data, CHARACTER_DIGIT) == name.data + name.size)
        gas_define_numeric_label(gas, name);
    else
        gas_error(gas, name.data, "a name cannot start with a digit");
}

/* statement = name ":" | name ("=" | "==") expression | (directive | macro | instruction) operands
 */
static void run_statement(gas_state *gas)
{
    const char *start = gas->statement = gas->cursor;
    lode_string name = {start, (size_t)(gas_skip_class(start, CHARACTER_NAME) - start)};
    gas->cursor += name.size;
    if (UNLIKELY(!name.size) && (*start != '"' || !gas_parse_name(gas, &name))) {
        if (*start == '{')
            finish_statement(gas, gas_assemble_instruction(gas, name, nullptr));
        else
            finish_statement(gas, *start != '"' && gas_expected(gas, "a statement"));
        return;
    }
    char next = gas_peek(gas);
    if (next == ':') {
        gas->cursor++;
        run_label(gas, name);
    } else if (next == '=') {
        bool is_lazy = *++gas->cursor == '=';
        gas->cursor += is_lazy;
        finish_statement(gas,
                         gas_parse_assignment(gas, name, is_lazy ? ASSIGN_LAZY : ASSIGN_VARIABLE));
    } else {
        finish_statement(gas, *start == '"' ? gas_expected(gas, "':'") : run_keyword(gas, name));
    }
}

/* In a branch that is not taken, only the conditional directives count. */
static void skip_statement(gas_state *gas)
{
    gas->statement = gas->cursor;
    lode_string name = gas_consume_word(gas);
    if (name.size && gas_consume(gas, ':'))
        return;
    const gas_directive *directive =
        name.size && name.data[0] == '.' ? gas_look_up_keyword(gas, name)->directive : nullptr;
    finish_statement(gas, directive && gas_is_conditional(directive) &&
                              directive->run(gas, directive->argument));
}

void gas_run_statements(gas_state *gas, const char *end)
{
    gas_input *input = &gas->input;
    if (input->depth == MAX_NESTING_DEPTH) {
        gas_fatal(gas, gas_locate_statement(gas),
                  "macros, repetitions and includes nest more than %u deep", MAX_NESTING_DEPTH);
        return;
    }
    input->depth++;
    while (skip_to_statement(gas, end),
           gas->cursor < end && !(input->has_ended | input->is_leaving_macro)) {
        if (UNLIKELY(input->is_skipping))
            skip_statement(gas);
        else
            run_statement(gas);
    }
    input->depth--;
}
