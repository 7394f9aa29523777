/* Sorts the input sections that a rule has matched.
 *
 * Where one rule has sorted and unsorted patterns, GNU ld inserts the sections into a binary search
 * tree in link order, and appends the unsorted ones at its right end. The same order results here
 * without the tree's quadratic worst case: each section joins a list, or else the bucket before the
 * first list entry that is greater, and the buckets are sorted. Sections that the rule rejects only
 * for their flags are in the tree too, and so affect the order of the others. */
#include "base/memory.h"
#include "link/diagnostics/reports.h"
#include "link/layout/assign_addresses.h"

#include <ctype.h>

enum {
    LOWEST_PRIORITY = 65535
};

typedef struct {
    const input_section *section;
    uint32_t link_order;
    uint32_t bucket;
    bool is_sorted; /* its pattern requests it */
    bool ends_bucket;
} sort_entry;

typedef VECTOR(sort_entry) entry_vector;

typedef struct {
    const linker *link;
    const input_description *rule;
} sort_context;

/* The number that ends the name, or -1. Old .ctors and .dtors run backwards, so theirs count down.
 */
static int64_t get_priority(const char *name)
{
    const char *dot = strrchr(name, '.');
    if (!dot || !isdigit((unsigned char)dot[1]))
        return -1;
    char *end;
    uint64_t priority = strtoull(dot + 1, &end, 10);
    if (dot - name == 6 && (strncmp(name, ".ctors", 6) == 0 || strncmp(name, ".dtors", 6) == 0))
        priority = LOWEST_PRIORITY - priority;
    return *end || priority > INT32_MAX ? -1 : (int64_t)priority;
}

static int compare_by_key(script_sort key, const input_section *left, const input_section *right)
{
    if (key == SORT_BY_ALIGNMENT)
        return compare_numbers(right->alignment, left->alignment);
    if (key == SORT_BY_ASCENDING_ALIGNMENT)
        return compare_numbers(left->alignment, right->alignment);
    if (key == SORT_BY_PRIORITY) {
        int64_t left_priority = get_priority(left->name);
        int64_t right_priority = get_priority(right->name);
        if (left_priority >= 0 && right_priority >= 0 && left_priority != right_priority)
            return left_priority < right_priority ? -1 : 1;
    }
    return key == SORT_NONE ? 0 : strcmp(left->name, right->name);
}

static int compare_sections(const sort_specification *sort, const input_section *left,
                            const input_section *right)
{
    for (size_t index = 0; index < COUNT_OF(sort->keys); index++) {
        int order = compare_by_key(sort->keys[index], left, right);
        if (order)
            return sort->is_reversed && sort->keys[index] != SORT_BY_ALIGNMENT ? -order : order;
    }
    return 0;
}

static int compare_files(const sort_context *sorting, const input_section *left,
                         const input_section *right)
{
    if (!sorting->rule->sorts_files)
        return 0;
    const input_file *first = get_section_object(sorting->link, left);
    const input_file *second = get_section_object(sorting->link, right);
    int order = strcmp(first->path, second->path);
    if (order == 0 && first->member_name.size && second->member_name.size)
        order = compare_names(first->member_name, second->member_name);
    return sorting->rule->reverses_files ? -order : order;
}

static int compare_by_file(const void *left_item, const void *right_item, void *context)
{
    const sort_entry *left = left_item;
    const sort_entry *right = right_item;
    int order = compare_files(context, left->section, right->section);
    return order ? order : compare_numbers(left->link_order, right->link_order);
}

static int compare_entries(const void *left_item, const void *right_item, void *context)
{
    const sort_entry *left = left_item;
    const sort_entry *right = right_item;
    const sort_context *sorting = context;
    int order = compare_files(sorting, left->section, right->section);
    if (order == 0)
        order = compare_numbers(left->bucket, right->bucket);
    if (order == 0)
        order = left->ends_bucket - right->ends_bucket;
    if (order == 0)
        order = compare_sections(&sorting->rule->sort, left->section, right->section);
    return order ? order : compare_numbers(left->link_order, right->link_order);
}

/* `maxima` has the greatest section of each prefix of the list, and so is sorted. */
static void assign_buckets(sort_context *sorting, sort_entry *entries, size_t count)
{
    const sort_specification *sort = &sorting->rule->sort;
    qsort_r(entries, count, sizeof *entries, compare_by_file, sorting);
    VECTOR(const input_section *) maxima = {};
    for (sort_entry *entry = entries; entry < entries + count; entry++) {
        const input_section *section = entry->section;
        if (entry > entries && compare_files(sorting, entry[-1].section, section))
            maxima.count = 0;
        size_t low = 0;
        for (size_t high = maxima.count; low < high;) {
            size_t middle = low + (high - low) / 2;
            if (compare_sections(sort, section, maxima.items[middle]) < 0)
                high = middle;
            else
                low = middle + 1;
        }
        /* Most of the linker's own sections stay empty, and must not reorder the others. */
        entry->ends_bucket = section->object && (low == maxima.count || !entry->is_sorted);
        entry->bucket = (uint32_t)(entry->ends_bucket ? maxima.count : low);
        const input_section *maximum = low == maxima.count ? section : *VECTOR_LAST(&maxima);
        if (entry->ends_bucket)
            VECTOR_PUSH(&maxima, maximum);
    }
    VECTOR_FREE(&maxima);
}

