/* Lays out merged constants as GNU ld does, since the addresses that a user's script gives depend
 * on it. This is serial and saves little, so it is done for allocated sections under such a script.
 *
 * Mergeable sections of one output section, entry size and alignment form a group. A string that is
 * a suffix of another is stored in that one, its container; sorted by their reversed bytes, the
 * suffixes of a string come right before it. GNU ld 2.46 moves all the group's distinct pieces into
 * its first section. In GNU ld 2.40, which Debian's cross compilers use, a piece stays in the first
 * section that has it at its largest alignment: see follows_cross_ld(). */
#include "base/memory.h"
#include "link/section/merge_pieces.h"

typedef struct group_piece {
    merge_piece *piece;
    lode_string bytes;
    uint32_t alignment; /* the largest of all equal pieces; 0 if all are padding */
    uint32_t owner;     /* the number of the piece in whose section it is stored */
    const struct group_piece *container;
} group_piece;

typedef VECTOR(group_piece) group_pieces;

void form_merge_groups(merge_state *state, size_t input_count)
{
    lode_map first_inputs = {};
    for (uint32_t index = 0; index < input_count; index++) {
        merge_input *input = &state->inputs[index];
        const input_section *section = input->section;
        if (!(section->flags & SHF_ALLOC))
            continue;
        uint32_t key[] = {section->output, section->flags & SHF_STRINGS, input->entry_size,
                          section->alignment};
        lode_string text = {arena_copy(&state->link->arena, key, sizeof key), sizeof key};
        map_entry *entry = map_insert(&first_inputs, text);
        if (!entry->id)
            entry->id = index + 1;
        input->group = entry->id;
        merge_input *first = &state->inputs[input->group - 1];
        if (first != input)
            state->inputs[first->last_in_group].next_in_group = index;
        first->last_in_group = index;
    }
    map_free(&first_inputs);
}

static merge_input *get_next_in_group(const merge_state *state, const merge_input *input)
{
    return input->next_in_group ? &state->inputs[input->next_in_group] : nullptr;
}

/* In place, empty strings after another string are padding, except the first that is aligned. */
static uint32_t get_required_alignment(const merge_state *state, const merge_input *input,
                                       const merge_piece *piece, bool *has_aligned_empty)
{
    uint32_t alignment = get_piece_alignment(state, piece);
    if (!state->is_in_place)
        return alignment;
    if (!(input->section->flags & SHF_STRINGS))
        return 1;
    if (piece->offset == 0 || get_piece_data(state, piece).size > input->entry_size)
        return alignment;
    if (*has_aligned_empty || alignment < 1U << input->section->alignment)
        return 0;
    *has_aligned_empty = true;
    return alignment;
}

static int compare_owners(const void *left, const void *right)
{
    return compare_numbers(((const group_piece *)left)->owner, ((const group_piece *)right)->owner);
}

/* Lists the distinct pieces in link order. A leader's `output_offset` holds its index meanwhile. */
static group_pieces collect_leaders(const merge_state *state, const merge_input *first)
{
    bool is_in_place = state->is_in_place;
    group_pieces leaders = {};
    for (const merge_input *input = first; input; input = get_next_in_group(state, input)) {
        bool has_aligned_empty = false;
        for (uint32_t index = 0; index < input->piece_count; index++) {
            merge_piece *piece = &state->pieces[input->first_piece + index];
            piece->leader = (uint32_t)state->table[piece->leader];
            if (piece->leader == input->first_piece + index) {
                piece->output_offset = (uint32_t)leaders.count;
                VECTOR_PUSH(&leaders, (group_piece){piece, get_piece_data(state, piece),
                                                    .owner = first->first_piece});
            }
            group_piece *leader = &leaders.items[state->pieces[piece->leader].output_offset];
            uint32_t alignment = get_required_alignment(state, input, piece, &has_aligned_empty);
            if (alignment > leader->alignment && is_in_place)
                leader->owner = input->first_piece + index;
            leader->alignment = (uint32_t)max_u64(leader->alignment, alignment);
        }
    }
    if (is_in_place)
        qsort(leaders.items, leaders.count, sizeof *leaders.items, compare_owners);
    return leaders;
}

typedef struct {
    uint32_t entry_size;
    uint32_t
        remainder_mask; /* equally aligned strings end together only if these size bits agree */
} suffix_order;

