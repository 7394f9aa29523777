/* What the operands of both syntaxes share: the list, decorators in braces, and addresses. */
#include "asm/gas/expression.h"
#include "asm/gas/instruction.h"
#include "asm/gas/messages.h"
#include "asm/gas/mnemonic.h"
#include "asm/gas/registers.h"
#include "asm/gas/scanner.h"
#include "x86/prefixes.h"

void gas_set_operand_value(gas_state *gas, gas_instruction *instruction, unsigned index,
                           object_value value)
{
    x86_operand *operand = &instruction->x86.operands[index];
    instruction->operands[index].value = value;
    instruction->operands[index].specifier = gas->specifier;
    if (object_is_constant(value) && !gas->specifier)
        operand->value = value.addend;
    else
        operand->value_kind = X86_VALUE_ELSEWHERE;
}

/* ---- Decorators ---- */

/* rounding = "{" ["rn-" | "rd-" | "ru-" | "rz-"] "sae" "}", where the cursor is after the brace */
static bool consume_rounding(gas_state *gas, x86_instruction *instruction)
{
    static const char names[][4] = {[X86_ROUNDING_NEAREST] = "rn", "rd", "ru", "rz", "sae"};
    const char *start = gas->cursor;
    for (x86_rounding rounding = X86_ROUNDING_NEAREST; rounding <= X86_ROUNDING_SAE; rounding++) {
        if (gas_consume_keyword(gas, names[rounding]) && !instruction->rounding &&
            (rounding == X86_ROUNDING_SAE ||
             (gas_consume(gas, '-') && gas_consume_keyword(gas, "sae")))) {
            instruction->rounding = rounding;
            return true;
        }
        gas->cursor = start;
    }
    return false;
}

static bool consume_broadcast(gas_state *gas, x86_operand *operand)
{
    static const char names[][6] = {"1to2", "1to4", "1to8", "1to16", "1to32"};
    for (unsigned index = 0; index < COUNT_OF(names); index++) {
        if (gas_consume_keyword(gas, names[index])) {
            operand->broadcast = (uint8_t)(2 << index);
            return true;
        }
    }
    return false;
}

/* decorator = "{" (mask | "z" | "1to" count) "}" | rounding */
static bool parse_decorator(gas_state *gas, gas_instruction *instruction, x86_operand *operand)
{
    gas_peek(gas);
    const char *start = gas->cursor;
    if (gas_consume_keyword(gas, "z")) {
        operand->flags |= X86_ZEROING;
    } else if (!consume_broadcast(gas, operand) && !consume_rounding(gas, &instruction->x86)) {
        gas_value mask;
        if (!gas_parse_operand_expression(gas, PRECEDENCE_NONE, &mask))
            return false;
        if (X86_CLASS_OF(mask.reg) != X86_CLASS_MASK || !X86_NUMBER_OF(mask.reg) || operand->mask)
            return gas_error(
                gas, start,
                "expected one mask register from k1 to k7, 'z', a broadcast or a rounding mode");
        operand->mask = mask.reg;
    }
    return gas_expect(gas, '}');
}

/* ---- Addresses ---- */

/* The registers keep the roles that they were written in. */
static bool complete_address(gas_state *gas, gas_instruction *instruction, unsigned index)
{
    x86_operand *operand = &instruction->x86.operands[index];
    gas_operand *details = &instruction->operands[index];
    operand->flags |= X86_SPLIT_ADDRESS | X86_NOSPLIT;
    if (operand->index && X86_CLASS_OF(operand->index) == X86_CLASS_NONE)
        return gas_error_in(gas, details->text, "the instruction pointer cannot be an index");
    if (UNLIKELY(details->specifier == SPECIFIER_TLSCALL))
        operand->value_kind = X86_VALUE_NUMBER;
    if (operand->reg != REGISTER_RIP && operand->reg != REGISTER_EIP) {
        bool is_impossible = instruction->displacement_size == 1 &&
                             (operand->value_kind || operand->value != (int8_t)operand->value);
        if (operand->reg && !is_impossible)
            operand->displacement_size = instruction->displacement_size;
        return true;
    }
    if (operand->index || gas->mode.bits != 64)
        return gas_error_in(gas, details->text,
                            operand->index
                                ? "an address that is relative to rip cannot have an index"
                                : "only 64-bit mode has addresses that are relative to rip");
    if (operand->reg == REGISTER_EIP)
        instruction->x86.prefixes[X86_SLOT_ADDRESS_SIZE] = X86_ASP;
    operand->reg = 0;
    operand->flags |= X86_REL;
    operand->value_kind = X86_VALUE_ELSEWHERE;
    return true;
}

