#include "asm/gas/expression.h"

#include "asm/core/digits.h"
#include "asm/gas/evaluate.h"
#include "asm/gas/input.h"
#include "asm/gas/messages.h"
#include "asm/gas/registers.h"
#include "asm/gas/scanner.h"
#include "asm/gas/symbols.h"

constexpr unsigned MAX_EXPRESSION_DEPTH = 1000;
constexpr ptrdiff_t MAX_SHORT_NUMBER_LENGTH = 16;

/* ---- Numbers ---- */

static bool parse_numeric_label(gas_state *gas, lode_string digits, gas_value *value)
{
    bool is_forward = digits.data[digits.size] == 'f';
    gas->cursor = digits.data + digits.size + 1;
    value->terms.plus = gas_find_numeric_label(gas, digits, is_forward);
    return value->terms.plus ||
           gas_error(gas, digits.data, "there is no label '%.*s:' before this line",
                     STRING_ARGS(digits));
}

static bool parse_rare_number(gas_state *gas, gas_value *value)
{
    const char *start = gas->cursor;
    const char *end = gas_skip_class(start, CHARACTER_DIGIT);
    if ((*end == 'b' || *end == 'f') && !gas_has_class(end[1], CHARACTER_NAME))
        return parse_numeric_label(gas, (lode_string){start, (size_t)(end - start)}, value);
    gas_wide_integer number;
    if (!gas_parse_wide_integer(gas, &number))
        return false;
    value->terms.addend = (int64_t)number;
    return number <= UINT64_MAX || gas_error(gas, start, "this number does not fit in 64 bits");
}

/* Decimal and hexadecimal numbers that are too short to overflow are most of a compiler's output.
 */
static inline bool parse_number(gas_state *gas, gas_value *value)
{
    const char *next = gas->cursor;
    uint64_t number = 0;
    if (next[0] != '0') {
        for (; (unsigned)(*next - '0') < 10; next++)
            number = number * 10 + (unsigned)(*next - '0');
    } else if (next[1] == 'x' && get_digit_value(next[2]) < 16) {
        for (next += 2; get_digit_value(*next) < 16; next++)
            number = number << 4 | get_digit_value(*next);
    } else {
        next++;
    }
    if (UNLIKELY(gas_has_class(*next, CHARACTER_NAME) ||
                 next - gas->cursor > MAX_SHORT_NUMBER_LENGTH))
        return parse_rare_number(gas, value);
    gas->cursor = next;
    value->terms.addend = (int64_t)number;
    return true;
}

/* ---- Symbols ---- */

/* specifier = "@" name */
static bool parse_specifier(gas_state *gas)
{
    static const char names[][10] = {
        [SPECIFIER_PLT] = "plt",
        [SPECIFIER_PLTOFF] = "pltoff",
        [SPECIFIER_GOT] = "got",
        [SPECIFIER_GOTOFF] = "gotoff",
        [SPECIFIER_GOTPLT] = "gotplt",
        [SPECIFIER_GOTPCREL] = "gotpcrel",
        [SPECIFIER_SIZE] = "size",
        [SPECIFIER_TLSGD] = "tlsgd",
        [SPECIFIER_TLSLD] = "tlsld",
        [SPECIFIER_TLSLDM] = "tlsldm",
        [SPECIFIER_GOTTPOFF] = "gottpoff",
        [SPECIFIER_TPOFF] = "tpoff",
        [SPECIFIER_NTPOFF] = "ntpoff",
        [SPECIFIER_DTPOFF] = "dtpoff",
        [SPECIFIER_GOTNTPOFF] = "gotntpoff",
        [SPECIFIER_INDNTPOFF] = "indntpoff",
        [SPECIFIER_TLSDESC] = "tlsdesc",
        [SPECIFIER_TLSCALL] = "tlscall",
    };
    const char *start = gas->cursor++;
    char buffer[GAS_WORD_CAPACITY];
    lode_string written = gas_consume_word(gas);
    lode_string name = gas_to_lower_case(buffer, written);
    if (gas->specifier)
        return gas_error(gas, start, "an expression can have only one relocation specifier");
    for (object_specifier specifier = SPECIFIER_PLT; name.size && specifier < COUNT_OF(names);
         specifier++) {
        if (!string_equal(name, string_from(names[specifier])))
            continue;
        gas->specifier = specifier;
        gas_peek(gas);
        if (specifier != SPECIFIER_PLT && specifier != SPECIFIER_SIZE)
            gas_require_got(gas);
        return true;
    }
    return gas_error(gas, start, "'@%.*s' is not a relocation specifier", STRING_ARGS(written));
}

