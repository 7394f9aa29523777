#include "link/symbol/wildcard_index.h"

#include "base/hash_map.h"
#include "base/memory.h"

enum {
    /* For fewer patterns, trying each costs less than running the automaton. */
    MIN_INDEXED_PATTERN_COUNT = 16
};

/* ---- Choosing literals ---- */

/* Removes the next run of literal characters from `pattern`, and the special syntax after it. */
static lode_string parse_literal(lode_string *pattern)
{
    size_t length = 0;
    while (length < pattern->size && !strchr("*?[\\", pattern->data[length]))
        length++;
    lode_string literal = {pattern->data, length};
    size_t end = length + 1;
    if (length < pattern->size && pattern->data[length] == '[') {
        end += end < pattern->size && strchr("!^", pattern->data[end]);
        do /* a class may start with ']' */
            end++;
        while (end < pattern->size && pattern->data[end] != ']');
        end++;
    } else if (length < pattern->size && pattern->data[length] == '\\') {
        end++;
    }
    *pattern = string_skip(*pattern, min_u64(end, pattern->size));
    return literal;
}

static lode_string choose_literal(const lode_map *use_counts, lode_string pattern)
{
    lode_string best = STRING("");
    uint32_t best_count = UINT32_MAX;
    while (pattern.size) {
        lode_string literal = parse_literal(&pattern);
        uint32_t count = map_get(use_counts, literal);
        if (literal.size &&
            (count < best_count || (count == best_count && literal.size > best.size))) {
            best = literal;
            best_count = count;
        }
    }
    return best;
}

/* A pattern whose literal is not yet completely in the automaton. */
typedef struct {
    lode_string remaining;
    uint32_t pattern;
    uint32_t node;
} pending_literal;

static void choose_literals(const lode_string *patterns, uint32_t count, pending_literal *literals)
{
    lode_map use_counts = {};
    bool is_indexed = count >= MIN_INDEXED_PATTERN_COUNT;
    for (uint32_t index = 0; is_indexed && index < count; index++) {
        for (lode_string pattern = patterns[index]; pattern.size;)
            map_insert(&use_counts, parse_literal(&pattern))->id++;
    }
    for (uint32_t index = 0; index < count; index++)
        literals[index] = (pending_literal){
            is_indexed ? choose_literal(&use_counts, patterns[index]) : STRING(""),
            .pattern = index};
    map_free(&use_counts);
}

/* ---- The automaton ---- */

/* Returns the edge, or the empty slot for it. */
static wildcard_edge *find_edge(const wildcard_index *index, uint32_t parent, char character)
{
    size_t slot = ((uint64_t)parent << 8 | (uint8_t)character) * UINT64_C(0x9e3779b97f4a7c15) >> 32;
    for (;; slot++) {
        wildcard_edge *edge = &index->edges[slot & index->edge_mask];
        if (!edge->child || (edge->parent == parent && edge->character == character))
            return edge;
    }
}

static uint32_t follow_edge(const wildcard_index *index, uint32_t node, char character)
{
    for (;; node = index->nodes.items[node].fallback) {
        uint32_t child = find_edge(index, node, character)->child;
        if (child || node == 0)
            return child;
    }
}

/* All nodes up to the parent's depth must exist, and have their patterns. */
static uint32_t add_child(wildcard_index *index, uint32_t parent, char character)
{
    wildcard_edge *edge = find_edge(index, parent, character);
    if (edge->child)
        return edge->child;
    uint32_t fallback =
        parent ? follow_edge(index, index->nodes.items[parent].fallback, character) : 0;
    const wildcard_node *suffix = &index->nodes.items[fallback];
    wildcard_node child = {fallback,
                           .next_match = suffix->first_pattern ? fallback : suffix->next_match};
    *edge = (wildcard_edge){parent, (uint32_t)index->nodes.count, character};
    VECTOR_PUSH(&index->nodes, child);
    return edge->child;
}

/* Attaches the patterns whose literal has ended to their nodes. Returns how many others remain. */
static uint32_t attach_patterns(wildcard_index *index, pending_literal *literals, uint32_t count)
{
    uint32_t remaining_count = 0;
    for (uint32_t position = 0; position < count; position++) {
        pending_literal literal = literals[position];
        if (literal.remaining.size) {
            literals[remaining_count++] = literal;
            continue;
        }
        wildcard_node *node = &index->nodes.items[literal.node];
        index->next_patterns[literal.pattern] = node->first_pattern;
        node->first_pattern = literal.pattern + 1;
    }
    return remaining_count;
}

/* Builds the trie one depth at a time, so that each node's fallback exists before it. */
wildcard_index wildcard_index_build(const lode_string *patterns, uint32_t count)
{
    pending_literal *literals = memory_allocate(count + 1, sizeof *literals);
    choose_literals(patterns, count, literals);
    size_t total_length = 0;
    for (uint32_t position = 0; position < count; position++)
        total_length += literals[position].remaining.size;
    wildcard_index index = {.next_patterns = memory_allocate(count + 1, sizeof(uint32_t))};
    while (index.edge_mask < 2 * total_length)
        index.edge_mask = 2 * index.edge_mask + 1;
    index.edges = memory_allocate(index.edge_mask + 1, sizeof *index.edges);
    VECTOR_PUSH(&index.nodes, (wildcard_node){});
    while ((count = attach_patterns(&index, literals, count)) > 0) {
        for (pending_literal *literal = literals; literal < literals + count; literal++) {
            literal->node = add_child(&index, literal->node, literal->remaining.data[0]);
            literal->remaining = string_skip(literal->remaining, 1);
        }
    }
    free(literals);
    return index;
}

void wildcard_index_free(wildcard_index *index)
{
    VECTOR_FREE(&index->nodes);
    free(index->edges);
    free(index->next_patterns);
}

static void visit_node(const wildcard_index *index, uint32_t node, wildcard_visitor *visit,
                       void *context)
{
    for (uint32_t number = index->nodes.items[node].first_pattern; number;
         number = index->next_patterns[number - 1])
        visit(context, number - 1);
}

void wildcard_index_visit(const wildcard_index *index, lode_string name, wildcard_visitor *visit,
                          void *context)
{
    visit_node(index, 0, visit, context);
    uint32_t node = 0;
    for (size_t offset = 0; index->nodes.count > 1 && offset < name.size; offset++) {
        node = follow_edge(index, node, name.data[offset]);
        for (uint32_t match = node; match; match = index->nodes.items[match].next_match)
            visit_node(index, match, visit, context);
    }
}
