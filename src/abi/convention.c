#include "abi/convention.h"

#include <string.h>

#define GENERAL(name) ABI_BIT(ABI_##name)
#define RANGE(first, last) ((ABI_BIT(last) - ABI_BIT(first)) | ABI_BIT(last))
#define XMM(first, last) RANGE(ABI_XMM0 + (first), ABI_XMM0 + (last))
#define RAX_RCX_RDX RANGE(ABI_RAX, ABI_RDX)
#define RSI_RDI RANGE(ABI_RSI, ABI_RDI)

/* As gcc -m32 has them. */
#define I386_RULES                                                                          \
    .word_size = 4, .long_size = 4, .wide_character_size = 4, .long_double_size = 12,       \
    .vector_argument_count = 3, .callee_saved = GENERAL(RBX) | GENERAL(RBP) | RSI_RDI,      \
    .scratch = RAX_RCX_RDX | XMM(0, 7), .results = GENERAL(RAX) | GENERAL(RDX) | XMM(0, 0), \
    .stack_alignment = 16

static const abi_convention conventions[ABI_COUNT] = {
    {
        .id = ABI_SYSV,
        .name = "sysv",
        .title = "System V",
        .word_size = 8,
        .long_size = 8,
        .wide_character_size = 4,
        .long_double_size = 16,
        .integer_arguments = {ABI_RDI, ABI_RSI, ABI_RDX, ABI_RCX, ABI_R8, ABI_R9},
        .integer_argument_count = 6,
        .vector_argument_count = 8,
        .callee_saved = GENERAL(RBX) | GENERAL(RBP) | RANGE(ABI_R12, ABI_R15),
        .scratch = RAX_RCX_RDX | RSI_RDI | RANGE(ABI_R8, ABI_R11) | XMM(0, 15),
        .results = GENERAL(RAX) | GENERAL(RDX) | XMM(0, 1),
        .stack_alignment = 16,
        .red_zone_size = 128,
    },
    {
        .id = ABI_WIN64,
        .name = "win64",
        .title = "Win64",
        .word_size = 8,
        .long_size = 4,
        .wide_character_size = 2,
        .long_double_size = 16,
        .has_microsoft_bit_fields = true,
        .integer_arguments = {ABI_RCX, ABI_RDX, ABI_R8, ABI_R9},
        .integer_argument_count = 4,
        .vector_argument_count = 4,
        .callee_saved =
            GENERAL(RBX) | GENERAL(RBP) | RSI_RDI | RANGE(ABI_R12, ABI_R15) | XMM(6, 15),
        .scratch = RAX_RCX_RDX | RANGE(ABI_R8, ABI_R11) | XMM(0, 5),
        .results = GENERAL(RAX) | XMM(0, 0),
        .stack_alignment = 16,
        .shadow_size = 32,
    },
    {.id = ABI_CDECL, .name = "cdecl", .title = "cdecl", I386_RULES},
    {.id = ABI_STDCALL,
     .name = "stdcall",
     .title = "stdcall",
     I386_RULES,
     .callee_pops_arguments = true},
};

const abi_convention *abi_get_convention(abi_id id)
{
    return &conventions[id];
}

const abi_convention *abi_find_convention(const char *name)
{
    for (size_t index = 0; index < ABI_COUNT; index++) {
        if (strcasecmp(name, conventions[index].name) == 0)
            return &conventions[index];
    }
    return nullptr;
}

#define EIGHT(prefix) \
    prefix "0", prefix "1", prefix "2", prefix "3", prefix "4", prefix "5", prefix "6", prefix "7"
#define UPPER_EIGHT(prefix, suffix)                                               \
    prefix "8" suffix, prefix "9" suffix, prefix "10" suffix, prefix "11" suffix, \
        prefix "12" suffix, prefix "13" suffix, prefix "14" suffix, prefix "15" suffix

const char *abi_get_register_name(abi_register reg, size_t size)
{
    static const char general[][16][5] = {
        {"al", "cl", "dl", "bl", "spl", "bpl", "sil", "dil", UPPER_EIGHT("r", "b")},
        {"ax", "cx", "dx", "bx", "sp", "bp", "si", "di", UPPER_EIGHT("r", "w")},
        {"eax", "ecx", "edx", "ebx", "esp", "ebp", "esi", "edi", UPPER_EIGHT("r", "d")},
        {"rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi", UPPER_EIGHT("r", "")},
    };
    static const char vectors[][16][6] = {
        {EIGHT("xmm"), UPPER_EIGHT("xmm", "")},
        {EIGHT("ymm"), UPPER_EIGHT("ymm", "")},
        {EIGHT("zmm"), UPPER_EIGHT("zmm", "")},
    };
    static const char others[][6] = {EIGHT("mm"), "st0", "st1", "stack"};
    if (reg < ABI_XMM0)
        return general[(size > 1) + (size > 2) + (size > 4)][reg];
    if (reg < ABI_MM0)
        return vectors[(size > 16) + (size > 32)][reg - ABI_XMM0];
    return others[reg - ABI_MM0];
}
