/* The passes, and pass replay.
 *
 * The size of an instruction can depend on a later label, so the assembler makes passes until no
 * label moves. A source can have several consistent layouts, and the one that NASM reaches depends
 * on the values that each of its passes saw. To produce the same bytes, lode replays the same
 * passes, but only over the statements whose size can change:
 *
 * 1. Parse: preprocesses and parses the source. A statement whose bytes can never change is encoded
 *    at once. The others become fragments.
 * 2. Layout: computes the size of each fragment. It is repeated until no label moves.
 * 3. Emit: encodes the fragments, and merges their bytes with the fixed ones.
 *
 * If the preprocessor used an address that then moves, the next pass is a parse pass again. */
#pragma once

#include "asm/nasm/context.h"

/* Sets the state that every pass starts from. */
void pass_begin(asm_state *as, asm_pass_kind kind);

void pass_parse(asm_state *as);

/* Goes on until no label moves, or reports that they never converge. */
void pass_converge_labels(asm_state *as);

void pass_emit(asm_state *as);
