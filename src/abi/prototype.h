/* Reads a C prototype, and the struct, union, enum and typedef declarations before it.
 *
 * Types after "..." are the further arguments of one call: "int printf(char *, ..., double)". */
#pragma once

#include "abi/type.h"
#include "base/diagnostics.h"

typedef struct {
    lode_string name;
    lode_string text;        /* the prototype, tidied */
    lode_string result_text; /* "const char *" */
    const abi_type *type;    /* the function's */
} abi_prototype;

/* False after an error. The result points into the source and the arena. */
bool abi_parse_prototype(lode_string source, const abi_convention *convention, lode_arena *arena,
                         abi_prototype *prototype, lode_report *report);
