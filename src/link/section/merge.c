/* String merging: deduplicates the strings and constants of SHF_MERGE sections.
 *
 * A section is cut into pieces, numbered in link order. All threads enter pieces in one table,
 * where the lowest number with given bytes stays: their leader. Each section then shrinks to the
 * pieces that lead, and is laid out like any other. */
#include "link/section/merge.h"

#include "base/hash.h"
#include "link/passes.h"
#include "link/script/script.h"
#include "link/section/merge_pieces.h"

enum {
    BLOCK_SIZE = 32,
    PIECES_PER_BATCH = 16,
    PIECES_PER_TASK = 2048,
};

static bool is_zero(const uint8_t *bytes, size_t size)
{
    return bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0;
}

/* 0 if the section cannot be merged, which is never wrong. */
static uint32_t get_entry_size(const linker *link, const input_section *section)
{
    if (!(section->flags & SHF_MERGE) || !section_is_live(section) || !section->data ||
        section->relocations || (section->flags & SHF_WRITE) || section->size == 0 ||
        section->size > INT32_MAX || section->content != CONTENT_BYTES)
        return 0;
    const input_file *object = get_section_object(link, section);
    uint64_t size =
        section->object ? read_input_section(&object->elf, section->index).entry_size : 1;
    if (size == 0 || section->size % size != 0)
        return 0;
    /* Under a script, GNU ld's rule holds: constants that are more aligned than large stay. */
    uint64_t alignment = UINT64_C(1) << section->alignment;
    if (link->script->has_layout && size % alignment != 0 &&
        (size > alignment || (size & (size - 1)) || !(section->flags & SHF_STRINGS)))
        return 0;
    bool is_ended = is_zero(section->data + section->size - size, size);
    return is_ended || !(section->flags & SHF_STRINGS) ? (uint32_t)size : 0;
}

static uint32_t find_piece_end(const merge_input *input, uint32_t offset)
{
    const uint8_t *data = input->section->data;
    if (!(input->section->flags & SHF_STRINGS))
        return offset + input->entry_size;
    if (input->entry_size == 1)
        return offset + (uint32_t)strlen((const char *)data + offset) + 1;
    while (!is_zero(data + offset, input->entry_size))
        offset += input->entry_size;
    return offset + input->entry_size;
}

static void count_pieces(void *context, size_t position, size_t worker)
{
    (void)worker;
    merge_input *input = &((merge_state *)context)->inputs[position];
    for (uint32_t offset = 0; offset < input->size; offset = find_piece_end(input, offset))
        input->piece_count++;
}

static bool can_merge(const merge_state *state, const merge_piece *left, const merge_piece *right)
{
    const merge_input *first = &state->inputs[left->input];
    const merge_input *second = &state->inputs[right->input];
    bool are_compatible =
        first->group || second->group
            ? first->group == second->group
            : first->section->output == second->section->output &&
                  get_piece_alignment(state, left) == get_piece_alignment(state, right);
    return are_compatible &&
           string_equal(get_piece_data(state, left), get_piece_data(state, right));
}

static uint32_t intern_piece(const merge_state *state, uint32_t number, uint32_t hash)
{
    const merge_piece *piece = &state->pieces[number];
    uint64_t entry = (uint64_t)hash << 32 | number;
    for (size_t position = hash & state->mask;; position = (position + 1) & state->mask) {
        _Atomic uint64_t *slot = &state->table[position];
        uint64_t found = *slot;
        if (!found && atomic_compare_exchange_strong(slot, &found, entry))
            return (uint32_t)position;
        if (found >> 32 != hash || !can_merge(state, piece, &state->pieces[(uint32_t)found]))
            continue;
        while (entry < found && !atomic_compare_exchange_weak(slot, &found, entry))
            continue;
        return (uint32_t)position;
    }
}

/* The hashes come first, so that the table's cache misses overlap. */
static void intern_batch(const merge_state *state, uint32_t first, uint32_t count)
{
    uint32_t hashes[PIECES_PER_BATCH];
    for (uint32_t index = 0; index < count; index++) {
        hashes[index] = (uint32_t)hash_string(get_piece_data(state, &state->pieces[first + index]));
        __builtin_prefetch(&state->table[hashes[index] & state->mask], 1);
    }
    for (uint32_t index = 0; index < count; index++)
        state->pieces[first + index].leader = intern_piece(state, first + index, hashes[index]);
}

