/* The prefixes that can be written before a mnemonic. */
#pragma once

#include "x86/x86.h"

/* An instruction has at most one prefix in each slot. */
enum {
    X86_SLOT_WAIT,
    X86_SLOT_REPEAT,
    X86_SLOT_LOCK,
    X86_SLOT_OPERAND_SIZE,
    X86_SLOT_ADDRESS_SIZE,
    X86_SLOT_SCHEME,
    X86_SLOT_NO_FLAGS,
    X86_SLOT_ZERO_UPPER,
};

enum {
    X86_WAIT = 1,
    X86_LOCK,
    X86_REP,
    X86_REPE,
    X86_REPZ,
    X86_REPNE,
    X86_REPNZ,
    X86_XACQUIRE,
    X86_XRELEASE,
    X86_BND,
    X86_NOBND,
    X86_O16,
    X86_O32,
    X86_O64,
    X86_OSP,
    X86_A16,
    X86_A32,
    X86_A64,
    X86_ASP,
    X86_NF, /* from here on, the names are in braces */
    X86_ZU,
    X86_REX,
    X86_REX2,
    X86_VEX,
    X86_VEX2,
    X86_VEX3,
    X86_EVEX,
    X86_PREFIX_COUNT,
};

typedef struct {
    char name[9];
    uint8_t slot;
    uint8_t byte; /* zero if there is none, or if it depends on the mode */
} x86_prefix_entry;

extern const x86_prefix_entry x86_prefixes[X86_PREFIX_COUNT];
