/* Keeps an output of the assembler from replacing one of its inputs. */
#pragma once

#include "asm/nasm/context.h"

/* After the last pass: reports each such output, and sets asm_result.may_write_files. */
void overwrite_check_outputs(asm_state *as);
