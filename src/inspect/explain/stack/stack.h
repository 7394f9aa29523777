/* A program's first stack as a table, from the code that builds it. */
#pragma once

#include "base/buffer.h"
#include "lode/load.h"

/* The stack is a little-endian one. In the Linux style it gets a short auxiliary vector. */
lode_status inspect_stack(lode_buffer *out, lode_stack stack, uint8_t word_size);
