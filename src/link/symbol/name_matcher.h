/* Matches symbol names to the patterns of version scripts and dynamic lists. */
#pragma once

#include "base/hash_map.h"
#include "link/script/script.h"
#include "link/symbol/wildcard_index.h"

/* Those that apply to one form of a name: as it is, or demangled. */
typedef struct {
    lode_map exact;      /* the first pattern's index plus one */
    id_vector wildcards; /* the patterns' indexes */
    wildcard_index wildcard_index;
} pattern_set;

typedef struct {
    const version_patterns *patterns;
    pattern_set sets[2];  /* by `is_demangled` */
    uint32_t *next_exact; /* by pattern: the next one with the same text, plus one */
} name_matcher;

name_matcher name_matcher_open(const version_patterns *patterns);
void name_matcher_close(name_matcher *matcher);

/* The pattern that takes precedence for `name`, or NULL. If `node` is not 0, only the patterns of
 * that version count, and a global one takes precedence over any local one. */
const version_pattern *name_matcher_find(const name_matcher *matcher, lode_string name,
                                         uint16_t node);
