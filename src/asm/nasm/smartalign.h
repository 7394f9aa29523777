/* The padding of `%use smartalign`: a few long no-ops, or a jump over many short ones.
 *
 * NASM chooses it with %if on the current address, which would mean preprocessing the whole source
 * again whenever a label moved. lode's `align` macro leaves the choice to this operation:
 *
 *     __?pad?__ style, threshold, boundary, label_after_the_padding */
#pragma once

#include "asm/nasm/expression.h"

bool padding_emit(asm_parser *parser);
