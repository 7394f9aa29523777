/* The state of one thread's LLVM disassembler. */
#pragma once

#include "disasm/llvm/library.h"
#include "disasm/llvm/riscv.h"

/* An instruction whose target is still relative to its address: see asm_statement. */
typedef struct {
    uint32_t word;
    uint16_t alignment_mask;
    uint8_t block_length;
    disasm_instruction instruction;
} relative_instruction;

/* The start of a relative_instruction. One with a longer text is not cached. */
typedef struct {
    alignas(relative_instruction) char bytes[128];
} decoder_cache_entry;

enum {
    DECODER_CACHE_BITS = 14
};

struct disasm_decoder {
    disasm_decoder *next_idle;
    disasm_llvm *llvm;
    const disasm_style *style;  /* of the current user */
    disasm_style configuration; /* owns its `riscv_architecture` */
    void *context;
    void *intel_context;        /* x86 only */
    decoder_cache_entry *cache; /* by encoding; null for x86 */

    uint8_t remaining_block_length; /* of a Thumb IT or VPT block */
    riscv_address_tracker addresses;
};

/* Makes LLVM leave an unfinished IT or VPT block. */
void decoder_end_block(disasm_decoder *decoder);
