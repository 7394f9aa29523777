/* Random instructions that fit a form of the table, each with its source text. */
#pragma once

#include "x86/table.h"

typedef enum {
    FOR_NASM,
    FOR_GNU_AS, /* with r16 to r31, and without the keywords that Intel syntax lacks */
} sample_target;

typedef struct {
    x86_instruction instruction; /* a relative operand is an offset from its start */
    lode_buffer text;
} sample;

/* `seed` is the state of the random numbers. */
sample make_sample(x86_mnemonic mnemonic, const x86_form *form, unsigned bits, sample_target target,
                   unsigned *seed);
