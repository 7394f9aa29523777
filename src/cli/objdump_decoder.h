/* Zydis is a shared library, and lode is a static program. So disassembling is left to
 * lode-objdump, which stands beside it; each of the two has its own version of this function. */
#pragma once

#include "base/diagnostics.h"
#include "disasm/disasm.h"

/* In lode, it returns only on failure: with null functions, and an error. */
disasm_backend objdump_load_decoder(char **arguments, lode_report *report);
