/* Branch relaxation that gives NASM's result, for a long file where only jumps and padding change.
 *
 * A jump has a short form, which reaches 128 bytes, and a near form. Each size depends on the
 * others between the jump and its target. NASM starts a pass with the label values of the previous
 * one, so once the code has shrunk by 128 bytes, every later label seems out of range: a pass
 * decides only a few dozen jumps, and the total cost is quadratic. This fast path makes the same
 * passes, but over blocks of jumps. Each block records the range of displacements within which none
 * of its sizes change, and a pass skips a block that has moved by less than that. */
#pragma once

#include "asm/nasm/context.h"

/* Takes the state after a layout pass to that after a later one, which is usually the last.
 * Does nothing if the size of some other statement may still change. */
void relax_jumps(asm_state *as);
