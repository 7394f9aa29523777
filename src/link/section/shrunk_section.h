/* Code sections from which relaxation has deleted bytes: see layout/shrink_sections.c.
 *
 * The input's bytes, symbols and relocations stay as they are. A bitmap marks the deleted bytes,
 * and a count for each block turns an input offset into an output offset in constant time. */
#pragma once

#include "link/context.h"

constexpr unsigned SHRINK_BLOCK_SIZE = 32;

typedef struct {
    uint32_t deleted_before;
    uint32_t deleted_mask;
} shrink_block;

typedef struct shrunk_section {
    shrink_block *blocks;
    uint32_t *pending_masks; /* by block: deletions that no address reflects yet */
    uint8_t *relaxed_types;  /* by relocation: an index in the target's `relaxed_types`, or 0 */
    uint32_t input_size;
    bool has_pending_deletions;
    bool has_alignment; /* padding that is trimmed once relaxation has ended */
} shrunk_section;

static inline shrunk_section *get_shrunk_section(const linker *link, const input_section *section)
{
    return &link->shrunk_sections[section - link->sections];
}

/* A deleted byte maps to the next one that is kept. */
static inline uint64_t get_output_offset(const linker *link, const input_section *section,
                                         uint64_t offset)
{
    if (section->content != CONTENT_SHRUNK)
        return offset;
    const shrunk_section *shrunk = get_shrunk_section(link, section);
    uint64_t inside = (int64_t)offset < 0 ? 0 : min_u64(offset, shrunk->input_size);
    shrink_block block = shrunk->blocks[inside / SHRINK_BLOCK_SIZE];
    uint32_t earlier = block.deleted_mask & ((1U << inside % SHRINK_BLOCK_SIZE) - 1);
    return offset - block.deleted_before - count_set_bits(earlier);
}

/* For a target's `relax_section`: allocates the section's tables on first use. */
shrunk_section *obtain_shrunk_section(const linker *link, const input_section *section,
                                      lode_arena *arena);
void delete_bytes(shrunk_section *shrunk, uint64_t offset, uint64_t size);

/* Applies the pending deletions to the section's size and offsets. False if there are none. */
bool commit_deletions(const linker *link, input_section *section);

/* Copies the bytes that are kept. */
void write_shrunk_section(const linker *link, const input_section *section, uint8_t *out);
