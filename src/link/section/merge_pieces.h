/* The pieces of mergeable sections, for merge.c and tail_merge.c. */
#pragma once

#include "link/context.h"

typedef struct {
    uint32_t offset; /* in the input */
    uint32_t input;  /* in `inputs`; in the end, as with the offset, that of the one written */
    uint32_t leader; /* at first its position in the table */
    uint32_t output_offset;
} merge_piece;

/* Finds the piece at an offset in 32 bytes of input, without a search. */
typedef struct {
    uint32_t piece_before; /* the last that starts before the block */
    uint32_t starts;       /* a bit for each that starts in it */
} merge_block;

typedef struct {
    input_section *section;
    uint32_t size;
    uint32_t entry_size;
    uint32_t first_piece;
    uint32_t piece_count; /* one more follows, at the end of the section */
    merge_block *blocks;
    /* See tail_merge.c. */
    uint32_t group;         /* the index of the group's first input plus one, or 0 */
    uint32_t next_in_group; /* an index, or 0 */
    uint32_t last_in_group;
    uint8_t *gathered_contents;
} merge_input;

typedef struct merge_state {
    linker *link;
    merge_input *inputs;
    merge_piece *pieces;
    _Atomic uint64_t *table; /* a hash above a piece number */
    size_t mask;
    bool is_in_place; /* see tail_merge.c */
} merge_state;

static inline lode_string get_piece_data(const merge_state *state, const merge_piece *piece)
{
    const uint8_t *data = state->inputs[piece->input].section->data;
    return (lode_string){(const char *)data + piece->offset, piece[1].offset - piece->offset};
}

/* A piece keeps as much of its section's alignment as its offset shows that it has. */
static inline uint32_t get_piece_alignment(const merge_state *state, const merge_piece *piece)
{
    return 1U << __builtin_ctz(piece->offset |
                               1U << state->inputs[piece->input].section->alignment);
}

/* tail_merge.c: the first before the table is filled, the second afterwards. */
void form_merge_groups(merge_state *state, size_t input_count);
void gather_merge_groups(merge_state *state, size_t input_count);
