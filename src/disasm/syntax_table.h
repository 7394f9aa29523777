/* How objdump's name for an instruction differs from Zydis's. */
#pragma once

#include <Zydis/Mnemonic.h>
#include <stdint.h>

/* When AT&T syntax adds a letter for the operand size. */
typedef enum : uint8_t {
    SUFFIX_NEVER,
    SUFFIX_INTEGER,     /* if no register determines the size */
    SUFFIX_SHIFT,       /* likewise, but CL does not determine it */
    SUFFIX_STACK,       /* if the size is not the mode's own, which is 64 bits in long mode */
    SUFFIX_FAR,         /* likewise, but the mode's own size is at most 32 bits */
    SUFFIX_RETURN,      /* SYSRET: always in long mode */
    SUFFIX_TABLE,       /* LGDT: always outside long mode */
    SUFFIX_LOOP,        /* for the size of the counter */
    SUFFIX_EXTEND,      /* one for the source, and one for the destination */
    SUFFIX_SOURCE,      /* the size of the last operand, if that is in memory */
    SUFFIX_CONVERT,     /* likewise, in long mode */
    SUFFIX_WIDE,        /* Q under REX.W */
    SUFFIX_FLOAT,       /* S, L or T for memory */
    SUFFIX_X87_INTEGER, /* S, L or LL for memory */
    SUFFIX_X87_STATE,   /* S for the 16-bit layout */
    SUFFIX_VECTOR,      /* X, Y or Z, if no register determines the vector length */
} suffix_rule;

/* Which names stand for a last, immediate operand. */
typedef enum : uint8_t {
    PREDICATE_NONE,
    PREDICATE_SSE,
    PREDICATE_AVX,
    PREDICATE_INTEGER,
    PREDICATE_XOP,
    PREDICATE_CARRYLESS,
} predicate_set;

/* What accounts for a prefix that sets the operand size. */
typedef enum : uint8_t {
    WIDTH_OF_OPERAND,
    WIDTH_OF_REGISTER, /* in memory, the size is fixed */
    WIDTH_FIXED,
    WIDTH_IN_NAME,
    WIDTH_64_IN_NAME,
} width_rule;

typedef struct {
    char name[20];    /* empty for Zydis's */
    char att_name[8]; /* empty for the same */
    suffix_rule suffix;
    predicate_set predicate;
    uint8_t has_unsized_memory; /* Intel syntax shows no "PTR" */
    width_rule width;
    uint8_t is_never_marked; /* with "{evex}" */
} disasm_syntax;

extern const disasm_syntax disasm_syntaxes[ZYDIS_MNEMONIC_MAX_VALUE + 1];
