#include "asm/nasm/value.h"

#include "asm/nasm/diagnostics/message.h"
#include "asm/nasm/layout/symbol.h"

/* ---- Questions ---- */

static bool is_unknown_term(const asm_term *term)
{
    return !term->section && !term->reg;
}

bool value_is_number(const asm_value *value)
{
    for (size_t index = 0; index < value->term_count; index++) {
        if (value->terms[index].factor)
            return false;
    }
    return true;
}

bool value_is_unknown(const asm_value *value)
{
    for (size_t index = 0; index < value->term_count; index++) {
        if (is_unknown_term(&value->terms[index]))
            return true;
    }
    return false;
}

x86_register value_register(const asm_value *value)
{
    for (size_t index = 0; index < value->term_count; index++) {
        if (value->terms[index].reg && value->terms[index].factor)
            return value->terms[index].reg;
    }
    return 0;
}

bool value_to_address(const asm_state *as, const asm_value *value, asm_address *address)
{
    *address = (asm_address){.wrt = value->wrt, .offset = value->number};
    for (size_t index = 0; index < value->term_count; index++) {
        const asm_term *term = &value->terms[index];
        if (!term->section || !term->factor)
            continue;
        if (term->factor == 1 && !address->section)
            address->section = term->section;
        else if (term->factor == -1 && term->section == as->position.section)
            address->is_self_relative = true;
        else
            return false;
    }
    return true;
}

bool value_reject(asm_state *as, asm_tokens offending_token, const char *user,
                  const asm_value *value)
{
    if (value_register(value))
        return asm_error(as, offending_token, "'%s' needs a plain number, not a register", user);
    if (value_is_unknown(value))
        return asm_error(as, offending_token, "'%s' needs a number that is known before this line",
                         user);
    asm_error(as, offending_token, "'%s' needs a plain number, not an address", user);
    asm_note(as, "'label - $$' is a plain number: the label's distance from its section's start");
    return false;
}

/* ---- Sums and products ---- */

static int64_t add_wrapping(int64_t left, int64_t right)
{
    return (int64_t)((uint64_t)left + (uint64_t)right);
}

static int64_t multiply_wrapping(int64_t left, int64_t right)
{
    return (int64_t)((uint64_t)left * (uint64_t)right);
}

void value_scale(asm_value *value, int64_t factor)
{
    value->number = multiply_wrapping(value->number, factor);
    for (size_t index = 0; index < value->term_count; index++)
        value->terms[index].factor = multiply_wrapping(value->terms[index].factor, factor);
}

static bool add_term(asm_parser *parser, asm_value *sum, const asm_term *term)
{
    for (asm_term *known = sum->terms; known < sum->terms + sum->term_count; known++) {
        if (known->section != term->section || known->reg != term->reg)
            continue;
        known->factor = add_wrapping(known->factor, term->factor);
        if (known->factor)
            parser->hint = X86_HINT_SUMMED;
        else
            *known = sum->terms[--sum->term_count];
        return true;
    }
    if (sum->term_count == MAX_TERMS)
        return asm_error(parser->as, AT_LINE, "too many registers and sections in one expression");
    sum->terms[sum->term_count++] = *term;
    return true;
}

/* Anything unknown swallows numbers and addresses. Like NASM, this takes all unknowns for one and
 * the same, so that in the first pass the difference of two later labels is a known zero. */
static void keep_only_registers_and_unknown(asm_value *value)
{
    uint8_t count = 0;
    for (size_t index = 0; index < value->term_count; index++) {
        if (!value->terms[index].section)
            value->terms[count++] = value->terms[index];
    }
    value->term_count = count;
    value->number = 0;
    value->has_number = false;
}

static void add_numbers(asm_parser *parser, asm_value *sum, const asm_value *other)
{
    sum->number = add_wrapping(sum->number, other->number);
    bool had_two = sum->has_number && other->has_number;
    if (had_two && sum->number)
        parser->hint = X86_HINT_SUMMED;
    sum->has_number = had_two ? sum->number != 0 : sum->has_number || other->has_number;
}

