/* The instructions by which 32-bit Arm's exception tables undo a function's prologue. */
#pragma once

#include "elf/reader.h"
#include "inspect/output/stream.h"

/* Prints a line for each. False if the last one is truncated. */
bool arm_opcodes_print(record_stream *out, elf_bytes opcodes);
