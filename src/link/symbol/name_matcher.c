#include "link/symbol/name_matcher.h"

#include "base/memory.h"
#include "link/diagnostics/messages.h"

static void index_wildcards(pattern_set *set, const version_patterns *patterns)
{
    lode_string *texts = memory_allocate(set->wildcards.count + 1, sizeof *texts);
    for (size_t index = 0; index < set->wildcards.count; index++)
        texts[index] = patterns->items[set->wildcards.items[index]].text;
    set->wildcard_index = wildcard_index_build(texts, (uint32_t)set->wildcards.count);
    free(texts);
}

name_matcher name_matcher_open(const version_patterns *patterns)
{
    name_matcher matcher = {.patterns = patterns};
    if (patterns->count == 0)
        return matcher;
    matcher.next_exact = memory_allocate(patterns->count, sizeof(uint32_t));
    for (uint32_t index = (uint32_t)patterns->count; index-- > 0;) {
        const version_pattern *pattern = &patterns->items[index];
        pattern_set *set = &matcher.sets[pattern->is_demangled];
        if (pattern->is_wildcard) {
            VECTOR_PUSH(&set->wildcards, index);
            continue;
        }
        map_entry *entry = map_insert(&set->exact, pattern->text);
        matcher.next_exact[index] = entry->id;
        entry->id = index + 1;
    }
    for (size_t form = 0; form < COUNT_OF(matcher.sets); form++)
        index_wildcards(&matcher.sets[form], patterns);
    return matcher;
}

void name_matcher_close(name_matcher *matcher)
{
    for (pattern_set *set = matcher->sets; set < matcher->sets + COUNT_OF(matcher->sets); set++) {
        map_free(&set->exact);
        VECTOR_FREE(&set->wildcards);
        wildcard_index_free(&set->wildcard_index);
    }
    free(matcher->next_exact);
}

typedef struct {
    const name_matcher *matcher;
    uint16_t node;
    const pattern_set *set;
    lode_string name;
    const version_pattern *best;
    uint64_t best_precedence;
} pattern_search;

enum {
    CLASS_STAR = 1,
    CLASS_WILDCARD = 3,
    CLASS_EXACT = 5,
    CLASS_GLOBAL_IN_NODE = 6,
};

/* The script's first exact name beats any wildcard. A lone star is the weakest wildcard, a local
 * one is weaker than a global one, and otherwise the script's last wins. 0 if `node` excludes it.
 */
static uint64_t get_precedence(const pattern_search *search, uint32_t index)
{
    const version_pattern *pattern = &search->matcher->patterns->items[index];
    bool is_global = pattern->version != VER_NDX_LOCAL;
    if (search->node && pattern->node != search->node)
        return 0;
    if (search->node && is_global)
        return (uint64_t)CLASS_GLOBAL_IN_NODE << 32;
    if (!pattern->is_wildcard)
        return (uint64_t)CLASS_EXACT << 32 | ~index;
    uint64_t class = string_equal(pattern->text, STRING("*")) ? CLASS_STAR : CLASS_WILDCARD;
    return (class + is_global) << 32 | index;
}

static void try_pattern(pattern_search *search, uint32_t index)
{
    const version_pattern *pattern = &search->matcher->patterns->items[index];
    uint64_t precedence = get_precedence(search, index);
    if (precedence > search->best_precedence &&
        (!pattern->is_wildcard || wildcard_matches(pattern->text, search->name))) {
        search->best = pattern;
        search->best_precedence = precedence;
    }
}

static void try_wildcard(void *context, uint32_t index)
{
    pattern_search *search = context;
    try_pattern(search, search->set->wildcards.items[index]);
}

static void search_set(pattern_search *search, const pattern_set *set, lode_string name)
{
    search->set = set;
    search->name = name;
    for (uint32_t number = map_get(&set->exact, name); number;
         number = search->matcher->next_exact[number - 1])
        try_pattern(search, number - 1);
    if (set->wildcards.count && (search->node || search->best_precedence >> 32 < CLASS_EXACT))
        wildcard_index_visit(&set->wildcard_index, name, try_wildcard, search);
}

const version_pattern *name_matcher_find(const name_matcher *matcher, lode_string name,
                                         uint16_t node)
{
    pattern_search search = {.matcher = matcher, .node = node};
    search_set(&search, &matcher->sets[0], name);
    const pattern_set *demangled = &matcher->sets[1];
    if (demangled->exact.count || demangled->wildcards.count) {
        lode_buffer text = {};
        search_set(&search, demangled, demangle_name(&text, name));
        VECTOR_FREE(&text);
    }
    return search.best;
}
