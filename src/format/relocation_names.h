/* The names of relocation types, for x86, Arm, AArch64, RISC-V, PowerPC, s390, MIPS, m68k, H8. */
#pragma once

#include "base/string_view.h"

#include <stdint.h>

/* Empty if the type or the machine is not known. */
lode_string relocation_get_name(uint16_t machine, uint32_t type);

/* Of the type that RELR stands for, such as "R_X86_64_RELATIVE". */
lode_string relocation_get_relative_name(uint16_t machine);