static int compare_suffixes(const void *left_item, const void *right_item, void *context)
{
    const suffix_order *ordering = context;
    lode_string left = (*(group_piece *const *)left_item)->bytes;
    lode_string right = (*(group_piece *const *)right_item)->bytes;
    int order = compare_numbers((left.size - ordering->entry_size) & ordering->remainder_mask,
                                (right.size - ordering->entry_size) & ordering->remainder_mask);
    while (order == 0 && left.size > 0 && right.size > 0)
        order = (uint8_t)left.data[--left.size] - (uint8_t)right.data[--right.size];
    return order ? order : compare_numbers(left.size, right.size);
}

static bool can_contain_suffix(const group_piece *container, const group_piece *suffix)
{
    return container->alignment >= suffix->alignment &&
           string_ends_with(container->bytes, suffix->bytes) &&
           (container->bytes.size - suffix->bytes.size) % suffix->alignment == 0;
}

/* Padding that is referenced stands for the end of any string. */
static void find_containing_strings(group_pieces *leaders, uint32_t entry_size)
{
    group_piece **sorted = memory_allocate(leaders->count, sizeof(group_piece *));
    size_t count = 0;
    VECTOR_EACH (leader, leaders) {
        if (leader->alignment)
            sorted[count++] = leader;
    }
    uint32_t alignment = sorted[0]->alignment;
    suffix_order ordering = {entry_size, alignment > entry_size ? alignment - 1 : 0};
    for (size_t index = 0; index < count; index++) {
        if (sorted[index]->alignment != alignment)
            ordering.remainder_mask = 0;
    }
    qsort_r(sorted, count, sizeof(group_piece *), compare_suffixes, &ordering);
    const group_piece *container = sorted[count - 1];
    for (size_t index = count - 1; index-- > 0;) {
        if (can_contain_suffix(container, sorted[index]))
            sorted[index]->container = container;
        else
            container = sorted[index];
    }
    VECTOR_EACH (leader, leaders) {
        if (!leader->alignment)
            leader->container = container;
    }
    free(sorted);
}

static merge_input *get_owner_input(const merge_state *state, const group_piece *leader)
{
    return &state->inputs[state->pieces[leader->owner].input];
}

/* Sets the sizes of the sections too. The last one is padded to the alignment if every input is. */
static void assign_offsets(const merge_state *state, const merge_input *first,
                           const group_pieces *leaders)
{
    uint64_t alignment = UINT64_C(1) << first->section->alignment;
    for (const merge_input *input = first; input; input = get_next_in_group(state, input)) {
        alignment = input->size % alignment ? 1 : alignment;
        input->section->size = 0;
    }
    VECTOR_EACH (leader, leaders) {
        if (leader->container)
            continue;
        input_section *section = get_owner_input(state, leader)->section;
        section->size = align_up(section->size, leader->alignment);
        leader->piece->output_offset = (uint32_t)section->size;
        section->size += leader->bytes.size;
    }
    input_section *last = get_owner_input(state, VECTOR_LAST(leaders))->section;
    last->size = align_up(last->size, alignment);
}

static void copy_pieces(const merge_state *state, const group_pieces *leaders)
{
    VECTOR_EACH (leader, leaders) {
        if (leader->container)
            continue;
        merge_input *input = get_owner_input(state, leader);
        if (!input->gathered_contents)
            input->gathered_contents = arena_allocate(&state->link->arena, input->section->size);
        memcpy(input->gathered_contents + leader->piece->output_offset, leader->bytes.data,
               leader->bytes.size);
    }
}

/* An owner may be another leader's piece, whose input changes here. */
static void redirect_leaders(const merge_state *state, group_pieces *leaders)
{
    VECTOR_EACH (leader, leaders)
        leader->owner = state->pieces[leader->owner].input;
    VECTOR_EACH (leader, leaders) {
        const group_piece *stored = leader->container ? leader->container : leader;
        leader->piece->input = stored->owner;
        leader->piece->output_offset =
            stored->piece->output_offset + (uint32_t)(stored->bytes.size - leader->bytes.size);
    }
}

static void gather_group(merge_state *state, merge_input *first)
{
    group_pieces leaders = collect_leaders(state, first);
    if (first->section->flags & SHF_STRINGS)
        find_containing_strings(&leaders, first->entry_size);
    assign_offsets(state, first, &leaders);
    if (first->section->size > UINT32_MAX) {
        report_error(state->link->report, nullptr, "the merged section '%s' is larger than 4 GiB",
                     first->section->name);
    } else {
        copy_pieces(state, &leaders);
        redirect_leaders(state, &leaders);
    }
    VECTOR_FREE(&leaders);
}

void gather_merge_groups(merge_state *state, size_t input_count)
{
    for (size_t index = 0; index < input_count; index++) {
        if (state->inputs[index].group == index + 1)
            gather_group(state, &state->inputs[index]);
    }
}
