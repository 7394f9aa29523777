#include "asm/gas/evaluate.h"

#include "asm/gas/symbols.h"

constexpr unsigned MAX_EVALUATION_DEPTH = 10'000;

typedef struct {
    gas_state *gas;
    bool has_addresses;
    unsigned depth;
} evaluator;

static int64_t add_wrapping(int64_t left, uint64_t right)
{
    return (int64_t)((uint64_t)left + right);
}

/* ---- Numbers ---- */

/* A true comparison is -1. */
static int64_t compare_numbers_by(gas_operator operator, int64_t left, int64_t right)
{
    switch (operator) {
    case OPERATOR_EQUAL:
        return -(left == right);
    case OPERATOR_NOT_EQUAL:
        return -(left != right);
    case OPERATOR_LESS:
        return -(left < right);
    case OPERATOR_LESS_OR_EQUAL:
        return -(left <= right);
    case OPERATOR_GREATER:
        return -(left > right);
    default:
        return -(left >= right);
    }
}

static uint64_t calculate_result(gas_operator operator, uint64_t left, uint64_t right)
{
    switch (operator) {
    case OPERATOR_MULTIPLY:
        return left * right;
    case OPERATOR_DIVIDE:
        return right == UINT64_MAX ? -left : (uint64_t)((int64_t)left / (int64_t)right);
    case OPERATOR_MODULO:
        return right == UINT64_MAX ? 0 : (uint64_t)((int64_t)left % (int64_t)right);
    case OPERATOR_SHIFT_LEFT:
        return right < 64 ? left << right : 0;
    case OPERATOR_SHIFT_RIGHT:
        return right < 64 ? left >> right : 0;
    case OPERATOR_OR:
        return left | right;
    case OPERATOR_OR_NOT:
        return left | ~right;
    case OPERATOR_XOR:
        return left ^ right;
    case OPERATOR_AND:
        return left & right;
    case OPERATOR_LOGICAL_AND:
        return left && right;
    case OPERATOR_LOGICAL_OR:
        return left || right;
    default:
        return (uint64_t)compare_numbers_by(operator, (int64_t)left, (int64_t)right);
    }
}

/* ---- Symbols ---- */

/* Removes both symbols from `sum` if their distance is known. */
static void cancel_pair(const evaluator *state, object_symbol_id *plus, object_symbol_id *minus,
                        int64_t *sum)
{
    if (!*plus || !*minus)
        return;
    const object_file *object = &state->gas->object;
    object_location first = object_get_label_location(object_get_symbol(object, *plus));
    object_location second = object_get_label_location(object_get_symbol(object, *minus));
    if (*plus != *minus) {
        const object_symbol *symbol = object_get_symbol(object, *plus);
        if (!object_is_in_section(symbol) || symbol->type == OBJECT_IFUNC ||
            first.section != second.section)
            return;
        if (first.fragment == second.fragment)
            *sum = add_wrapping(*sum, first.offset - second.offset);
        else if (state->has_addresses)
            *sum = add_wrapping(*sum, object_get_address(object, first) -
                                          object_get_address(object, second));
        else
            return;
    }
    *plus = *minus = 0;
}

/* False, with `left` unchanged, if the sum has more than one symbol of the same sign. */
static bool add_values(const evaluator *state, object_value *left, object_value right)
{
    object_value sum = {add_wrapping(left->addend, (uint64_t)right.addend), left->plus,
                        left->minus};
    cancel_pair(state, &sum.plus, &right.minus, &sum.addend);
    cancel_pair(state, &right.plus, &sum.minus, &sum.addend);
    if ((sum.plus && right.plus) || (sum.minus && right.minus))
        return false;
    *left = (object_value){sum.addend, sum.plus | right.plus, sum.minus | right.minus};
    return true;
}

static object_value negate_value(object_value value)
{
    return (object_value){(int64_t)-(uint64_t)value.addend, value.minus, value.plus};
}

static bool is_identity(gas_operator operator, object_value right)
{
    if (!object_is_constant(right))
        return false;
    if (operator == OPERATOR_MULTIPLY || operator == OPERATOR_DIVIDE)
        return right.addend == 1;
    return right.addend == 0 &&
           (operator == OPERATOR_SHIFT_LEFT || operator == OPERATOR_SHIFT_RIGHT ||
            operator == OPERATOR_OR || operator == OPERATOR_XOR);
}

