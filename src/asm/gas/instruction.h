/* An instruction on its way from text to bytes: parse, adjust, encode. */
#pragma once

#include "asm/gas/context.h"
#include "asm/gas/prefixes.h"
#include "x86/gnu.h"

/* What x86_operand does not record. */
typedef struct {
    object_value value;
    lode_string text;
    x86_register segment;
    object_specifier specifier;
    bool is_indirect; /* as a branch target */
} gas_operand;

/* After parsing, operands are in Intel's order. */
typedef struct {
    x86_instruction x86;
    gas_operand operands[X86_MAX_OPERANDS];
    lode_string name;
    gas_mnemonic mnemonic;
    gas_prefixes prefixes;
    x86_mode mode;
    x86_direction direction;
    bool prefers_rex;
    uint8_t displacement_size; /* from {disp8} and its like */
} gas_instruction;

/* Stands for the N of {1toN} where only the other operands determine it. */
constexpr uint8_t IMPLIED_BROADCAST = UINT8_MAX;

/* The cursor is after `name`. `keyword` is nullptr if the statement starts with a pseudo-prefix. */
bool gas_assemble_instruction(gas_state *gas, lode_string name, const gas_keyword *keyword);

/* ---- operands.c ---- */

[[nodiscard]] bool gas_parse_operands(gas_state *gas, gas_instruction *instruction);

/* Sets the immediate or the displacement of operand `index`, with the specifier that was parsed. */
void gas_set_operand_value(gas_state *gas, gas_instruction *instruction, unsigned index,
                           object_value value);

/* ---- att_operand.c and intel_operand.c ---- */

[[nodiscard]] bool gas_parse_att_operand(gas_state *gas, gas_instruction *instruction,
                                         unsigned index);
[[nodiscard]] bool gas_parse_intel_operand(gas_state *gas, gas_instruction *instruction,
                                           unsigned index);

/* ---- adjust.c: makes the operands those that the instruction table expects ---- */

[[nodiscard]] bool gas_adjust_instruction(gas_state *gas, gas_instruction *instruction);

/* Adds a prefix that an operand or a suffix implies. */
[[nodiscard]] bool gas_imply_prefix(gas_state *gas, gas_instruction *instruction, uint8_t byte);

[[nodiscard]] bool gas_adjust_string(gas_state *gas,
                                     gas_instruction *instruction); /* string_operands.c */
[[nodiscard]] bool gas_adjust_branch(gas_state *gas, gas_instruction *instruction); /* branch.c */

/* Whether the instruction is a jump that layout may lengthen, and appending such a one. */
bool gas_is_relaxable(const gas_instruction *instruction);
void gas_append_jump(gas_state *gas, const gas_instruction *instruction);

/* ---- encode.c ---- */

[[nodiscard]] bool gas_encode_instruction(gas_state *gas, gas_instruction *instruction);

/* Returns the index of the first memory operand, or -1. */
static inline int gas_find_memory_operand(const gas_instruction *instruction)
{
    for (int index = 0; index < instruction->x86.operand_count; index++) {
        if (instruction->x86.operands[index].kind == X86_OPERAND_MEMORY)
            return index;
    }
    return -1;
}
