/* The bytes of lines that have been seen before.
 *
 * Long sources come from compilers and generators, and say "mov rdi, rbx" thousands of times. A
 * line that names no symbol and no macro gives the same bytes until a macro or a mode changes. */
#pragma once

#include "asm/nasm/context.h"

typedef struct cached_line cached_line;

/* A line's text, and where in the table it belongs. */
typedef struct {
    lode_string text;
    cached_line *line;
} line_cache_slot;

typedef struct {
    cached_line *table; /* nullptr if the source is too short for this to pay */
    size_t mask;
    line_cache_slot current; /* of the line being assembled */
    line_cache_slot next;
    uint32_t generation;
    size_t message_count;
} line_cache;

line_cache line_cache_start(asm_state *as);

/* Emits the lines that come next in the file, for as long as they are known. */
void line_cache_replay(asm_state *as, line_cache *known);

/* To be called after the statement that follows those. */
void line_cache_insert(asm_state *as, line_cache *known);