/* Parses the expression of an .eqv again, where it was written. */
static bool parse_lazy_symbol(gas_state *gas, gas_location location, gas_value *value)
{
    const char *cursor = gas->cursor;
    const char *statement = gas->statement;
    gas_buffer *buffer = gas->input.buffer;
    gas->input.buffer = gas_find_buffer(gas, location);
    gas->cursor = gas->statement =
        gas->input.buffer->text.data + (location - gas->input.buffer->start);
    bool is_valid = gas_parse_operand_expression(gas, PRECEDENCE_NONE, value);
    gas->input.buffer = buffer;
    gas->cursor = cursor;
    gas->statement = statement;
    return is_valid;
}

static bool use_equated_symbol(gas_state *gas, object_symbol_id id, const char *text,
                               gas_value *value)
{
    const object_symbol *symbol = gas_get_symbol(gas, id);
    x86_register reg =
        symbol->section == OBJECT_EXPRESSION ? gas_get_expression(gas, symbol)->reg : 0;
    if (reg) {
        *value = (gas_value){.terms.addend = 1, .reg = reg};
        return gas->accepts_registers ||
               gas_error(gas, text, "'%.*s' stands for a register, which is not allowed here",
                         STRING_ARGS(symbol->name));
    }
    object_value simplified = value->terms;
    if (*gas->cursor != '@' && gas_simplify(gas, &simplified) && object_is_constant(simplified))
        value->terms = simplified;
    else
        gas_get_details(gas, id)->is_referenced = true;
    return true;
}

static bool parse_symbol(gas_state *gas, gas_value *value)
{
    const char *start = gas->cursor;
    lode_string name;
    if (!gas_parse_name(gas, &name))
        return false;
    if (name.size == 1 && (*start == '.' || (*start == '$' && gas->is_intel))) {
        value->terms = gas_get_location_counter(gas);
        return true;
    }
    object_symbol_id id = value->terms.plus = gas_obtain_symbol(gas, name);
    gas_symbol *details = gas_get_details(gas, id);
    object_section_id section = gas_get_symbol(gas, id)->section;
    if (UNLIKELY(details->is_lazy))
        return parse_lazy_symbol(gas, details->location, value);
    if (section == OBJECT_ABSOLUTE || section == OBJECT_EXPRESSION)
        return use_equated_symbol(gas, id, start, value);
    details->is_referenced = true;
    if (UNLIKELY(id == gas->symbols.got) && gas->accepts_specifier && *gas->cursor != '@')
        gas->specifier = SPECIFIER_GOTPC;
    return true;
}

/* ---- Operands ---- */

static bool parse_unary(gas_state *gas, gas_value *value);

static bool apply_operator(gas_state *gas, const char *text, gas_operator operator, gas_value *left,
                           gas_value right)
{
    if (LIKELY(!left->reg && !right.reg)) {
        const char *error = gas_apply_operator(gas, operator, &left->terms, right.terms);
        return !error || gas_error(gas, text, "%s", error);
    }
    if (operator == OPERATOR_EQUAL || operator == OPERATOR_NOT_EQUAL) {
        *left = (gas_value){.terms.addend =
                                -((left->reg == right.reg) == (operator == OPERATOR_EQUAL))};
        return true;
    }
    if (operator != OPERATOR_MULTIPLY || !gas->is_intel || (left->reg && right.reg) ||
        !object_is_constant(left->terms) || !object_is_constant(right.terms))
        return gas_error(gas, text, "this operator cannot be applied to a register");
    left->reg |= right.reg;
    left->terms.addend = (int64_t)((uint64_t)left->terms.addend * (uint64_t)right.terms.addend);
    return true;
}

/* Each unary operator is a binary one with a constant on its left. */
static bool parse_unary_operator(gas_state *gas, const char *text, char sign, gas_value *value)
{
    gas_value operand;
    if (!parse_unary(gas, &operand))
        return false;
    if (sign == '+') {
        *value = operand;
        return true;
    }
    if (sign == '!')
        return apply_operator(gas, text, OPERATOR_EQUAL, &operand, *value) &&
               apply_operator(gas, text, OPERATOR_SUBTRACT, value, operand);
    value->terms.addend = sign == '~' ? -1 : 0;
    return apply_operator(gas, text, sign == '~' ? OPERATOR_XOR : OPERATOR_SUBTRACT, value,
                          operand);
}

/* Outside 64-bit mode, the names of its registers are ordinary symbols. */
static bool consume_bare_register(gas_state *gas, gas_value *value)
{
    const char *start = gas->cursor;
    x86_register reg = gas_consume_register(gas);
    if (reg && gas->mode.bits != 64 &&
        (X86_CLASS_OF(reg) == X86_CLASS_GPR64 || reg == REGISTER_RIP)) {
        gas->cursor = start;
        return false;
    }
    *value = (gas_value){.terms.addend = reg != 0, .reg = reg};
    return reg;
}

