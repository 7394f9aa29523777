/* Formats one instruction in the syntax of GNU objdump.
 *
 * Zydis decodes x86. LLVM decodes the other instruction sets, and the x86 encodings that Zydis
 * lacks. Both are shared libraries, so only lode-objdump links this directory; the inspectors call
 * it through a disasm_backend. */
#pragma once

#include "disasm/nasm_syntax.h"

#include <stddef.h>
#include <stdint.h>

enum {
    DISASM_TEXT_CAPACITY = 288,
    DISASM_MAX_BYTES = 15,
};

typedef enum : uint8_t {
    DISASM_UNSUPPORTED,
    DISASM_X86,
    DISASM_AARCH64,
    DISASM_ARM,
    DISASM_THUMB,
    DISASM_RISCV,
} disasm_isa;

/* The 32-bit Arm architectures that assign different meanings to some encodings. */
typedef enum : uint8_t {
    DISASM_ARM_V7,
    DISASM_ARM_V8,
    DISASM_ARM_M_PROFILE,
    DISASM_ARM_V8_1_M,
} disasm_arm_profile;

typedef struct disasm_cache disasm_cache;

/* LLVM's library, loaded on first use, and a pool of idle decoders. Thread-safe. */
typedef struct disasm_llvm disasm_llvm;

/* An LLVM disassembler for one instruction set, used by one thread at a time. It keeps state
 * between consecutive instructions: Thumb's IT blocks, and RISC-V's upper address bits. */
typedef struct disasm_decoder disasm_decoder;

typedef struct {
    disasm_cache *cache; /* for x86; may be null */
    disasm_llvm *llvm;   /* may be null for x86 */
    disasm_isa isa;
    uint8_t bits; /* 16, 32 or 64 */

    bool is_intel;
    bool has_intel_branches; /* in 64 bits, a branch ignores the operand-size prefix */

    disasm_arm_profile arm_profile;
    bool forces_thumb; /* overrides the $a mapping symbols */

    const char *riscv_architecture; /* such as "rv32i2p1_m2p0"; null for the default extensions */
    bool has_global_pointer;
    uint64_t global_pointer;
    bool uses_register_numbers; /* RISC-V's x10 instead of a0, Arm's r11 instead of fp */
} disasm_style;

/* The caller formats the address that an instruction refers to. */
typedef enum : uint8_t {
    DISASM_NO_TARGET,
    DISASM_BRANCH, /* the address is the last operand, and follows the text directly */
    DISASM_DATA,   /* the address goes in a comment, after `target_prefix` */
} disasm_target_kind;

/* A line is the text, the target with its prefix, and the suffix. */
typedef struct {
    uint64_t target;
    const char *target_prefix;
    disasm_target_kind target_kind;
    uint8_t length; /* at least 1 */
    uint8_t text_size;
    uint8_t suffix_size; /* the suffix is stored after the text */
    char text[DISASM_TEXT_CAPACITY];
} disasm_instruction;

/* For x86. `size` is at least 1. An invalid encoding becomes "(bad)", or ".byte" if truncated. */
void disasm_decode(const disasm_style *style, const uint8_t *bytes, size_t size, uint64_t address,
                   disasm_instruction *result);

/* `omits_aliases` applies to RISC-V. */
disasm_llvm *disasm_open_llvm(bool omits_aliases);
void disasm_close_llvm(disasm_llvm *llvm);

/* Loads the library if necessary. Returns null, or a message that names the missing package. */
const char *disasm_load_llvm(disasm_llvm *llvm);

/* That message if x86 bytes were printed as "(bad)" without LLVM having been tried, or null. */
const char *disasm_get_x86_warning(disasm_llvm *llvm);

/* Requires that disasm_load_llvm() has succeeded. `style` must outlive the use of the decoder. */
disasm_decoder *disasm_acquire_decoder(const disasm_style *style);
void disasm_release_decoder(disasm_decoder *decoder);

/* For the other instruction sets. `size` is at least 1. Returns false if the instruction is longer
 * than `size`. */
bool disasm_decode_next(disasm_decoder *decoder, const uint8_t *bytes, size_t size,
                        uint64_t address, disasm_instruction *result);

// NOLINTBEGIN(readability-redundant-parentheses): typeof needs them
typedef struct {
    typeof(disasm_decode) *decode;
    typeof(disasm_open_llvm) *open_llvm;
    typeof(disasm_close_llvm) *close_llvm;
    typeof(disasm_load_llvm) *load_llvm;
    typeof(disasm_get_x86_warning) *get_x86_warning;
    typeof(disasm_acquire_decoder) *acquire_decoder;
    typeof(disasm_release_decoder) *release_decoder;
    typeof(disasm_decode_next) *decode_next;
    typeof(disasm_format_nasm) *format_nasm;
} disasm_backend;
// NOLINTEND(readability-redundant-parentheses)

static inline disasm_backend disasm_get_backend()
{
    return (disasm_backend){disasm_decode,          disasm_open_llvm,       disasm_close_llvm,
                            disasm_load_llvm,       disasm_get_x86_warning, disasm_acquire_decoder,
                            disasm_release_decoder, disasm_decode_next,     disasm_format_nasm};
}