/* ---- The list ---- */

static bool parse_operand(gas_state *gas, gas_instruction *instruction, unsigned index)
{
    x86_operand *operand = &instruction->x86.operands[index];
    gas_operand *details = &instruction->operands[index];
    const char *start = gas->cursor;
    *operand = (x86_operand){};
    *details = (gas_operand){};
    gas->specifier = SPECIFIER_NONE;
    if (!(gas->is_intel ? gas_parse_intel_operand : gas_parse_att_operand)(gas, instruction, index))
        return false;
    details->text = (lode_string){start, (size_t)(gas->cursor - start)};
    while (UNLIKELY(gas_consume(gas, '{'))) {
        if (!parse_decorator(gas, instruction, operand))
            return false;
    }
    if (UNLIKELY(operand->kind == X86_OPERAND_REGISTER &&
                 X86_CLASS_OF(operand->reg) == X86_CLASS_NONE))
        return gas_error_in(gas, details->text,
                            "the instruction pointer can only be the base of an address");
    return operand->kind != X86_OPERAND_MEMORY || complete_address(gas, instruction, index);
}

static bool parse_list(gas_state *gas, gas_instruction *instruction)
{
    do {
        if (gas_consume(gas, '{')) {
            if (!consume_rounding(gas, &instruction->x86))
                return gas_expected(gas, "a rounding mode such as 'rn-sae'");
            if (!gas_expect(gas, '}'))
                return false;
        } else if (instruction->x86.operand_count == X86_MAX_OPERANDS) {
            return gas_error(gas, gas->cursor, "an instruction has at most %d operands",
                             X86_MAX_OPERANDS);
        } else if (!parse_operand(gas, instruction, instruction->x86.operand_count++)) {
            return false;
        }
        /* In Intel syntax, a far target is "segment:offset". */
    } while (gas_consume(gas, ',') ||
             (gas->is_intel && instruction->mnemonic.rule >= RULE_JUMP && gas_consume(gas, ':')));
    return true;
}

/* AT&T syntax keeps Intel's order where neither operand is a destination. */
static bool is_reversed(const gas_instruction *instruction)
{
    uint8_t rule = instruction->mnemonic.rule;
    return rule != RULE_IMPLIED_REGISTERS && rule != RULE_IMPLIED_STACK && rule < RULE_JUMP;
}

static void reverse_operands(gas_instruction *instruction)
{
    for (int low = 0, high = instruction->x86.operand_count - 1; low < high; low++, high--) {
        x86_operand operand = instruction->x86.operands[low];
        instruction->x86.operands[low] = instruction->x86.operands[high];
        instruction->x86.operands[high] = operand;
        gas_operand details = instruction->operands[low];
        instruction->operands[low] = instruction->operands[high];
        instruction->operands[high] = details;
    }
}

bool gas_parse_operands(gas_state *gas, gas_instruction *instruction)
{
    if (gas_is_at_end(gas))
        return true;
    gas->accepts_registers = gas->accepts_specifier = true;
    bool is_valid = parse_list(gas, instruction);
    gas->accepts_registers = gas->accepts_specifier = false;
    if (!is_valid || (!gas_is_at_end(gas) && !gas_expected(gas, "',' or the end of the statement")))
        return false;
    if (!gas->is_intel && is_reversed(instruction))
        reverse_operands(instruction);
    return true;
}
