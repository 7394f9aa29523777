#include "asm/nasm/layout/relax.h"

#include "asm/nasm/layout/fragment.h"
#include "asm/nasm/layout/section.h"
#include "asm/nasm/layout/symbol.h"
#include "base/memory.h"

enum {
    BLOCK_SHIFT = 7,
    BLOCK_LENGTH = 1 << BLOCK_SHIFT,
    SHORT_REACH = 128,
    MIN_FRAGMENT_COUNT = 4096, /* below this, plain passes are as quick */
};

/* A jump, or padding. A label is a fixed distance before the next of these. */
typedef struct {
    asm_fragment *fragment;
    int64_t min_address; /* if every earlier one were as small as it can be */
    uint32_t offset;     /* in its block */
    uint32_t target;     /* the node after the label */
    uint32_t label_distance;
    uint32_t size;
} relax_node;

typedef struct {
    int64_t address;
    /* While `is_known`, moving by a multiple of `alignment` in this range changes no size here. */
    int64_t lowest_shift;
    int64_t highest_shift;
    int64_t alignment;
    bool is_known;
} relax_block;

typedef struct {
    VECTOR(relax_node) nodes; /* the last one marks the end */
    VECTOR(relax_block) blocks;
    VECTOR(asm_symbol *) labels;
    int64_t address; /* while the nodes are gathered */
    int64_t min_address;
} relax_section;

static int64_t get_address(const relax_section *section, size_t index)
{
    return section->blocks.items[index >> BLOCK_SHIFT].address + section->nodes.items[index].offset;
}

/* ---- Gathering ---- */

static bool can_relax(const asm_state *as)
{
    VECTOR_EACH (fragment, &as->replay.fragments) {
        if (fragment->kind == FRAGMENT_OBSERVATION ||
            (fragment->kind == FRAGMENT_STATEMENT && !fragment_is_constant(fragment)) ||
            (fragment->kind == FRAGMENT_JUMP && !fragment->statement->symbol->is_label))
            return false;
    }
    return true;
}

static void add_node(relax_section *section, asm_fragment *fragment)
{
    if (section->nodes.count % BLOCK_LENGTH == 0)
        VECTOR_PUSH(&section->blocks, (relax_block){.address = section->address});
    relax_node node = {
        .fragment = fragment,
        .min_address = section->min_address,
        .offset = (uint32_t)(section->address - VECTOR_LAST(&section->blocks)->address),
        .size = fragment ? (uint32_t)fragment->size : 0,
    };
    VECTOR_PUSH(&section->nodes, node);
    section->address += node.size;
    section->min_address += fragment ? fragment->short_size : 0;
}

/* Sections and labels borrow their scratch_index, which has no other use until the file is written.
 * A label that cannot move has no fragment and keeps index 0, which is right: it is before every
 * node.
 */
static void collect_nodes(asm_state *as, relax_section *sections)
{
    relax_section *section = &sections[as->default_section->table_index];
    VECTOR_EACH (fragment, &as->replay.fragments) {
        int64_t size =
            fragment->fixed_size + (fragment->kind == FRAGMENT_FIXED_SIZE ? fragment->size : 0);
        if (section) {
            section->address += size;
            section->min_address += size;
        }
        if (fragment->kind == FRAGMENT_SECTION || fragment->kind == FRAGMENT_ABSOLUTE) {
            bool may_move = fragment->kind == FRAGMENT_SECTION && fragment->section->has_contents;
            section = may_move ? &sections[fragment->section->table_index] : nullptr;
        } else if (section &&
                   (fragment->kind == FRAGMENT_JUMP || fragment->kind == FRAGMENT_ALIGNMENT)) {
            add_node(section, fragment);
        } else if (section && fragment->kind == FRAGMENT_LABEL) {
            fragment->symbol->scratch_index = (uint32_t)section->nodes.count;
            VECTOR_PUSH(&section->labels, fragment->symbol);
        }
    }
}

/* Until the end, a label's offset is its distance from its node. */
static bool tie_to_labels(relax_section *section)
{
    add_node(section, nullptr);
    VECTOR_EACH (node, &section->nodes) {
        if (!node->fragment || node->fragment->kind != FRAGMENT_JUMP)
            continue;
        const asm_symbol *label = node->fragment->statement->symbol;
        int64_t distance = get_address(section, label->scratch_index) - label->offset;
        if (distance < 0 || distance > INT32_MAX)
            return false;
        node->target = label->scratch_index;
        node->label_distance = (uint32_t)distance;
    }
    VECTOR_EACH (label, &section->labels)
        (*label)->offset -= get_address(section, (*label)->scratch_index);
    return true;
}

/* ---- One block in one pass ---- */

static void narrow_jump(relax_block *block, int64_t lowest, int64_t highest)
{
    block->lowest_shift = lowest > block->lowest_shift ? lowest : block->lowest_shift;
    block->highest_shift = highest < block->highest_shift ? highest : block->highest_shift;
}

/* A jump forward sees its label where the pass before left it, so to it the distance seems shorter
 * by the shift. The distance to a label beyond the next block can change while this block is known,
 * so there only its least possible value counts. */
