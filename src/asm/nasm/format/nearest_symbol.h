/* Finds the symbol that a relocation should count from, for an address in a section. */
#pragma once

#include "asm/nasm/layout/symbol.h"

typedef struct nearest_symbol_set nearest_symbol_set;

/* A set starts as nullptr. All its symbols come before any search, in the order of definition. */
void nearest_symbol_add(lode_arena *arena, nearest_symbol_set **set, const asm_symbol *symbol);

/* The nearest symbol at or before the offset, which is taken as unsigned. Or nullptr. */
const asm_symbol *nearest_symbol_find(nearest_symbol_set *set, int64_t offset);
