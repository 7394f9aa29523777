/* One operand in Intel syntax. It is a sum, whose terms are numbers, symbols, registers and further
 * sums in brackets; "8[rax]" means "[8 + rax]". */
#include "asm/gas/evaluate.h"
#include "asm/gas/expression.h"
#include "asm/gas/instruction.h"
#include "asm/gas/messages.h"
#include "asm/gas/mnemonic.h"
#include "asm/gas/registers.h"
#include "asm/gas/scanner.h"

constexpr unsigned MAX_BRACKET_DEPTH = 100;

typedef struct {
    gas_state *gas;
    x86_operand *operand;
    gas_operand *details;
    object_value sum;
    unsigned depth; /* of brackets */
    bool has_brackets;
    bool has_offset;
    bool has_flat;
    bool has_number;
    bool has_lone_register;
} operand_parser;

/* ---- Keywords ---- */

/* size = name ("ptr" | "bcst") */
static bool consume_size(operand_parser *parser)
{
    static const struct {
        char name[8];
        uint8_t size;
        x86_operand_flag flag;
    } sizes[] = {
        {"qword", 8, 0},     {"dword", 4, 0},    {"byte", 1, 0},     {"word", 2, 0},
        {"xmmword", 16, 0},  {"ymmword", 32, 0}, {"zmmword", 64, 0}, {"tbyte", 10, 0},
        {"oword", 16, 0},    {"mmword", 8, 0},   {"fword", 6, 0},    {"near", 0, X86_NEAR},
        {"far", 0, X86_FAR},
    };
    gas_state *gas = parser->gas;
    const char *start = gas->cursor;
    lode_string name = gas_consume_word(gas);
    lode_string kind = gas_consume_word(gas);
    bool is_broadcast = string_equal_any_case(kind, STRING("bcst"));
    bool is_size = is_broadcast || string_equal_any_case(kind, STRING("ptr"));
    for (size_t index = 0; is_size && index < COUNT_OF(sizes); index++) {
        if (!string_equal_any_case(name, string_from(sizes[index].name)))
            continue;
        parser->operand->size = parser->operand->size ? parser->operand->size : sizes[index].size;
        parser->operand->flags |= sizes[index].flag;
        parser->operand->broadcast = is_broadcast ? IMPLIED_BROADCAST : 0;
        return true;
    }
    gas->cursor = start;
    return false;
}

static bool consume_keyword(operand_parser *parser)
{
    gas_state *gas = parser->gas;
    if (!gas_has_class(gas_peek(gas), CHARACTER_NAME_START))
        return false;
    const char *start = gas->cursor;
    lode_string word = gas_consume_word(gas);
    char next = gas_peek(gas);
    if (next == ':' && string_equal_any_case(word, STRING("flat"))) {
        gas->cursor++;
        return parser->has_flat = true;
    }
    if (next != ',' && !gas_is_at_end(gas) && string_equal_any_case(word, STRING("offset")))
        return parser->has_offset = true;
    /* The size of a jump is chosen by layout. */
    if (gas_has_class(next, CHARACTER_NAME) && string_equal_any_case(word, STRING("short")))
        return true;
    gas->cursor = start;
    return gas_has_class(next, CHARACTER_NAME_START) && consume_size(parser);
}

/* ---- Terms ---- */

static bool is_vector(x86_register reg)
{
    return X86_CLASS_OF(reg) >= X86_CLASS_XMM && X86_CLASS_OF(reg) <= X86_CLASS_ZMM;
}

static bool add_register(operand_parser *parser, lode_string text, gas_value term)
{
    x86_operand *operand = parser->operand;
    int64_t scale = term.terms.addend;
    bool is_scaled = memchr(text.data, '*', text.size);
    if (!parser->depth) {
        if (parser->has_lone_register || is_scaled)
            return gas_error_in(parser->gas, text,
                                "the registers of an address must be in brackets");
        parser->has_lone_register = true;
    }
    if (scale != 1 && scale != 2 && scale != 4 && scale != 8)
        return gas_error_in(parser->gas, text, "the scale must be 1, 2, 4 or 8");
    if (!operand->reg && !is_scaled && !(parser->depth && is_vector(term.reg))) {
        operand->reg = term.reg;
    } else if (!operand->index) {
        operand->index = term.reg;
        operand->scale = (uint8_t)scale;
    } else {
        return gas_error_in(parser->gas, text, "an address can have only one base and one index");
    }
    return true;
}

