/* RISC-V's instruction lengths, ISA strings, and addresses that take two instructions. */
#pragma once

#include "disasm/disasm.h"

enum {
    RISCV_FEATURES_CAPACITY = 2048
};

/* The values that LUI and AUIPC have left in the registers. */
typedef struct {
    uint32_t known_registers; /* a bit for each */
    uint64_t values[32];
} riscv_address_tracker;

/* The length in bytes is encoded in the low bits. Those above 8 bytes are not defined. */
static inline uint8_t riscv_get_length(uint32_t first_halfword)
{
    int trailing_ones = __builtin_ctz(~first_halfword);
    return trailing_ones < 2    ? 2
           : trailing_ones < 5  ? 4
           : trailing_ones == 5 ? 6
           : trailing_ones == 6 ? 8
                                : 2;
}

/* Converts an ISA string, or null, to LLVM's list of features. Unknown extensions are left out. */
void riscv_list_features(char features[RISCV_FEATURES_CAPACITY], const char *architecture);

/* Sets the instruction's target if it completes an address. Call it for each instruction in order.
 */
void riscv_track_address(riscv_address_tracker *tracker, const disasm_style *style, uint32_t word,
                         uint64_t address, disasm_instruction *instruction);