static void limit_shift(const relax_section *section, size_t index, int64_t distance, int64_t shift)
{
    const relax_node *node = &section->nodes.items[index];
    relax_block *block = &section->blocks.items[index >> BLOCK_SHIFT];
    int64_t blocks_apart = (int64_t)(node->target >> BLOCK_SHIFT) - (int64_t)(index >> BLOCK_SHIFT);
    int64_t least_distance = section->nodes.items[node->target].min_address - node->label_distance -
                             node->min_address - node->fragment->short_size;
    if (blocks_apart < -1)
        block->is_known &= least_distance < -SHORT_REACH;
    else if (node->target <= index)
        return;
    else if (blocks_apart > 1 && distance - shift >= SHORT_REACH)
        narrow_jump(block, INT64_MIN, least_distance - SHORT_REACH);
    else if (blocks_apart > 1)
        block->is_known = false;
    else if (distance - shift >= SHORT_REACH)
        narrow_jump(block, INT64_MIN, distance - SHORT_REACH);
    else if (distance - shift < -SHORT_REACH)
        narrow_jump(block, distance + SHORT_REACH + 1, INT64_MAX);
    else
        narrow_jump(block, distance - SHORT_REACH + 1, distance + SHORT_REACH);
}

/* The block has moved by `shift` already, and its nodes up to this one have their new offsets. */
static uint32_t choose_size(const relax_section *section, size_t index, int64_t shift)
{
    const relax_node *node = &section->nodes.items[index];
    const asm_fragment *fragment = node->fragment;
    int64_t address = get_address(section, index);
    if (fragment->kind == FRAGMENT_ALIGNMENT) {
        relax_block *block = &section->blocks.items[index >> BLOCK_SHIFT];
        int64_t alignment = (int64_t)1 << fragment->alignment_shift;
        block->alignment = alignment > block->alignment ? alignment : block->alignment;
        return (uint32_t)(-address & (alignment - 1));
    }
    int64_t target = get_address(section, node->target) - node->label_distance;
    if (node->target > index && node->target >> BLOCK_SHIFT == index >> BLOCK_SHIFT)
        target -= shift;
    limit_shift(section, index, target - (address - shift) - fragment->short_size, shift);
    return x86_is_short_jump(address, fragment->short_size, target) ? fragment->short_size
                                                                    : fragment->near_size;
}

/* Returns by how much the block grew. It stays known only if none of its sizes changed. */
static int64_t measure_block(relax_section *section, size_t block_index, int64_t shift,
                             bool *has_changed)
{
    relax_block *block = &section->blocks.items[block_index];
    *block = (relax_block){block->address, INT64_MIN, INT64_MAX, 1, true};
    size_t end = (block_index + 1) << BLOCK_SHIFT;
    int64_t growth = 0;
    *has_changed = false;
    for (size_t index = block_index << BLOCK_SHIFT; index < end && index < section->nodes.count;
         index++) {
        relax_node *node = &section->nodes.items[index];
        node->offset += (uint32_t)growth;
        uint32_t size = node->fragment ? choose_size(section, index, shift) : 0;
        *has_changed |= size != node->size;
        growth += (int64_t)size - node->size;
        node->size = size;
    }
    return growth;
}

/* ---- Passes ---- */

/* Returns the first block in which a size changed, or the count of blocks. */
static size_t run_pass(relax_section *section)
{
    relax_block *blocks = section->blocks.items;
    size_t count = section->blocks.count;
    size_t first_changed = count;
    int64_t shift = 0;
    for (size_t index = 0; index < count; index++) {
        relax_block *block = &blocks[index];
        block->address += shift;
        if (block->is_known && shift >= block->lowest_shift && shift <= block->highest_shift &&
            (shift & (block->alignment - 1)) == 0)
            continue;
        bool has_changed;
        shift += measure_block(section, index, shift, &has_changed);
        if (!has_changed)
            continue;
        first_changed = index < first_changed ? index : first_changed;
        blocks[index - (index > 0)].is_known = false;
        blocks[index].is_known = false;
        blocks[index + (index + 1 < count)].is_known = false;
    }
    return first_changed;
}

/* Sizes that never converge are left to the plain passes, which report them. */
static uint32_t run_passes(relax_section *section, int64_t max_stalled_passes)
{
    uint32_t count = 0;
    size_t furthest = 0;
    for (int64_t stalled = 0; stalled < max_stalled_passes && furthest < section->blocks.count;
         count++) {
        size_t first_changed = run_pass(section);
        stalled = first_changed > furthest ? 0 : stalled + 1;
        furthest = first_changed > furthest ? first_changed : furthest;
    }
    return count;
}

static void store_results(const relax_section *section)
{
    VECTOR_EACH (label, &section->labels)
        (*label)->offset += get_address(section, (*label)->scratch_index);
    VECTOR_EACH (node, &section->nodes) {
        if (node->fragment)
            node->fragment->size = node->size;
    }
}

void relax_jumps(asm_state *as)
{
    if (as->replay.fragments.count < MIN_FRAGMENT_COUNT || as->replay.pass_kind != PASS_LAYOUT ||
        !can_relax(as))
        return;
    size_t count = as->sections.count + 1;
    relax_section *sections = memory_allocate(count, sizeof *sections);
    as->default_section->table_index = 0;
    for (size_t index = 1; index < count; index++)
        as->sections.items[index - 1]->table_index = (uint32_t)index;
    VECTOR_EACH (symbol, &as->symbols.all)
        (*symbol)->scratch_index = 0;
    collect_nodes(as, sections);

    uint32_t most_passes = 0;
    for (relax_section *section = sections; section < sections + count; section++) {
        if (section->nodes.count && tie_to_labels(section)) {
            uint32_t passes = run_passes(section, as->limits[LIMIT_STALLED_PASSES]);
            most_passes = passes > most_passes ? passes : most_passes;
            store_results(section);
        }
        VECTOR_FREE(&section->nodes);
        VECTOR_FREE(&section->blocks);
        VECTOR_FREE(&section->labels);
    }
    free(sections);
    as->replay.pass += most_passes;
}