static bool parse_sum(operand_parser *parser, bool is_negative);

static bool parse_brackets(operand_parser *parser, bool is_negative)
{
    if (parser->depth == MAX_BRACKET_DEPTH)
        return gas_error(parser->gas, parser->gas->cursor, "brackets nest more than %u deep",
                         MAX_BRACKET_DEPTH);
    parser->has_brackets = true;
    parser->depth++;
    bool is_valid = parse_sum(parser, is_negative) && gas_expect(parser->gas, ']');
    parser->depth--;
    return is_valid;
}

/* term = {keyword | segment ":"} ("[" sum "]" | expression) */
static bool parse_term(operand_parser *parser, bool is_negative)
{
    gas_state *gas = parser->gas;
    gas_value term;
    const char *start;
    do {
        while (consume_keyword(parser))
            continue;
        if (gas_consume(gas, '['))
            return parse_brackets(parser, is_negative);
        start = gas->cursor;
        if (!gas_parse_operand_expression(gas, PRECEDENCE_SUM, &term))
            return false;
        if (X86_CLASS_OF(term.reg) == X86_CLASS_SEGMENT && *gas->cursor == ':')
            parser->details->segment = term.reg;
    } while (X86_CLASS_OF(term.reg) == X86_CLASS_SEGMENT && gas_consume(gas, ':'));
    lode_string text = {start, (size_t)(gas->cursor - start)};
    if (term.reg)
        return is_negative ? gas_error_in(gas, text, "a register cannot be subtracted")
                           : add_register(parser, text, term);
    parser->has_number = true;
    gas_apply_operator(gas, is_negative ? OPERATOR_SUBTRACT : OPERATOR_ADD, &parser->sum,
                       term.terms);
    return true;
}

/* sum = term {["+" | "-"] term}, where only a term in brackets needs no sign */
static bool parse_sum(operand_parser *parser, bool is_negative)
{
    gas_state *gas = parser->gas;
    for (char sign = '+'; sign == '+' || sign == '-' || sign == '[';) {
        if (!parse_term(parser, is_negative != (sign == '-')))
            return false;
        sign = gas_peek(gas);
        gas->cursor += sign == '+' || sign == '-';
    }
    return true;
}

/* A symbol on its own is a memory operand, but the difference of two labels is an immediate. */
static bool is_memory(const operand_parser *parser)
{
    const x86_operand *operand = parser->operand;
    if (operand->reg || operand->index)
        return true;
    if (parser->has_offset)
        return false;
    if (parser->has_brackets || parser->details->segment || parser->has_flat)
        return true;
    object_value sum = parser->sum;
    return gas_simplify(parser->gas, &sum) && sum.plus && !sum.minus;
}

bool gas_parse_intel_operand(gas_state *gas, gas_instruction *instruction, unsigned index)
{
    x86_operand *operand = &instruction->x86.operands[index];
    operand_parser parser = {gas, operand, .details = &instruction->operands[index]};
    const char *start = gas->cursor;
    if (!parse_sum(&parser, false))
        return false;
    if (parser.has_lone_register) {
        operand->kind = X86_OPERAND_REGISTER;
        operand->size = 0;
        parser.details->is_indirect = true;
        return !(parser.has_number || parser.has_brackets || parser.details->segment) ||
               gas_error(gas, start, "the registers of an address must be in brackets");
    }
    gas_value value = {.terms = parser.sum};
    if (!gas_parse_operators(gas, PRECEDENCE_NONE, &value))
        return false;
    parser.sum = value.terms;
    gas_set_operand_value(gas, instruction, index, value.terms);
    operand->kind = is_memory(&parser) ? X86_OPERAND_MEMORY : X86_OPERAND_IMMEDIATE;
    if (instruction->mnemonic.rule >= RULE_JUMP) {
        parser.details->is_indirect =
            parser.has_brackets || parser.details->segment || operand->size;
        operand->kind = parser.details->is_indirect ? X86_OPERAND_MEMORY : X86_OPERAND_IMMEDIATE;
    }
    return true;
}