/* Returns an error message, with `left` unchanged, or nullptr. */
static const char *combine_values(const evaluator *state, gas_operator operator, object_value *left,
                                  object_value right)
{
    if (operator == OPERATOR_ADD || operator == OPERATOR_SUBTRACT)
        return add_values(state, left, operator == OPERATOR_ADD ? right : negate_value(right))
                   ? nullptr
                   : "an expression can add one address and subtract one, but no more";
    if (object_is_constant(*left) && object_is_constant(right)) {
        if (!right.addend && (operator == OPERATOR_DIVIDE || operator == OPERATOR_MODULO))
            return "division by zero";
        left->addend =
            (int64_t)calculate_result(operator, (uint64_t)left->addend, (uint64_t)right.addend);
        return nullptr;
    }
    if (is_identity(operator, right))
        return nullptr;
    object_value difference = *left;
    if (operator < OPERATOR_EQUAL || operator > OPERATOR_GREATER_OR_EQUAL ||
        !add_values(state, &difference, negate_value(right)) || !object_is_constant(difference))
        return "this operator needs constants, not an address or an undefined symbol";
    *left = (object_value){.addend = compare_numbers_by(operator, difference.addend, 0)};
    return nullptr;
}

void gas_bind_expression(gas_state *gas, object_symbol_id symbol, gas_expression expression)
{
    object_define_label(
        object_get_symbol(&gas->object, symbol),
        (object_location){gas->symbols.expressions.count, .section = OBJECT_EXPRESSION});
    VECTOR_PUSH(&gas->symbols.expressions, expression);
}

const char *gas_apply_operator(gas_state *gas, gas_operator operator, object_value *left,
                               object_value right)
{
    const char *error = combine_values(&(evaluator){.gas = gas}, operator, left, right);
    if (!error || (object_is_constant(*left) && object_is_constant(right)))
        return error;
    object_symbol_id symbol = gas_create_unnamed_symbol(gas);
    gas_bind_expression(gas, symbol, (gas_expression){*left, right, .operator = operator});
    *left = (object_value){.plus = symbol};
    return nullptr;
}

/* ---- Expressions ---- */

static const char *expand_value(evaluator *state, object_value *value);

/* An expression can be shared, so each evaluation remembers its result. */
static const char *expand_expression(evaluator *state, gas_expression *expression,
                                     object_value *result)
{
    uint64_t evaluation = state->gas->symbols.evaluation_count;
    if (expression->reg)
        return "a symbol that stands for a register is used as a value, or before its definition";
    if (expression->is_being_evaluated)
        return "a symbol's definition depends on itself";
    if (state->depth == MAX_EVALUATION_DEPTH)
        return "the definitions of symbols nest more than 10000 deep";
    const char *error = nullptr;
    if (expression->evaluation != evaluation) {
        object_value right = expression->right;
        expression->result = expression->left;
        expression->is_being_evaluated = true;
        state->depth++;
        error = expand_value(state, &expression->result);
        if (!error && expression->operator)
            error = expand_value(state, &right);
        if (!error && expression->operator)
            error = combine_values(state, expression->operator, &expression->result, right);
        state->depth--;
        expression->is_being_evaluated = false;
        expression->evaluation = evaluation;
    }
    *result = expression->result;
    return error;
}

static const char *expand_symbol(evaluator *state, object_symbol_id id, object_value *result)
{
    const object_symbol *symbol = id ? object_get_symbol(&state->gas->object, id) : nullptr;
    *result = (object_value){.plus = id};
    if (symbol && symbol->section == OBJECT_ABSOLUTE)
        *result = (object_value){.addend = (int64_t)symbol->value};
    else if (symbol && symbol->section == OBJECT_EXPRESSION)
        return expand_expression(state, gas_get_expression(state->gas, symbol), result);
    return nullptr;
}

static const char *expand_value(evaluator *state, object_value *value)
{
    object_value plus;
    object_value minus;
    const char *error = expand_symbol(state, value->plus, &plus);
    if (!error)
        error = expand_symbol(state, value->minus, &minus);
    if (!error)
        error = combine_values(state, OPERATOR_SUBTRACT, &plus, minus);
    if (!error)
        *value = (object_value){add_wrapping(value->addend, (uint64_t)plus.addend), plus.plus,
                                plus.minus};
    return error;
}

bool gas_simplify(gas_state *gas, object_value *value)
{
    gas->symbols.evaluation_count++;
    return !expand_value(&(evaluator){.gas = gas}, value);
}

const char *gas_expand(void *context, object_value *value)
{
    gas_state *gas = context;
    gas->symbols.evaluation_count++;
    return expand_value(&(evaluator){gas, .has_addresses = true}, value);
}