static bool parse_name_operand(gas_state *gas, gas_value *value)
{
    const char *start = gas->cursor;
    if (gas->accepts_registers && gas->has_bare_registers && consume_bare_register(gas, value))
        return true;
    if (gas->is_intel && fold_case(*start) == 'n' && gas_consume_keyword(gas, "not"))
        return parse_unary_operator(gas, start, '~', value);
    return parse_symbol(gas, value);
}

static bool parse_punctuated_operand(gas_state *gas, gas_value *value)
{
    const char *start = gas->cursor++;
    switch (*start) {
    case '(':
    case '[':
        return gas_parse_operand_expression(gas, PRECEDENCE_NONE, value) &&
               gas_expect(gas, *start == '(' ? ')' : ']');
    case '-':
    case '+':
    case '~':
    case '!':
        return parse_unary_operator(gas, start, *start, value);
    case '\'':
        value->terms.addend = gas_consume_character(gas);
        return true;
    case '"':
        gas->cursor = start;
        return parse_symbol(gas, value);
    case '%':
        gas->cursor = start;
        value->terms.addend = 1;
        if (gas->accepts_registers)
            return gas_parse_prefixed_register(gas, &value->reg);
        [[fallthrough]];
    default:
        gas->cursor = start;
        return gas_expected(gas, "an expression");
    }
}

/* unary = ("-" | "+" | "~" | "!") unary | (number | name | register | "(" expression ")")
 * [specifier] */
static bool parse_unary(gas_state *gas, gas_value *value)
{
    char first = gas_peek(gas);
    *value = (gas_value){};
    if (gas_has_class(first, CHARACTER_DIGIT)) {
        if (!parse_number(gas, value))
            return false;
    } else {
        if (gas->expression_depth == MAX_EXPRESSION_DEPTH)
            return gas_error(gas, gas->cursor, "this expression nests more than %u deep",
                             MAX_EXPRESSION_DEPTH);
        gas->expression_depth++;
        bool is_valid = gas_has_class(first, CHARACTER_NAME_START)
                            ? parse_name_operand(gas, value)
                            : parse_punctuated_operand(gas, value);
        gas->expression_depth--;
        if (!is_valid)
            return false;
    }
    if (UNLIKELY(gas_peek(gas) == '@') && gas->accepts_specifier)
        return parse_specifier(gas);
    return true;
}

/* ---- Operators ---- */

static gas_precedence get_precedence(gas_operator operator)
{
    if (operator >= OPERATOR_LOGICAL_AND)
        return operator == OPERATOR_LOGICAL_OR ? PRECEDENCE_LOGICAL_OR : PRECEDENCE_LOGICAL_AND;
    if (operator >= OPERATOR_ADD)
        return operator >= OPERATOR_EQUAL ? PRECEDENCE_COMPARISON : PRECEDENCE_SUM;
    if (operator >= OPERATOR_OR)
        return PRECEDENCE_BITWISE;
    return operator ? PRECEDENCE_PRODUCT : PRECEDENCE_NONE;
}

static gas_operator consume_intel_operator(gas_state *gas)
{
    static const char words[][4] = {
        [OPERATOR_MODULO] = "mod",      [OPERATOR_SHIFT_LEFT] = "shl",
        [OPERATOR_SHIFT_RIGHT] = "shr", [OPERATOR_OR] = "or",
        [OPERATOR_XOR] = "xor",         [OPERATOR_AND] = "and",
        [OPERATOR_EQUAL] = "eq",        [OPERATOR_NOT_EQUAL] = "ne",
        [OPERATOR_LESS] = "lt",         [OPERATOR_LESS_OR_EQUAL] = "le",
        [OPERATOR_GREATER] = "gt",      [OPERATOR_GREATER_OR_EQUAL] = "ge",
    };
    for (gas_operator operator = OPERATOR_MODULO; operator < (gas_operator)COUNT_OF(words);
         operator++) {
        if (*words[operator] && gas_consume_keyword(gas, words[operator]))
            return operator;
    }
    return OPERATOR_NONE;
}