/* `$` and local labels can mark the end of a subsection, where the next one also starts. */
static bool is_end_marker(asm_token token)
{
    return token->code == '$' || *token->text == '.' ||
           (token->symbol && token->symbol->kind == SYMBOL_LOCAL);
}

/* Records a final difference of two addresses in one section, which the linker must preserve.
 * Subtracting `$$`, as `align` does, gives a position and not a distance between labels. */
[[gnu::cold]] static void record_span(const asm_parser *parser, const asm_token *operation,
                                      const asm_value *left, const asm_value *right)
{
    if (left->term_count != 1 || operation[1]->code == CODE_SECTION_START ||
        (left->dependence != DEPENDENCE_NONE && parser->as->replay.pass_kind != PASS_EMIT))
        return;
    asm_section *section = left->terms[0].section;
    int64_t factor = left->terms[0].factor;
    if (!section || section->kind != SECTION_REAL || section != right->terms[0].section ||
        (factor != 1 && factor != -1) || right->terms[0].factor != -factor)
        return;
    int64_t left_offset = multiply_wrapping(left->number, factor);
    int64_t right_offset = multiply_wrapping(right->number, -factor);
    asm_span span = {left_offset, right_offset};
    if (left_offset > right_offset)
        span = (asm_span){right_offset, left_offset - is_end_marker(operation[-1])};
    VECTOR_PUSH(&section->spans, span);
}

static bool add_values(asm_parser *parser, const asm_token *operation, asm_value *sum,
                       asm_value *other)
{
    if (UNLIKELY(other->term_count == 1 && parser->as->has_subsections))
        record_span(parser, operation, sum, other);
    if (UNLIKELY(sum->dependence == DEPENDENCE_SECTION) &&
        (value_is_unknown(sum) || value_is_unknown(other))) {
        keep_only_registers_and_unknown(sum);
        keep_only_registers_and_unknown(other);
    }
    add_numbers(parser, sum, other);
    for (size_t index = 0; index < other->term_count; index++) {
        if (!add_term(parser, sum, &other->terms[index]))
            return false;
    }
    return true;
}

static bool is_only_unknown(const asm_value *value)
{
    return !value_is_number(value) && value_is_unknown(value) && !value_register(value);
}

/* The variances are those of the operands, before they were merged into the left one's. */
static bool multiply_values(asm_parser *parser, const asm_token *operation, asm_value *left,
                            const asm_value *right, uint8_t left_variance)
{
    uint8_t dependence = left->dependence;
    int64_t factor = right->number;
    uint8_t factor_variance = right->dependence;
    if (value_is_number(left)) {
        factor = left->number;
        factor_variance = left_variance;
        *left = *right;
    } else if (!value_is_number(right)) {
        if (!is_only_unknown(left) || !is_only_unknown(right))
            return asm_error(parser->as, AT_TOKEN(operation),
                             "one side of '*' must be a plain number");
        value_set_unknown(left);
        return true;
    }
    value_scale(left, factor);
    left->dependence = left->term_count && factor_variance ? DEPENDENCE_SECTION : dependence;
    for (size_t index = 0; index < left->term_count; index++) {
        if (parser->hint == X86_HINT_BASE && left->terms[index].reg == parser->hint_register)
            parser->hint = X86_HINT_NOT_BASE;
    }
    return true;
}

/* ---- The other operators ---- */

static int64_t compare_values(unsigned code, int64_t difference)
{
    switch (code) {
    case '=':
        return difference == 0;
    case CODE_NOT_EQUAL:
        return difference != 0;
    case '<':
        return difference < 0;
    case CODE_LESS_OR_EQUAL:
        return difference <= 0;
    case '>':
        return difference > 0;
    case CODE_GREATER_OR_EQUAL:
        return difference >= 0;
    default:
        return (difference > 0) - (difference < 0);
    }
}

