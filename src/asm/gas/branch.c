/* Jumps and calls. */
#include "asm/gas/input.h"
#include "asm/gas/instruction.h"
#include "asm/gas/messages.h"
#include "asm/gas/mnemonic.h"
#include "asm/gas/registers.h"
#include "x86/prefixes.h"

constexpr uint8_t FAR_POINTER_SIZE = 6;

/* The operand size, in bytes, from the suffix, a prefix or the mode. */
static uint8_t get_branch_size(const gas_state *gas, gas_instruction *instruction)
{
    bool has_prefix = instruction->prefixes.bytes[SLOT_OPERAND_SIZE];
    if (instruction->mnemonic.size)
        return instruction->mnemonic.size;
    if (gas->has_32_bit_stack && instruction->mnemonic.rule == RULE_CALL)
        return 4;
    if (gas->mode.bits == 64)
        return 8;
    return (gas->mode.bits == 16) != has_prefix ? 2 : 4;
}

/* Outside 64-bit mode, the encoder derives the prefix from the size again. */
static uint8_t consume_branch_size(const gas_state *gas, gas_instruction *instruction)
{
    uint8_t size = get_branch_size(gas, instruction);
    if (gas->mode.bits != 64)
        instruction->prefixes.bytes[SLOT_OPERAND_SIZE] = 0;
    return size;
}

static void adjust_far_pointer(const gas_state *gas, gas_instruction *instruction)
{
    x86_operand *operands = instruction->x86.operands;
    operands[0].flags = X86_BEFORE_COLON;
    operands[1].size = consume_branch_size(gas, instruction);
}

static bool adjust_indirect(gas_state *gas, gas_instruction *instruction)
{
    x86_operand *target = &instruction->x86.operands[0];
    uint8_t suffix = instruction->mnemonic.size;
    if (!instruction->operands[0].is_indirect)
        gas_warn(gas, instruction->operands[0].text.data,
                 "an indirect branch should have '*' before its operand");
    if (target->kind == X86_OPERAND_REGISTER) {
        if (instruction->mnemonic.rule == RULE_FAR_BRANCH ||
            (suffix && suffix != gas_get_general_size(target->reg)))
            return gas_error(gas, instruction->name.data, "'%.*s' cannot take this register",
                             STRING_ARGS(instruction->name));
        return true;
    }
    /* In Intel syntax, the size of a far pointer includes the segment. */
    if (target->size == FAR_POINTER_SIZE || target->size == 10 ||
        (target->size == 4 && gas->mode.bits != 32)) {
        target->flags |= X86_FAR;
        target->size -= 2;
    } else if (instruction->mnemonic.rule == RULE_FAR_BRANCH || target->flags & X86_FAR) {
        target->flags |= X86_FAR;
        target->size = consume_branch_size(gas, instruction);
        target->size = target->size == 8 && !suffix ? 4 : target->size;
    } else if (!target->size) {
        target->size = consume_branch_size(gas, instruction);
    }
    return target->size != 2 || target->flags & X86_FAR || gas->mode.bits != 64 ||
           gas_error(gas, instruction->name.data,
                     "a near branch of 16 bits is not supported in 64-bit mode");
}

static bool adjust_direct(gas_state *gas, gas_instruction *instruction)
{
    x86_operand *target = &instruction->x86.operands[0];
    gas_operand *details = &instruction->operands[0];
    if (!gas->is_intel && target->kind == X86_OPERAND_IMMEDIATE)
        return gas_error_in(gas, details->text, "the target of a branch has no '$'");
    if (target->flags & X86_FAR)
        return gas_error_in(gas, details->text, "a far target is written 'segment:offset'");
    *target = (x86_operand){.kind = X86_OPERAND_IMMEDIATE, .value_kind = X86_VALUE_ELSEWHERE};
    uint8_t rule = instruction->mnemonic.rule;
    if (!details->specifier && gas->mode.bits == 64)
        details->specifier = SPECIFIER_BRANCH;
    if (rule == RULE_LOOP) {
        unsigned counter_bits = 8U * instruction->mnemonic.size;
        if (counter_bits && counter_bits != gas->mode.bits &&
            counter_bits != (gas->mode.bits == 32 ? 16 : 32))
            return gas_error(gas, instruction->name.data,
                             "the counter cannot have %u bits in this mode", counter_bits);
        return !counter_bits || counter_bits == gas->mode.bits ||
               gas_imply_prefix(gas, instruction, PREFIX_ADDRESS_SIZE);
    }
    if (rule > RULE_CALL)
        return !instruction->prefixes.bytes[SLOT_OPERAND_SIZE] ||
               gas_error(gas, gas->statement,
                         "an operand-size prefix is not supported on this branch");
    uint8_t size = consume_branch_size(gas, instruction);
    bool is_narrowed =
        instruction->prefixes.bytes[SLOT_OPERAND_SIZE] && !instruction->prefixes.bytes[SLOT_REX];
    if (gas->mode.bits == 64 ? size != 8 || is_narrowed : size != 2 && size != 4)
        return gas_error(gas, instruction->name.data,
                         "a direct branch cannot have this size in %u-bit mode", gas->mode.bits);
    target->size = size;
    if (instruction->displacement_size > 1)
        target->flags = X86_NEAR;
    return true;
}

bool gas_adjust_branch(gas_state *gas, gas_instruction *instruction)
{
    const x86_operand *target = &instruction->x86.operands[0];
    const gas_operand *details = &instruction->operands[0];
    if (instruction->x86.operand_count == 2 && instruction->mnemonic.rule <= RULE_FAR_BRANCH)
        adjust_far_pointer(gas, instruction);
    if (instruction->x86.operand_count != 1)
        return true;
    bool is_indirect = details->is_indirect || details->segment || target->reg || target->scale ||
                       target->flags & X86_REL || instruction->mnemonic.rule == RULE_FAR_BRANCH;
    return is_indirect ? adjust_indirect(gas, instruction) : adjust_direct(gas, instruction);
}

bool gas_is_relaxable(const gas_instruction *instruction)
{
    const x86_operand *target = &instruction->x86.operands[0];
    return instruction->mnemonic.rule == RULE_JUMP && instruction->x86.operand_count == 1 &&
           target->kind == X86_OPERAND_IMMEDIATE && !target->flags &&
           !instruction->prefixes.bytes[SLOT_LOCK] && !instruction->x86.prefixes[X86_SLOT_SCHEME] &&
           !instruction->x86.prefixes[X86_SLOT_NO_FLAGS] &&
           instruction->operands[0].specifier <= SPECIFIER_PLT;
}

void gas_append_jump(gas_state *gas, const gas_instruction *instruction)
{
    const gas_operand *target = &instruction->operands[0];
    object_section *section = gas->section->output;
    uint8_t size = instruction->x86.operands[0].size;
    gas_prefixes prefixes = instruction->prefixes;
    if (8U * size != gas->mode.bits)
        prefixes.has_any = gas_add_prefix(&prefixes, PREFIX_OPERAND_SIZE);
    for (size_t slot = 0; prefixes.has_any && slot < SLOT_COUNT; slot++)
        buffer_fill(&section->contents, prefixes.bytes[slot], prefixes.bytes[slot] != 0);
    object_append_fragment(
        section,
        (object_fragment){target->value, .source = gas_locate(gas, target->text.data),
                          .kind = FRAGMENT_KIND_JUMP,
                          .opcode = x86_first_form(instruction->x86.mnemonic)->opcode,
                          .displacement_size = size == 2 ? 2 : 4, .specifier = target->specifier});
}
