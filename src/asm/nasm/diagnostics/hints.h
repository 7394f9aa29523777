/* Notes for a name that means nothing here, but shows where its writer came from. */
#pragma once

#include "asm/nasm/context.h"

/* Adds a note to the latest message. If it returns true, no spelling suggestion is needed. */
bool hint_at_name(asm_state *as, const asm_token *name);

/* Reports an error and returns true if `name` is an x86 name that the encoder lacks. */
bool report_unsupported_name(asm_state *as, const asm_token *name);
