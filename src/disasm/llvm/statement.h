/* An instruction as LLVM prints it, split into a mnemonic and operands. One file for each
 * instruction set then edits it into the syntax of GNU objdump. */
#pragma once

#include "base/compiler.h"
#include "disasm/disasm.h"

#include <string.h>

enum {
    MAX_OPERAND_COUNT = 10,
    OPERAND_CAPACITY = 192, /* for a list of 32 registers */
};

typedef char operand_text[OPERAND_CAPACITY];

typedef struct {
    uint32_t word; /* a 32-bit Thumb instruction has its first halfword in the upper half */
    uint8_t length;
    char mnemonic[32];
    size_t operand_count;
    operand_text operands[MAX_OPERAND_COUNT];
    char suffix[96];

    /* The target is the instruction's address without the bits of `alignment_mask`, plus the
     * offset. */
    disasm_target_kind target_kind;
    int64_t target_offset;
    uint16_t alignment_mask;
    const char *target_prefix;

    uint8_t block_length; /* the number of following instructions that this one predicates */
} asm_statement;

/* Splits `text` at the commas that are outside brackets. */
void statement_parse(asm_statement *statement, const char *text);

/* Joins the statement. `result->target` receives the offset of the target. */
void statement_format(const asm_statement *statement, const char *after_mnemonic,
                      const char *separator, disasm_instruction *result);

/* `list` is a space-separated list of names, with a space at either end. */
bool is_name_in_list(const char *name, const char *list);

static inline bool has_mnemonic(const asm_statement *statement, const char *mnemonic)
{
    return strcmp(statement->mnemonic, mnemonic) == 0;
}

static inline bool has_text_prefix(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* An empty string if there is no operand. */
static inline char *get_last_operand(asm_statement *statement)
{
    return statement->operands[statement->operand_count - (statement->operand_count > 0)];
}

/* Parses an operand that is entirely an integer, with an optional '#'. */
bool parse_immediate(const char *operand, int64_t *value);

/* The arguments may point into the text that is replaced. */
PRINTF_LIKE(2) void set_operand(operand_text operand, const char *format, ...);
PRINTF_LIKE(2) void set_mnemonic(asm_statement *statement, const char *format, ...);
PRINTF_LIKE(2) void append_suffix(asm_statement *statement, const char *format, ...);

void insert_operand(asm_statement *statement, size_t index, const char *text);
void remove_statement_operand(asm_statement *statement, size_t index);

/* Replaces every occurrence. */
void replace_text(operand_text operand, const char *old_text, const char *new_text);

/* Turns the last operand, if it is an integer, into a target `bias` bytes beyond it. */
void convert_branch_operand(asm_statement *statement, int64_t bias, uint16_t alignment_mask);

/* ---- The instruction sets. The first kind of function takes a decoded statement; the second
 * describes an encoding that LLVM rejects. ---- */

void aarch64_convert_statement(asm_statement *statement);
void aarch64_describe_invalid(asm_statement *statement);

void arm_convert_statement(asm_statement *statement, const disasm_style *style);
void arm_describe_invalid(asm_statement *statement);

void riscv_convert_statement(asm_statement *statement, const disasm_style *style);
void riscv_describe_invalid(asm_statement *statement, const uint8_t *bytes);
