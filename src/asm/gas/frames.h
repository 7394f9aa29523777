/* The .cfi_ directives. */
#pragma once

#include "asm/gas/context.h"

/* Reports each function that has no .cfi_endproc. */
void gas_close_frames(gas_state *gas);

/* Writes the requested sections, after layout. */
void gas_write_frames(gas_state *gas);

void gas_free_frames(gas_frames *frames);
