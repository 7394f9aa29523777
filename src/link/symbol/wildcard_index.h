/* Finds the few wildcard patterns, of many, that can match a name.
 *
 * Each pattern is indexed by one literal substring that every match contains: the one that the
 * fewest other patterns share. An Aho-Corasick automaton finds all such literals in one pass over
 * the name. */
#pragma once

#include "base/string_view.h"
#include "base/vector.h"

#include <stdint.h>

typedef struct {
    uint32_t fallback;      /* the node of the longest proper suffix */
    uint32_t next_match;    /* the nearest node on that chain that has patterns, or 0 */
    uint32_t first_pattern; /* an index plus one */
} wildcard_node;

typedef struct {
    uint32_t parent;
    uint32_t child; /* 0 in an empty slot */
    char character;
} wildcard_edge;

/* The root's patterns are candidates for every name. */
typedef struct {
    VECTOR(wildcard_node) nodes;
    wildcard_edge *edges; /* a hash table */
    size_t edge_mask;
    uint32_t *next_patterns; /* by pattern: the next one of its node, plus one */
} wildcard_index;

wildcard_index wildcard_index_build(const lode_string *patterns, uint32_t count);
void wildcard_index_free(wildcard_index *index);

typedef void wildcard_visitor(void *context, uint32_t pattern);

/* Calls `visit` at least once with the index of each pattern that matches `name`, and possibly with
 * others. */
void wildcard_index_visit(const wildcard_index *index, lode_string name, wildcard_visitor *visit,
                          void *context);
