/* --enable-non-contiguous-regions: spills the input sections that do not fit in a memory region to
 * the next output section that matches them.
 *
 * After the layout has converged, the first output section that overflows its region gives up its
 * first overflowing input and all later ones, so the inputs keep their order. The layout is then
 * repeated. Sections only move towards the end of the script, so this terminates. */
#include "link/layout/assign_addresses.h"

#include "base/memory.h"
#include "link/diagnostics/messages.h"

typedef struct {
    const link_script *script;
    uint32_t current_rule;
    uint32_t next_rule;
} rule_search;

static void consider_pattern(void *context, const script_pattern *pattern,
                             const input_section *section)
{
    rule_search *search = context;
    const input_description *rules = search->script->rules.items;
    const input_description *rule = &rules[pattern->rule];
    if (pattern->rule > search->current_rule &&
        (!search->next_rule || pattern->rule < search->next_rule) && rule->section->output &&
        rule->section != rules[search->current_rule].section &&
        !(section->flags & rule->forbidden_flags) && !(~section->flags & rule->required_flags))
        search->next_rule = pattern->rule;
}

/* 0 if the section cannot move. Merged and synthetic contents belong to their output section. */
static uint32_t find_next_rule(const linker *link, const input_section *section, uint32_t rule)
{
    rule_search search = {link->script, rule, 0};
    if (section->object && section->content == CONTENT_BYTES)
        script_visit_matches(link->script, get_section_object(link, section), section,
                             consider_pattern, &search);
    return search.next_rule;
}

typedef struct {
    section_id section;
    uint32_t next_rule;
} spill;

typedef VECTOR(spill) spill_vector;

/* In the order of their addresses. */
static spill_vector list_movable_members(const linker *link, const script_section *description)
{
    spill_vector spills = {};
    for (const script_statement *item = description->statements.first; item; item = item->next) {
        if (item->kind != STATEMENT_RULE)
            continue;
        const input_description *rule = &link->script->rules.items[item->rule];
        for (uint32_t index = 0; index < rule->member_count; index++) {
            uint32_t next_rule =
                find_next_rule(link, &link->sections[rule->members[index]], item->rule);
            if (next_rule)
                VECTOR_PUSH(&spills, (spill){rule->members[index], next_rule});
        }
    }
    return spills;
}

/* The index of the first member that must move, for `output` to end at `capacity` or before. */
static size_t find_first_spill(const linker *link, const output_section *output,
                               const spill_vector *spills, uint64_t capacity)
{
    size_t first = spills->count;
    for (; first > 0; first--) {
        const input_section *section = &link->sections[spills->items[first - 1].section];
        if (section->offset + section->size <= capacity)
            break;
    }
    /* If only immovable contents overflow, earlier members make space for them. */
    uint64_t excess = first == spills->count ? output->size - capacity : 0;
    while (first > 0 && excess > 0)
        excess -= min_u64(excess, link->sections[spills->items[--first].section].size);
    return first;
}

static int compare_link_order(const void *left_id, const void *right_id, void *sections)
{
    const input_section *left = (const input_section *)sections + *(const section_id *)left_id;
    const input_section *right = (const input_section *)sections + *(const section_id *)right_id;
    int order = compare_numbers(left->object, right->object);
    return order ? order : (left > right) - (left < right);
}

/* Appends the rule's members to `members`, without those that have left, and with its arrivals. */
static void rebuild_rule(linker *link, uint32_t id, const id_vector *arrivals, id_vector *members)
{
    input_description *rule = &link->script->rules.items[id];
    size_t start = members->count;
    for (uint32_t index = 0; index < rule->member_count; index++) {
        if (link->sections[rule->members[index]].output == rule->section->output)
            VECTOR_PUSH(members, rule->members[index]);
    }
    VECTOR_EACH (arrival, arrivals)
        VECTOR_PUSH(members, *arrival);
    rule->members = members->items + start;
    rule->member_count = (uint32_t)(members->count - start);
    rule->is_laid_out = false;
    if (arrivals->count) {
        qsort_r(rule->members, rule->member_count, sizeof *rule->members, compare_link_order,
                link->sections);
        sort_changed_rule(link, rule);
    }
}

/* `arrivals` is indexed by rule. The rules point into the list, so its capacity is reserved. */
static void rebuild_members(linker *link, output_section *output, const id_vector *arrivals,
                            size_t arrival_count)
{
    id_vector members = {};
    VECTOR_RESERVE(&members, output->members.count + arrival_count + 1);
    for (const script_statement *item = output->description->statements.first; item;
         item = item->next) {
        if (item->kind == STATEMENT_DATA)
            VECTOR_PUSH(&members, item->data.section);
        else if (item->kind == STATEMENT_RULE)
            rebuild_rule(link, item->rule, &arrivals[item->rule], &members);
    }
    VECTOR_FREE(&output->members);
    output->members = members;
}

static void move_section(linker *link, input_section *section, script_section *destination)
{
    if (link->options->warns_of_spills)
        report_object(link->report, SEVERITY_WARNING, get_section_object(link, section),
                      "section '%s' does not fit in '%.*s', and moves to '%.*s'", section->name,
                      STRING_ARGS(link->outputs.items[section->output].name),
                      STRING_ARGS(destination->name));
    input_summary inputs = {};
    add_to_summary(&inputs, section);
    add_output_inputs(link, destination, inputs);
    update_output_header(link, destination);
    section->output = destination->output;
}

static void move_sections(linker *link, output_id source, const spill *spills, size_t count)
{
    id_vector *arrivals = memory_allocate(link->script->rules.count, sizeof *arrivals);
    size_t *arrival_counts = memory_allocate(link->outputs.count, sizeof *arrival_counts);
    for (const spill *item = spills; item < spills + count; item++) {
        script_section *destination = link->script->rules.items[item->next_rule].section;
        move_section(link, &link->sections[item->section], destination);
        VECTOR_PUSH(&arrivals[item->next_rule], item->section);
        arrival_counts[destination->output]++;
    }
    for (output_id id = 1; id < link->outputs.count; id++) {
        if (id == source || arrival_counts[id])
            rebuild_members(link, &link->outputs.items[id], arrivals, arrival_counts[id]);
    }
    for (size_t rule = 0; rule < link->script->rules.count; rule++)
        VECTOR_FREE(&arrivals[rule]);
    free(arrivals);
    free(arrival_counts);
}

static bool spill_from(linker *link, output_id id)
{
    const output_section *output = &link->outputs.items[id];
    const script_name *name = output->description->region;
    const script_region *region = name ? script_find_region(link->script, name->text) : nullptr;
    if (!region)
        return false;
    uint64_t capacity = region->size - min_u64(output->address - region->start, region->size);
    if (output->size <= capacity)
        return false;
    spill_vector spills = list_movable_members(link, output->description);
    size_t first = find_first_spill(link, output, &spills, capacity);
    bool has_spills = first < spills.count;
    if (has_spills)
        move_sections(link, id, spills.items + first, spills.count - first);
    VECTOR_FREE(&spills);
    return has_spills;
}

bool spill_sections(linker *link)
{
    if (!link->options->spills_sections || link->options->is_relocatable)
        return false;
    VECTOR_EACH (id, &link->output_order) {
        if (spill_from(link, *id))
            return true;
    }
    return false;
}
