/* [pragma], which %pragma also becomes unless it is the preprocessor's own. */
#pragma once

#include "asm/nasm/directive.h"

void pragma_run(asm_state *as, asm_directive *directive);
