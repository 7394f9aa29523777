/* The x86 encodings that Zydis 4.0 lacks, such as APX and AVX10.2. */
#pragma once

#include "disasm/disasm.h"

/* Returns false if LLVM rejects the encoding too, or is not installed. */
bool x86_decode_with_llvm(const disasm_style *style, const uint8_t *bytes, size_t size,
                          uint64_t address, disasm_instruction *result);
