/* One operand in AT&T syntax. */
#include "asm/gas/evaluate.h"
#include "asm/gas/expression.h"
#include "asm/gas/instruction.h"
#include "asm/gas/messages.h"
#include "asm/gas/registers.h"
#include "asm/gas/scanner.h"
#include "asm/gas/symbols.h"

/* A register, or a symbol that stands for one. */
static bool parse_register(gas_state *gas, x86_register *reg)
{
    if (LIKELY(gas_peek(gas) == '%'))
        return gas_parse_prefixed_register(gas, reg);
    const char *start = gas->cursor;
    gas_value value;
    if (!gas_parse_operand_expression(gas, PRECEDENCE_NONE, &value))
        return false;
    *reg = value.reg;
    gas->cursor = value.reg ? gas->cursor : start;
    return value.reg || gas_expected(gas, "a register");
}

/* Whether the parenthesis at the cursor starts the registers, and not the displacement. */
static bool starts_registers(gas_state *gas)
{
    const char *start = gas->cursor++;
    char first = gas_peek(gas);
    bool is_register =
        first == '%' || first == ',' || (gas->has_bare_registers && gas_consume_register(gas));
    if (!is_register && gas_has_class(first, CHARACTER_NAME_START)) {
        object_symbol_id id = map_get(&gas->symbols.ids, gas_consume_word(gas));
        const object_symbol *symbol = id ? gas_get_symbol(gas, id) : nullptr;
        is_register =
            symbol && symbol->section == OBJECT_EXPRESSION && gas_get_expression(gas, symbol)->reg;
    }
    gas->cursor = start;
    return is_register;
}

static bool parse_scale(gas_state *gas, x86_operand *operand)
{
    gas_peek(gas);
    const char *start = gas->cursor;
    gas_value scale = {.terms.addend = 1};
    if (*start != ')' && !(gas_parse_operand_expression(gas, PRECEDENCE_NONE, &scale) &&
                           gas_require_constant(gas, start, &scale.terms)))
        return false;
    int64_t number = scale.terms.addend;
    if (scale.reg || (number != 1 && number != 2 && number != 4 && number != 8))
        return gas_error(gas, start, "the scale must be 1, 2, 4 or 8");
    operand->scale = (uint8_t)number;
    return true;
}

/* registers = "(" [base] ["," [index] ["," scale]] ")" */
static bool parse_registers(gas_state *gas, x86_operand *operand)
{
    if (gas_peek(gas) != ',' && !parse_register(gas, &operand->reg))
        return false;
    if (!gas_consume(gas, ','))
        return gas_expect(gas, ')');
    operand->scale = 1;
    if (gas_has_class(gas_peek(gas), CHARACTER_DIGIT))
        return parse_scale(gas, operand) && gas_expect(gas, ')');
    const char *index = gas->cursor;
    if (*index != ',' && !parse_register(gas, &operand->index))
        return false;
    if (gas_get_general_size(operand->index) > 2 && X86_NUMBER_OF(operand->index) == 4)
        return gas_error(gas, index, "the stack pointer cannot be an index");
    return (!gas_consume(gas, ',') || parse_scale(gas, operand)) && gas_expect(gas, ')');
}

/* Parses a register, or the displacement of a memory operand, which may be absent. */
static bool parse_first_part(gas_state *gas, gas_value *value)
{
    char first = gas_peek(gas);
    *value = (gas_value){};
    if (first == '%')
        return gas_parse_prefixed_register(gas, &value->reg);
    return (first == '(' && starts_registers(gas)) ||
           gas_parse_operand_expression(gas, PRECEDENCE_NONE, value);
}

/* operand = "$" expression | ["*"] (register | [segment ":"] [displacement] [registers]) */
bool gas_parse_att_operand(gas_state *gas, gas_instruction *instruction, unsigned index)
{
    x86_operand *operand = &instruction->x86.operands[index];
    gas_operand *details = &instruction->operands[index];
    const char *start = gas->cursor;
    gas_value value;
    if (*start == '$') {
        gas->cursor++;
        if (!gas_parse_operand_expression(gas, PRECEDENCE_NONE, &value))
            return false;
        operand->kind = X86_OPERAND_IMMEDIATE;
        gas_set_operand_value(gas, instruction, index, value.terms);
        return !value.reg || gas_error(gas, start, "an immediate cannot be a register");
    }
    details->is_indirect = gas_consume(gas, '*');
    if (!parse_first_part(gas, &value))
        return false;
    if (X86_CLASS_OF(value.reg) == X86_CLASS_SEGMENT && gas_consume(gas, ':')) {
        details->segment = value.reg;
        details->is_indirect |= gas_consume(gas, '*');
        if (!parse_first_part(gas, &value))
            return false;
        if (value.reg)
            return gas_error(gas, start, "expected an address after the segment, found a register");
    }
    if (value.reg) {
        operand->kind = X86_OPERAND_REGISTER;
        operand->reg = value.reg;
        return true;
    }
    operand->kind = X86_OPERAND_MEMORY;
    gas_set_operand_value(gas, instruction, index, value.terms);
    return !gas_consume(gas, '(') || parse_registers(gas, operand);
}
