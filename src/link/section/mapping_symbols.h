/* Mapping symbols, which alone tell instructions from constants in Arm and AArch64 code. */
#pragma once

#include "link/context.h"

/* Zeroed but for the first two members. The symbols are read on first use. */
typedef struct {
    const linker *link;
    const input_section *section;
    VECTOR(uint64_t) symbols; /* an offset above a letter, sorted */
    bool is_read;
} mapping_table;

typedef struct {
    uint64_t start;
    char letter; /* 'a', 'd', 't' or 'x'; 0 before the first symbol */
} mapping_span;

mapping_span find_mapping_span(mapping_table *table, uint64_t offset);
