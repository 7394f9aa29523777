/* Formats one x86 instruction in the syntax of NASM's ndisasm. */
#pragma once

#include <stddef.h>
#include <stdint.h>

constexpr size_t NASM_TEXT_CAPACITY = 192;

typedef struct {
    uint64_t target; /* of a relative branch */
    bool is_branch;
    uint8_t length; /* at least 1 */
    char text[NASM_TEXT_CAPACITY];
} nasm_instruction;

/* `size` is at least 1. If the bytes are no complete instruction, the result is the first of them,
 * as a prefix or as `db`. */
void disasm_format_nasm(unsigned bits, const uint8_t *bytes, size_t size, uint64_t address,
                        nasm_instruction *result);