static gas_operator consume_operator(gas_state *gas)
{
    static const struct {
        char text[3];
        gas_operator operator;
    } operators[] = {
        {"-", OPERATOR_SUBTRACT},     {"+", OPERATOR_ADD},
        {"*", OPERATOR_MULTIPLY},     {"/", OPERATOR_DIVIDE},
        {"%", OPERATOR_MODULO},       {"^", OPERATOR_XOR},
        {"<<", OPERATOR_SHIFT_LEFT},  {"<=", OPERATOR_LESS_OR_EQUAL},
        {"<>", OPERATOR_NOT_EQUAL},   {"<", OPERATOR_LESS},
        {">>", OPERATOR_SHIFT_RIGHT}, {">=", OPERATOR_GREATER_OR_EQUAL},
        {">", OPERATOR_GREATER},      {"==", OPERATOR_EQUAL},
        {"!=", OPERATOR_NOT_EQUAL},   {"!!", OPERATOR_XOR},
        {"!", OPERATOR_OR_NOT},       {"&&", OPERATOR_LOGICAL_AND},
        {"&", OPERATOR_AND},          {"||", OPERATOR_LOGICAL_OR},
        {"|", OPERATOR_OR},
    };
    if (!gas_has_class(*gas->cursor, CHARACTER_OPERATOR))
        return consume_intel_operator(gas);
    /* Spaces may separate the characters of an operator. */
    const char *second = gas_skip_class(gas->cursor + 1, CHARACTER_SPACE);
    for (size_t index = 0; index < COUNT_OF(operators); index++) {
        const char *text = operators[index].text;
        if (text[0] == *gas->cursor && (!text[1] || text[1] == *second)) {
            gas->cursor = second + (text[1] != '\0');
            return operators[index].operator;
        }
    }
    return OPERATOR_NONE;
}

bool gas_parse_operators(gas_state *gas, gas_precedence limit, gas_value *value)
{
    unsigned operator_classes = CHARACTER_OPERATOR | (gas->is_intel ? CHARACTER_NAME_START : 0);
    while (gas_has_class(gas_peek(gas), operator_classes)) {
        const char *text = gas->cursor;
        gas_operator operator = consume_operator(gas);
        if (get_precedence(operator) <= limit) {
            gas->cursor = text;
            break;
        }
        gas_value right;
        if (!gas_parse_operand_expression(gas, get_precedence(operator), &right) ||
            !apply_operator(gas, text, operator, value, right))
            return false;
    }
    return true;
}

/* expression = unary {operator unary} */
bool gas_parse_operand_expression(gas_state *gas, gas_precedence limit, gas_value *value)
{
    return parse_unary(gas, value) &&
           (!gas_has_class(*gas->cursor, CHARACTER_OPERATOR | CHARACTER_NAME_START) ||
            gas_parse_operators(gas, limit, value));
}

/* ---- Entry points ---- */

bool gas_parse_expression(gas_state *gas, object_value *value)
{
    gas_value parsed;
    bool is_valid = gas_parse_operand_expression(gas, PRECEDENCE_NONE, &parsed);
    *value = parsed.terms;
    return is_valid;
}

bool gas_parse_value(gas_state *gas, gas_value *value)
{
    gas->accepts_registers = true;
    bool is_valid = gas_parse_operand_expression(gas, PRECEDENCE_NONE, value);
    gas->accepts_registers = false;
    return is_valid;
}

bool gas_require_constant(gas_state *gas, const char *text, object_value *value)
{
    if (object_is_constant(*value) || (gas_simplify(gas, value) && object_is_constant(*value)))
        return true;
    gas_error(gas, gas_skip_class(text, CHARACTER_SPACE),
              "this value must be a constant that is known here");
    const object_symbol *symbol = gas_get_symbol(gas, value->plus ? value->plus : value->minus);
    while (symbol->section == OBJECT_EXPRESSION && gas_get_expression(gas, symbol)->left.plus &&
           gas_get_symbol(gas, gas_get_expression(gas, symbol)->left.plus) < symbol)
        symbol = gas_get_symbol(gas, gas_get_expression(gas, symbol)->left.plus);
    if (symbol->section == OBJECT_UNDEFINED)
        gas_note(gas, "'%.*s' is not defined before this line", STRING_ARGS(symbol->name));
    else if (value->plus && value->minus)
        gas_note(
            gas,
            "the distance between labels is not known yet if a jump or padding lies between them");
    return false;
}

bool gas_parse_constant(gas_state *gas, int64_t *number)
{
    const char *start = gas->cursor;
    object_value value;
    bool is_valid = gas_parse_expression(gas, &value) && gas_require_constant(gas, start, &value);
    *number = value.addend;
    return is_valid;
}

bool gas_parse_bounded(gas_state *gas, const char *name, int64_t min, int64_t max, int64_t *number)
{
    gas_peek(gas);
    const char *start = gas->cursor;
    return gas_parse_constant(gas, number) &&
           ((*number >= min && *number <= max) ||
            gas_error(gas, start, "the %s must be from %ld to %ld, not %ld", name, min, max,
                      *number));
}