static void intern_pieces(void *context, size_t position, size_t worker)
{
    const merge_state *state = context;
    merge_input *input = &state->inputs[position];
    input->blocks =
        ARENA_ARRAY(&state->link->workers[worker].arena, merge_block, input->size / BLOCK_SIZE + 1);
    uint32_t end = input->first_piece;
    uint32_t entered = end;
    input->blocks[0].piece_before = end - 1;
    for (uint32_t offset = 0, block = 1; offset < input->size;) {
        state->pieces[end] = (merge_piece){.offset = offset, .input = (uint32_t)position};
        input->blocks[offset / BLOCK_SIZE].starts |= 1U << offset % BLOCK_SIZE;
        offset = find_piece_end(input, offset);
        for (; block * BLOCK_SIZE <= offset; block++)
            input->blocks[block].piece_before = end;
        state->pieces[++end].offset = offset;
        if (end - entered > PIECES_PER_BATCH) {
            intern_batch(state, entered, PIECES_PER_BATCH);
            entered += PIECES_PER_BATCH;
        }
    }
    intern_batch(state, entered, end - entered);
}

static bool is_written(const merge_state *state, uint32_t number)
{
    return state->pieces[number].leader == number;
}

static void keep_leaders(void *context, size_t position, size_t worker)
{
    (void)worker;
    const merge_state *state = context;
    const merge_input *input = &state->inputs[position];
    if (input->group)
        return;
    uint64_t size = 0;
    for (uint32_t index = 0; index < input->piece_count; index++) {
        merge_piece *piece = &state->pieces[input->first_piece + index];
        piece->leader = (uint32_t)state->table[piece->leader];
        if (!is_written(state, input->first_piece + index))
            continue;
        piece->output_offset = (uint32_t)align_up(size, get_piece_alignment(state, piece));
        size = piece->output_offset + get_piece_data(state, piece).size;
    }
    input->section->size = size;
}

static void follow_leaders(void *context, parallel_range range)
{
    merge_piece *pieces = ((const merge_state *)context)->pieces;
    for (size_t number = range.start; number < range.end; number++) {
        const merge_piece *leader = &pieces[pieces[number].leader];
        if (pieces[number].leader != 0 && pieces[number].leader != number) {
            pieces[number].input = leader->input;
            pieces[number].output_offset = leader->output_offset;
        }
    }
}

void merge_constants(linker *link)
{
    VECTOR(merge_input) inputs = {0};
    VECTOR_EACH (object, &link->objects) {
        OBJECT_EACH_SECTION (section, link, *object) {
            uint32_t entry_size = get_entry_size(link, section);
            if (!entry_size)
                continue;
            section->content = CONTENT_MERGED;
            section->detail = (uint32_t)inputs.count;
            VECTOR_PUSH(&inputs,
                        (merge_input){section, (uint32_t)section->size, .entry_size = entry_size});
        }
    }
    merge_state *state = link->merged = ARENA_NEW(&link->arena, merge_state);
    state->link = link;
    state->is_in_place = follows_cross_ld(link);
    state->inputs = arena_copy(&link->arena, inputs.items, inputs.count * sizeof *inputs.items);
    free(inputs.items);
    parallel_for(link->pool, inputs.count, count_pieces, state);

    size_t count = 1; /* so that no entry of the table is zero */
    for (size_t position = 0; position < inputs.count; position++) {
        state->inputs[position].first_piece = (uint32_t)count;
        count += state->inputs[position].piece_count + 1;
    }
    while (state->mask < count + count / 4)
        state->mask = 2 * state->mask + 1;
    state->table = arena_allocate_array(&link->arena, state->mask + 1, sizeof *state->table);
    state->pieces = ARENA_ARRAY(&link->arena, merge_piece, count);
    if (link->script->has_layout)
        form_merge_groups(state, inputs.count);
    parallel_for(link->pool, inputs.count, intern_pieces, state);
    gather_merge_groups(state, inputs.count);
    parallel_for(link->pool, inputs.count, keep_leaders, state);
    parallel_for_ranges(link->pool, count, PIECES_PER_TASK, follow_leaders, state);
}

/* An offset outside the section counts from the nearest piece. */
uint64_t get_merged_address(const linker *link, const input_section *section, uint64_t offset)
{
    const merge_state *state = link->merged;
    const merge_input *input = &state->inputs[section->detail];
    uint64_t inside = (int64_t)offset < 0 ? 0 : min_u64(offset, input->size - 1);
    merge_block block = input->blocks[inside / BLOCK_SIZE];
    uint32_t starts = block.starts << (BLOCK_SIZE - 1 - inside % BLOCK_SIZE);
    const merge_piece *piece = &state->pieces[block.piece_before + count_set_bits(starts)];
    return get_section_address(link, state->inputs[piece->input].section) + piece->output_offset +
           (offset - piece->offset);
}

void write_merged(const linker *link, const input_section *section, uint8_t *out)
{
    const merge_state *state = link->merged;
    const merge_input *input = &state->inputs[section->detail];
    if (input->group) {
        memcpy(out, input->gathered_contents, section->size);
        return;
    }
    for (uint32_t index = 0; index < input->piece_count; index++) {
        const merge_piece *piece = &state->pieces[input->first_piece + index];
        if (is_written(state, input->first_piece + index))
            memcpy(out + piece->output_offset, section->data + piece->offset,
                   get_piece_data(state, piece).size);
    }
}
