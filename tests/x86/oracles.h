/* Two other opinions on an instruction: NASM's on its bytes, and Zydis's on what they mean. */
#pragma once

#include "samples.h"

typedef struct {
    uint8_t bytes[X86_ENCODING_CAPACITY];
    size_t size; /* zero if the instruction was refused */
} machine_code;

/* Fills in an answer for each sample. */
void ask_nasm(const sample *samples, size_t count, const x86_mode *mode, machine_code *answers);
void ask_gnu_as(const sample *samples, size_t count, unsigned bits, machine_code *answers);

typedef struct {
    bool has_same_operands;
    const char *mnemonic;
    char text[128];
} decoding;

decoding ask_zydis(const sample *source, const machine_code *code, unsigned bits);

/* The length of the first instruction, or 0 if it is invalid. */
size_t measure_with_zydis(const machine_code *code, unsigned bits);
