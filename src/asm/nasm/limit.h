/* The limits that --limit-NAME and "%pragma limit NAME" can change. docs/as.md lists them. */
#pragma once

#include "asm/nasm/context.h"

void limit_set_defaults(asm_state *as);

/* Takes "name value", as in "rep 2000000". */
void limit_set(asm_state *as, lode_string text);
