/* The dependency graph of the `equ` statements whose values a later pass can change. */
#pragma once

#include "asm/nasm/context.h"

typedef struct {
    const asm_statement *statement;
    asm_position position; /* for `$` */
} constant_definition;

typedef VECTOR(constant_definition) constant_list;

/* Sorts the definitions so that each follows those that it refers to. Returns a statement that is
 * part of a cycle, or nullptr if there is none. */
const asm_statement *constants_sort(asm_state *as, constant_list *constants);

/* After a parse pass: reports a fatal error and returns false if an `equ` depends on itself. */
bool constants_check_cycles(asm_state *as);
