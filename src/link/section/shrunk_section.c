#include "link/section/shrunk_section.h"

#include "link/section/input_sections.h"

static size_t count_blocks(const shrunk_section *shrunk)
{
    return shrunk->input_size / SHRINK_BLOCK_SIZE + 1;
}

shrunk_section *obtain_shrunk_section(const linker *link, const input_section *section,
                                      lode_arena *arena)
{
    shrunk_section *shrunk = get_shrunk_section(link, section);
    if (!shrunk->blocks) {
        shrunk->input_size = (uint32_t)section->size;
        shrunk->blocks = ARENA_ARRAY(arena, shrink_block, count_blocks(shrunk));
        shrunk->pending_masks = ARENA_ARRAY(arena, uint32_t, count_blocks(shrunk));
        shrunk->relaxed_types = arena_allocate(
            arena, section_relocations(get_section_object(link, section), section).count);
    }
    return shrunk;
}

void delete_bytes(shrunk_section *shrunk, uint64_t offset, uint64_t size)
{
    while (size > 0) {
        uint64_t shift = offset % SHRINK_BLOCK_SIZE;
        uint64_t step = min_u64(size, SHRINK_BLOCK_SIZE - shift);
        shrunk->pending_masks[offset / SHRINK_BLOCK_SIZE] |=
            (uint32_t)(((UINT64_C(1) << step) - 1) << shift);
        shrunk->has_pending_deletions = true;
        offset += step;
        size -= step;
    }
}

bool commit_deletions(const linker *link, input_section *section)
{
    shrunk_section *shrunk = get_shrunk_section(link, section);
    if (shrunk->blocks)
        section->content = CONTENT_SHRUNK;
    if (!shrunk->has_pending_deletions)
        return false;
    uint32_t deleted_size = 0;
    for (size_t index = 0; index < count_blocks(shrunk); index++) {
        shrunk->blocks[index] = (shrink_block){deleted_size, shrunk->pending_masks[index]};
        deleted_size += count_set_bits(shrunk->pending_masks[index]);
    }
    section->size = shrunk->input_size - deleted_size;
    shrunk->has_pending_deletions = false;
    return true;
}

void write_shrunk_section(const linker *link, const input_section *section, uint8_t *out)
{
    const shrunk_section *shrunk = get_shrunk_section(link, section);
    size_t kept_start = 0;
    for (size_t index = 0; index < count_blocks(shrunk); index++) {
        for (uint64_t mask = shrunk->blocks[index].deleted_mask; mask;) {
            size_t kept_end = index * SHRINK_BLOCK_SIZE + (size_t)__builtin_ctzll(mask);
            out = mempcpy(out, section->data + kept_start, kept_end - kept_start);
            /* Adding the lowest set bit carries to the end of its run. */
            uint64_t carried = mask + (mask & -mask);
            kept_start = index * SHRINK_BLOCK_SIZE + (size_t)__builtin_ctzll(carried);
            mask &= carried;
        }
    }
    memcpy(out, section->data + kept_start, shrunk->input_size - kept_start);
}