/* Addresses and registers can be compared too, where their difference is a number. */
static bool combine_comparison(asm_parser *parser, const asm_token *operation, asm_value *left,
                               asm_value *right)
{
    unsigned code = (*operation)->code;
    value_scale(right, -1);
    if (!add_values(parser, operation, left, right))
        return false;
    if (value_is_unknown(left))
        value_set_unknown(left);
    else if (value_is_number(left))
        value_set_number(left, compare_values(code, left->number), left->dependence);
    else if (code == '=' || code == CODE_NOT_EQUAL)
        value_set_number(left, code == CODE_NOT_EQUAL, left->dependence);
    else
        return asm_error(parser->as, AT_TOKEN(operation),
                         "the two sides of '%s' do not differ by a plain number",
                         (*operation)->text);
    return true;
}

static bool is_division(unsigned code)
{
    return code == '/' || code == '%' || code == CODE_SIGNED_DIVIDE || code == CODE_SIGNED_MODULO;
}

static uint64_t calculate_operation(unsigned code, uint64_t left, uint64_t right)
{
    switch (code) {
    case CODE_LOGICAL_OR:
        return left || right;
    case CODE_LOGICAL_XOR:
        return !left != !right;
    case CODE_LOGICAL_AND:
        return left && right;
    case '|':
        return left | right;
    case '^':
        return left ^ right;
    case '&':
        return left & right;
    case CODE_SHIFT_LEFT:
        return right < 64 ? left << right : 0;
    case CODE_SHIFT_RIGHT:
        return right < 64 ? left >> right : 0;
    case CODE_SIGNED_SHIFT_RIGHT:
        return (uint64_t)((int64_t)left >> min_u64(right, 63));
    case '/':
        return left / right;
    case '%':
        return left % right;
    case CODE_SIGNED_DIVIDE:
        return right == UINT64_MAX ? -left : (uint64_t)((int64_t)left / (int64_t)right);
    default:
        return right == UINT64_MAX ? 0 : (uint64_t)((int64_t)left % (int64_t)right);
    }
}

static void check_shift_count(asm_state *as, const asm_token *operation, int64_t count,
                              uint8_t dependence)
{
    if ((uint64_t)count >= 64 &&
        (dependence == DEPENDENCE_NONE || as->replay.pass_kind == PASS_EMIT))
        asm_warn(as, WARNING_NUMBER_OVERFLOW, AT_TOKEN(operation),
                 "the shift count %ld is not between 0 and 63, so all bits are shifted out", count);
}

static bool combine_numbers(asm_parser *parser, const asm_token *operation, asm_value *left,
                            const asm_value *right)
{
    unsigned code = (*operation)->code;
    if (UNLIKELY(left->term_count || right->term_count)) {
        const asm_value *operands[] = {left, right};
        for (size_t index = 0; index < COUNT_OF(operands); index++) {
            if (!value_is_number(operands[index]) && !is_only_unknown(operands[index]))
                return value_reject(parser->as, AT_TOKEN(operation), (*operation)->text,
                                    operands[index]);
        }
        if (!value_is_number(left) || !value_is_number(right)) {
            value_set_unknown(left);
            return true;
        }
    }
    if (UNLIKELY(right->number == 0 && is_division(code)))
        return asm_error(parser->as, AT_TOKEN(operation), "division by zero");
    if (UNLIKELY(code >= CODE_SHIFT_LEFT && code <= CODE_SIGNED_SHIFT_RIGHT))
        check_shift_count(parser->as, operation, right->number, left->dependence);
    uint64_t result = calculate_operation(code, (uint64_t)left->number, (uint64_t)right->number);
    value_set_number(left, (int64_t)result, left->dependence);
    return true;
}

bool value_combine(asm_parser *parser, const asm_token *operation, asm_value *left,
                   asm_value *right)
{
    uint8_t left_variance = left->dependence;
    left->dependence = combine_dependence(left_variance, right->dependence);
    switch ((*operation)->code) {
    case '-':
        value_scale(right, -1);
        return add_values(parser, operation, left, right);
    case '+':
        return add_values(parser, operation, left, right);
    case '*':
        return multiply_values(parser, operation, left, right, left_variance);
    case '=':
    case '<':
    case '>':
    case CODE_NOT_EQUAL:
    case CODE_LESS_OR_EQUAL:
    case CODE_GREATER_OR_EQUAL:
    case CODE_COMPARE:
        return combine_comparison(parser, operation, left, right);
    default:
        return combine_numbers(parser, operation, left, right);
    }
}
