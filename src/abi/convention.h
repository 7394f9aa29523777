/* The one description of each calling convention: `explain call` and `--check-abi` both read it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The general registers are in the processor's order. */
typedef enum {
    ABI_RAX,
    ABI_RCX,
    ABI_RDX,
    ABI_RBX,
    ABI_RSP,
    ABI_RBP,
    ABI_RSI,
    ABI_RDI,
    ABI_R8,
    ABI_R9,
    ABI_R10,
    ABI_R11,
    ABI_R12,
    ABI_R13,
    ABI_R14,
    ABI_R15,
    ABI_XMM0,
    ABI_MM0 = ABI_XMM0 + 16,
    ABI_ST0 = ABI_MM0 + 8,
    ABI_ST1,
    ABI_STACK, /* no register */
} abi_register;

/* A set of general and XMM registers. */
typedef uint32_t abi_registers;

#define ABI_BIT(reg) ((abi_registers)1 << (reg))

typedef enum {
    ABI_SYSV,
    ABI_WIN64,
    ABI_CDECL,
    ABI_STDCALL,
    ABI_COUNT,
} abi_id;

typedef struct {
    abi_id id;
    const char *name;  /* as for --abi */
    const char *title; /* as in a sentence */

    /* The sizes of types */
    unsigned word_size;
    unsigned long_size;
    unsigned wide_character_size;
    unsigned long_double_size;
    bool has_microsoft_bit_fields;

    /* Registers */
    abi_register integer_arguments[6];
    unsigned integer_argument_count;
    unsigned vector_argument_count;
    abi_registers callee_saved; /* apart from the stack pointer */
    abi_registers scratch;
    abi_registers results; /* the scratch registers that may contain the result */

    /* The stack */
    unsigned stack_alignment; /* just before a call */
    unsigned shadow_size;     /* the callee's, between the return address and the arguments */
    unsigned red_zone_size;   /* below the stack pointer, and safe from signal handlers */
    bool callee_pops_arguments;
} abi_convention;

const abi_convention *abi_get_convention(abi_id id);

/* NULL if there is none of that name. */
const abi_convention *abi_find_convention(const char *name);

/* The name of the subregister for `size` bytes: "edi" for 3 or 4 of RDI, "ymm1" for 32 of XMM1. */
const char *abi_get_register_name(abi_register reg, size_t size);
