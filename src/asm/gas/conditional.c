/* .if and its relatives. */
#include "asm/gas/directives.h"
#include "asm/gas/evaluate.h"
#include "asm/gas/expression.h"
#include "asm/gas/input.h"
#include "asm/gas/macro_arguments.h"
#include "asm/gas/messages.h"
#include "asm/gas/scanner.h"

static bool test_number(gas_state *gas, gas_operator operator, bool *result)
{
    const char *start = gas->cursor;
    gas_value value;
    if (!gas_parse_value(gas, &value) || !gas_require_constant(gas, start, &value.terms))
        return false;
    if (value.reg)
        return gas_error(gas, start, "a condition cannot be a register");
    gas_apply_operator(gas, operator, &value.terms, (object_value){});
    *result = value.terms.addend;
    return true;
}

static bool test_defined(gas_state *gas, bool *result)
{
    lode_string name;
    if (!gas_parse_name(gas, &name))
        return false;
    object_symbol_id id = map_get(&gas->symbols.ids, name);
    *result = id && gas_get_symbol(gas, id)->section != OBJECT_UNDEFINED;
    return true;
}

/* The first text ends at a comma, and the second at the end of the statement. */
static bool test_same_text(gas_state *gas, bool *result)
{
    lode_string text = gas_normalize_spaces(&gas->scratch, gas_consume_rest(gas));
    const char *comma = memchr(text.data, ',', text.size);
    if (!comma)
        return gas_expected(gas, "','");
    size_t size = (size_t)(comma - text.data);
    *result = string_equal(string_slice(text, 0, size), string_skip(text, size + 1));
    return true;
}

static bool test_same_string(gas_state *gas, bool *result)
{
    lode_string first;
    lode_string second;
    if (!gas_parse_string(gas, &first) || !gas_expect(gas, ',') || !gas_parse_string(gas, &second))
        return false;
    *result = string_equal(first, second);
    return true;
}

static bool run_test(gas_state *gas, int test, bool *result)
{
    switch (test) {
    case TEST_DEFINED:
        return test_defined(gas, result);
    case TEST_BLANK:
        *result = !gas_consume_rest(gas).size;
        return true;
    case TEST_SAME_TEXT:
        return test_same_text(gas, result);
    case TEST_SAME_STRING:
        return test_same_string(gas, result);
    default:
        return test_number(gas, (gas_operator)test, result);
    }
}

/* After an error, no branch is taken. */
static bool enter_branch(gas_state *gas, gas_conditional *conditional, int test)
{
    gas->input.is_skipping = true;
    if (conditional->is_finished) {
        gas_consume_rest(gas);
        return true;
    }
    bool result = false;
    bool is_valid = run_test(gas, test & ~TEST_NEGATED, &result);
    gas->input.is_skipping = !is_valid || result == (bool)(test & TEST_NEGATED);
    conditional->is_finished = !is_valid || !gas->input.is_skipping;
    return is_valid;
}

bool gas_run_if(gas_state *gas, int test)
{
    gas_input *input = &gas->input;
    VECTOR_PUSH(&input->conditionals,
                (gas_conditional){gas_locate_statement(gas), .is_finished = input->is_skipping,
                                  .is_in_skipped_text = input->is_skipping});
    return enter_branch(gas, VECTOR_LAST(&input->conditionals), test);
}

static gas_conditional *find_open_conditional(gas_state *gas, bool accepts_else)
{
    gas_input *input = &gas->input;
    gas_conditional *conditional =
        input->conditionals.count ? VECTOR_LAST(&input->conditionals) : nullptr;
    if (!conditional) {
        gas_error(gas, gas->statement, "this directive has no matching '.if'");
    } else if (conditional->has_else && !accepts_else) {
        gas_error(gas, gas->statement, "only '.endif' can follow '.else'");
        gas_note_at(gas, conditional->location, "the conditional starts here");
        return nullptr;
    }
    return conditional;
}

bool gas_run_elseif(gas_state *gas, int test)
{
    gas_conditional *conditional = find_open_conditional(gas, false);
    return conditional && enter_branch(gas, conditional, test);
}

bool gas_run_else(gas_state *gas, int)
{
    gas_conditional *conditional = find_open_conditional(gas, false);
    if (!conditional)
        return false;
    gas->input.is_skipping = conditional->is_finished;
    conditional->has_else = true;
    return true;
}

bool gas_run_endif(gas_state *gas, int)
{
    const gas_conditional *conditional = find_open_conditional(gas, true);
    if (!conditional)
        return false;
    gas->input.is_skipping = conditional->is_in_skipped_text;
    gas->input.conditionals.count--;
    return true;
}
