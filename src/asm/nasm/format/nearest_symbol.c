#include "asm/nasm/format/nearest_symbol.h"

/* The tree below takes more than linear time to build. */
constexpr int MAX_TREE_SIZE = 16384;

typedef enum {
    LEFT,
    RIGHT,
} tree_side;

typedef struct nearest_symbol {
    const asm_symbol *symbol;
    uint64_t offset;
    struct nearest_symbol *next; /* in the order of their definitions */
    struct nearest_symbol *children[2];
    bool is_red;
} nearest_symbol;

struct nearest_symbol_set {
    lode_arena *arena;
    nearest_symbol *first;
    nearest_symbol *last;
    size_t count;
    nearest_symbol **sorted; /* these two are made when first needed */
    nearest_symbol *tree;
};

void nearest_symbol_add(lode_arena *arena, nearest_symbol_set **set, const asm_symbol *symbol)
{
    nearest_symbol *added = ARENA_NEW(arena, nearest_symbol);
    *added = (nearest_symbol){.symbol = symbol, .offset = (uint64_t)symbol->offset, .is_red = true};
    if (*set) {
        (*set)->last->next = added;
    } else {
        *set = ARENA_NEW(arena, nearest_symbol_set);
        **set = (nearest_symbol_set){.arena = arena, .first = added};
    }
    (*set)->last = added;
    (*set)->count++;
}

/* ---- Several symbols at one address ----
 *
 * Any of them would do, and NASM names the one that is nearest the root of its search tree. So this
 * is a left-leaning red-black tree that takes the same shape. It departs from the textbook's in
 * splitting a node that has just one red child of two, which costs it its balance. */

static bool is_red(const nearest_symbol *node)
{
    return node && node->is_red;
}

static void split_node(nearest_symbol *node)
{
    nearest_symbol *left = node->children[LEFT];
    nearest_symbol *right = node->children[RIGHT];
    if (!left || !right || !(left->is_red || right->is_red))
        return;
    node->is_red = !node->is_red;
    left->is_red = !left->is_red;
    right->is_red = !right->is_red;
}

/* Rotates a red child into its parent's position. */
static void raise_child(nearest_symbol **link, tree_side side)
{
    nearest_symbol *parent = *link;
    nearest_symbol *child = parent->children[side];
    parent->children[side] = child->children[!side];
    child->children[!side] = parent;
    child->is_red = parent->is_red;
    parent->is_red = true;
    *link = child;
}

static void insert_node(nearest_symbol **link, nearest_symbol *node)
{
    if (!*link) {
        *link = node;
        return;
    }
    split_node(*link);
    insert_node(&(*link)->children[node->offset < (*link)->offset ? LEFT : RIGHT], node);
    if (is_red((*link)->children[RIGHT]))
        raise_child(link, RIGHT);
    const nearest_symbol *left = (*link)->children[LEFT];
    if (is_red(left) && is_red(left->children[LEFT]))
        raise_child(link, LEFT);
}

static const asm_symbol *break_tie(nearest_symbol_set *set, uint64_t offset)
{
    for (nearest_symbol *node = set->tree ? nullptr : set->first; node; node = node->next)
        insert_node(&set->tree, node);
    const nearest_symbol *node = set->tree;
    while (node->offset != offset)
        node = node->children[offset < node->offset ? LEFT : RIGHT];
    return node->symbol;
}

/* ---- Searching ---- */

static int compare_symbols(const void *left, const void *right)
{
    const nearest_symbol *first = *(nearest_symbol *const *)left;
    const nearest_symbol *second = *(nearest_symbol *const *)right;
    if (first->offset != second->offset)
        return first->offset < second->offset ? -1 : 1;
    return first->symbol->definition_number < second->symbol->definition_number ? -1 : 1;
}

static void sort_symbols(nearest_symbol_set *set)
{
    set->sorted = ARENA_ARRAY(set->arena, nearest_symbol *, set->count);
    nearest_symbol **link = set->sorted;
    for (nearest_symbol *node = set->first; node; node = node->next)
        *link++ = node;
    qsort(set->sorted, set->count, sizeof(nearest_symbol *), compare_symbols);
}

const asm_symbol *nearest_symbol_find(nearest_symbol_set *set, int64_t offset)
{
    if (!set)
        return nullptr;
    if (!set->sorted)
        sort_symbols(set);
    uint64_t target_offset = (uint64_t)offset;
    size_t end = 0;
    for (size_t high = set->count; end < high;) {
        size_t middle = end + (high - end) / 2;
        if (set->sorted[middle]->offset <= target_offset)
            end = middle + 1;
        else
            high = middle;
    }
    if (end >= 2 && set->sorted[end - 2]->offset == target_offset && set->count <= MAX_TREE_SIZE)
        return break_tie(set, target_offset);
    return end ? set->sorted[end - 1]->symbol : nullptr;
}
