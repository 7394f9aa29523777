/* Instructions: from their tokens to the encoder, and from the encoder to the output. */
#pragma once

#include "asm/nasm/expression.h"
#include "asm/nasm/keyword.h"

/* What the encoder need not know about an operand. */
typedef struct {
    asm_address address;
    asm_tokens written;
    asm_layout_dependence dependence;
} operand_details;

typedef struct {
    x86_instruction x86;
    operand_details details[X86_MAX_OPERANDS];
    asm_tokens written;
    bool is_relaxable_jump;
} asm_instruction;

static inline void instruction_start(asm_instruction *instruction)
{
    memset(&instruction->x86, 0, offsetof(x86_instruction, operands));
    instruction->is_relaxable_jump = false;
}

/* Takes a prefix if one is next. False after an error. */
bool instruction_parse_prefix(asm_parser *parser, asm_instruction *instruction, bool *is_taken);

/* The parser is at the mnemonic, or at the end of a line of prefixes. */
bool instruction_parse(asm_parser *parser, asm_instruction *instruction);
bool instruction_emit(asm_state *as, asm_instruction *instruction);

/* The two sizes of a jump that was found relaxable. */
void instruction_measure_jump(const asm_state *as, const asm_instruction *jump, asm_fragment *item);

/* The parser is at the operand, the instruction's next one. */
bool operand_parse(asm_parser *parser, asm_instruction *instruction);

/* Reads "{name}" into `buffer` in lower case, and leaves the parser where it is. Returns how many
 * tokens that is, or 0 if no such thing is next. */
size_t parser_peek_braced(const asm_parser *parser, char buffer[KEYWORD_CAPACITY],
                          lode_string *name);