static bool has_mixed_patterns(const input_description *rule)
{
    return rule->member_count > 1 && rule->has_unsorted_patterns && rule->sort.keys[0] != SORT_NONE;
}

typedef struct {
    const link_script *script;
    entry_vector *entries; /* by rule */
    uint32_t taking_rule;  /* of the current section; 0 for an orphan */
} match_collector;

static void collect_match(void *context, const script_pattern *pattern,
                          const input_section *section)
{
    const match_collector *collector = context;
    entry_vector *entries = &collector->entries[pattern->rule];
    bool is_already_taken = collector->taking_rule && collector->taking_rule < pattern->rule;
    if (!is_already_taken && has_mixed_patterns(&collector->script->rules.items[pattern->rule]) &&
        !(entries->count && VECTOR_LAST(entries)->section == section)) {
        sort_entry entry = {section, (uint32_t)entries->count, .is_sorted = pattern->is_sorted};
        VECTOR_PUSH(entries, entry);
    }
}

static void collect_matches(linker *link, input_section *section, void *context)
{
    match_collector *collector = context;
    const input_file *object = get_section_object(link, section);
    if (!section_is_live(section))
        return;
    collector->taking_rule = script_match(link->script, object, section);
    script_visit_matches(link->script, object, section, collect_match, collector);
}

/* `entries` has what a rule with mixed patterns matches. For another rule it starts empty. */
static void sort_rule(const linker *link, input_description *rule, entry_vector *entries)
{
    sort_context sorting = {link, rule};
    bool is_mixed = entries->count > 0;
    if (is_mixed)
        assign_buckets(&sorting, entries->items, entries->count);
    for (uint32_t index = 0; !is_mixed && index < rule->member_count; index++)
        VECTOR_PUSH(entries,
                    (sort_entry){&link->sections[rule->members[index]], .link_order = index});
    qsort_r(entries->items, entries->count, sizeof *entries->items, compare_entries, &sorting);
    size_t size = rule->member_count * sizeof *rule->members;
    section_id *ids = memcpy(memory_allocate(1, size), rule->members, size);
    if (is_mixed)
        qsort(ids, rule->member_count, sizeof *ids, compare_ids);
    uint32_t count = 0;
    VECTOR_EACH (entry, entries) {
        section_id id = (section_id)(entry->section - link->sections);
        if (!is_mixed || bsearch(&id, ids, rule->member_count, sizeof *ids, compare_ids))
            rule->members[count++] = id;
    }
    if (rule->inputs.type)
        rule->inputs.type = link->sections[rule->members[0]].type;
    free(ids);
    VECTOR_FREE(entries);
}

void sort_changed_rule(const linker *link, input_description *rule)
{
    if (rule->sorts_files || rule->sort.keys[0] != SORT_NONE)
        sort_rule(link, rule, &(entry_vector){});
}

static bool has_only_commons(const linker *link, const input_description *rule)
{
    for (uint32_t index = 0; index < rule->member_count; index++) {
        if (strcmp(link->sections[rule->members[index]].name, "COMMON") != 0)
            return false;
    }
    return true;
}

void sort_rule_members(linker *link)
{
    link_script *script = link->script;
    bool has_mixed_rules = false;
    VECTOR_EACH (rule, &link->script->rules) {
        if (link->options->common_order && rule->sort.keys[0] == SORT_NONE &&
            has_only_commons(link, rule)) {
            rule->sort.keys[0] = link->options->common_order == LINK_SORT_ALIGNMENT
                                     ? SORT_BY_ALIGNMENT
                                     : SORT_BY_ASCENDING_ALIGNMENT;
            rule->has_unsorted_patterns = false;
        }
        has_mixed_rules |= has_mixed_patterns(rule);
    }
    match_collector collector = {
        script, .entries = memory_allocate(script->rules.count, sizeof(entry_vector))};
    if (has_mixed_rules)
        visit_in_link_order(link, collect_matches, &collector);
    VECTOR_EACH (rule, &script->rules) {
        if (rule->member_count > 1 && (rule->sorts_files || rule->sort.keys[0] != SORT_NONE))
            sort_rule(link, rule, &collector.entries[rule - script->rules.items]);
    }
    free(collector.entries);
}
