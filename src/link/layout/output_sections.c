/* Makes the output sections, and lists the live input sections of each in the script's order. */
#include "link/diagnostics/messages.h"
#include "link/layout/assign_addresses.h"
#include "link/passes.h"
#include "link/section/input_sections.h"
#include "link/symbol/linker_defined.h"

/* ---- Link order ---- */

/* GNU ld attaches the sections that it creates to the first object with a property note, or else
 * to the first object. The merged note stands where that object's own note does. */
const input_file *find_synthetic_owner(const linker *link)
{
    VECTOR_EACH (object, &link->objects) {
        if ((*object)->properties.size)
            return *object;
    }
    return link->objects.items[link->objects.count > 1];
}

static void visit_owner_sections(linker *link, const input_file *host, section_visitor *visit,
                                 void *context)
{
    input_section *note = get_synthetic_section(link, SYNTHETIC_PROPERTIES);
    uint32_t note_index = host->properties.size ? host->properties_index : UINT32_MAX;
    bool has_visited_note = false;
    OBJECT_EACH_SECTION (section, link, host) {
        if (!has_visited_note && section->index > note_index) {
            visit(link, note, context);
            has_visited_note = true;
        }
        if (section->object)
            visit(link, section, context);
    }
    if (!has_visited_note)
        visit(link, note, context);
    OBJECT_EACH_SECTION (section, link, link->objects.items[0]) {
        if (section != note)
            visit(link, section, context);
    }
}

/* Visits all input sections in link order. */
ALWAYS_INLINE void visit_sections(linker *link, section_visitor *visit, void *context)
{
    const input_file *host = find_synthetic_owner(link);
    VECTOR_EACH (object, &link->objects) {
        if (*object == host) {
            visit_owner_sections(link, host, visit, context);
        } else if ((*object)->order) {
            OBJECT_EACH_SECTION (section, link, *object)
                visit(link, section, context);
        }
    }
}

void visit_in_link_order(linker *link, section_visitor *visit, void *context)
{
    visit_sections(link, visit, context);
}

/* ---- Output sections ---- */

static void add_output(linker *link, script_section *description)
{
    description->output = (output_id)link->outputs.count;
    VECTOR_PUSH(
        &link->outputs,
        (output_section){.name = description->name, .description = description, .alignment = 1});
}

static script_section *append_section(linker *link, lode_string name)
{
    script_section *description = script_add_section(link, name);
    script_insert_section(link, nullptr, description);
    add_output(link, description);
    return description;
}

/* --section-start replaces the script's address, or adds a section at the end of the script. */
static void apply_section_addresses(linker *link)
{
    VECTOR_EACH (given, &link->options->section_addresses) {
        script_section *description = script_find_section(link->script, given->name);
        if (!description) {
            description = append_section(link, given->name);
            description->is_outside_regions = true;
        }
        script_append(link, &description->statements, STATEMENT_CREATE);
        description->address = ARENA_NEW(&link->arena, script_expression);
        description->address->number = given->address;
    }
}

/* ---- Orphans ---- */

/* Under -r, a section that a later link may drop or order by itself is not joined with others. */
static bool stays_apart(const linker *link, const input_section *section)
{
    return link->options->is_relocatable &&
           ((section->flags & (SHF_GROUP | SHF_LINK_ORDER)) || section->type == SHT_GROUP);
}

static bool can_adopt(const linker *link, const script_section *description,
                      const input_section *orphan)
{
    bool has_only_assignments =
        description->traits == TRAIT_WRITABLE && description->kind != OUTPUT_NO_LOAD &&
        !(description->is_kept_when_empty && get_output(link, description)->has_inputs);
    if (has_only_assignments || !orphan->object)
        return true;
    /* Under -r these flags must stay with exactly the sections that have them. */
    uint32_t compared = TRAIT_ALLOCATED | TRAIT_LOADED |
                        (link->options->is_relocatable ? TRAIT_RETAINED | TRAIT_EXCLUDED : 0);
    return !((description->traits ^ get_section_traits(orphan)) & compared) &&
           description->input_type == orphan->type;
}

/* The output section of the orphan's name that has compatible inputs, or else an unused one. */
static script_section *find_adopter(const linker *link, lode_string name,
                                    const input_section *orphan)
{
    script_section *unused = nullptr;
    for (script_section *candidate = script_find_section(link->script, name); candidate;
         candidate = candidate->next_with_name) {
        if (!candidate->output)
            continue;
        if (!candidate->is_instantiated)
            unused = candidate;
        else if (can_adopt(link, candidate, orphan))
            return candidate;
    }
    return unused;
}

static script_section *choose_orphan_output(linker *link, const input_section *orphan)
{
    if (strcmp(orphan->name, "COMMON") == 0) {
        script_section *zeros = script_find_section(link->script, STRING(".bss"));
        return zeros ? zeros : append_section(link, STRING(".bss"));
    }
    lode_string name = string_from(orphan->name);
    bool is_separate =
        stays_apart(link, orphan) || is_unique_section(link, orphan) ||
        (link->options->has_unique_orphans && orphan->object && orphan->content == CONTENT_BYTES);
    script_section *description = is_separate ? nullptr : find_adopter(link, name, orphan);
    if (description)
        return description;
    description = stays_apart(link, orphan) ? script_add_anonymous_section(link, name)
                                            : script_add_section(link, name);
    description->is_orphan = true;
    add_output(link, description);
    return description;
}

/* The linker's own sections are no fault of the script's, and most of them stay empty. */
static void report_orphan(const linker *link, const input_section *section)
{
    link_orphan_policy policy = link->options->orphans;
    if (policy != LINK_ORPHANS_PLACE && section->object && link->script->has_layout)
        report_object(link->report,
                      policy == LINK_ORPHANS_ERROR ? SEVERITY_ERROR : SEVERITY_WARNING,
                      get_section_object(link, section), "the script has no place for section '%s'",
                      section->name);
}

/* Only an empty section can matter, or one whose output section may take no memory. */
static bool keeps_empty_output(const linker *link, const input_section *section)
{
    const script_section *description = link->script->rules.items[section->rule].section;
    if (section->size && description->kind != OUTPUT_NO_ALLOC)
        return false;
    return (link->options->emits_relocations && !section->size) ||
           script_keeps_section(link->script, get_section_object(link, section), section);
}

static inline void count_member(linker *link, const input_section *section)
{
    input_description *rule = &link->script->rules.items[section->rule];
    rule->member_count++;
    if (link->script->has_layout && section->object && keeps_empty_output(link, section))
        rule->section->is_kept_when_empty = true;
    uint64_t kind = (uint64_t)section->type << 32 | section->flags;
    if (UNLIKELY(!section->object)) {
        section_id first = link->objects.items[0]->first_section;
        link->script->synthetic_rules[section - link->sections - first] = section->rule;
    } else if (kind != rule->summarized_kind || section->alignment > rule->inputs.alignment) {
        add_to_summary(&rule->inputs, section);
        rule->summarized_kind = kind;
    }
}

/* A section that no rule takes, an orphan, goes to the end of an output section of its name. */
static void adopt_orphan(linker *link, input_section *orphan)
{
    report_orphan(link, orphan);
    script_section *description = choose_orphan_output(link, orphan);
    if (UNLIKELY(link->options->split_size || link->options->split_relocation_count)) {
        description = choose_output_part(link, description, orphan);
        if (!description->output)
            add_output(link, description);
    }
    if (!description->orphan_rule)
        description->orphan_rule = script_add_rule(link, description, (input_description){});
    orphan->rule = description->orphan_rule;
    count_member(link, orphan);
    input_summary inputs = {};
    if (orphan->object)
        add_to_summary(&inputs, orphan);
    add_output_inputs(link, description, inputs);
}

/* ---- Members ---- */

static inline void count_or_collect_orphan(linker *link, input_section *section, void *context)
{
    id_vector *orphans = context;
    if (!section_is_live(section))
        return;
    if (section->rule)
        count_member(link, section);
    else
        VECTOR_PUSH(orphans, (section_id)(section - link->sections));
}

/* Each rule gets its stretch of the output's list, still to be filled. */
static void reserve_members(linker *link, output_section *output)
{
    input_description *rules = link->script->rules.items;
    const script_section *description = output->description;
    size_t count = 0;
    for (script_statement *item = description->statements.first; item; item = item->next)
        count += item->kind == STATEMENT_RULE ? rules[item->rule].member_count : 1;
    VECTOR_RESERVE(&output->members, count);
    for (script_statement *item = description->statements.first; item; item = item->next) {
        if (item->kind == STATEMENT_DATA) {
            link->sections[item->data.section].output = description->output;
            VECTOR_PUSH(&output->members, item->data.section);
        } else if (item->kind == STATEMENT_RULE && rules[item->rule].member_count) {
            rules[item->rule].members = output->members.items + output->members.count;
            output->members.count += rules[item->rule].member_count;
            rules[item->rule].member_count = 0;
        }
    }
}

static inline void list_member(linker *link, input_section *section, void *)
{
    if (!section_is_live(section)) {
        section->output = 0;
        return;
    }
    input_description *rule = &link->script->rules.items[section->rule];
    rule->members[rule->member_count++] = (section_id)(section - link->sections);
    section->output = rule->section->output;
    if (link->options->is_relocatable)
        link->outputs.items[section->output].flags |=
            section->flags & (SHF_GROUP | SHF_LINK_ORDER | SHF_GNU_RETAIN | SHF_EXCLUDE);
}

/* The rules' members are stretches of the output's list, which moves. */
void insert_member(linker *link, section_id section, member_position position)
{
    output_section *output = &link->outputs.items[link->sections[section].output];
    id_vector members = {};
    VECTOR_RESERVE(&members, output->members.count + 1);
    for (script_statement *item = output->description->statements.first; item; item = item->next) {
        if (item->kind == STATEMENT_DATA)
            VECTOR_PUSH(&members, item->data.section);
        if (item->kind != STATEMENT_RULE)
            continue;
        input_description *rule = &link->script->rules.items[item->rule];
        size_t first = members.count;
        section_id *next = members.items + first;
        for (uint32_t index = 0, count = rule->member_count; index < count; index++) {
            section_id member = *next++ = rule->members[index];
            if (member == position.anchor)
                *next++ = section;
        }
        members.count = (size_t)(next - members.items);
        if (item->rule == position.rule)
            VECTOR_PUSH(&members, section);
        rule->members = members.items + first;
        rule->member_count = (uint32_t)(members.count - first);
    }
    VECTOR_FREE(&output->members);
    output->members = members;
    output->alignment =
        max_u64(output->alignment, UINT64_C(1) << link->sections[section].alignment);
}

/* The linker's identification belongs in .comment only, whatever a pattern such as "*(*)" says. */
static void detach_identification(const linker *link)
{
    input_section *comment = get_synthetic_section(link, SYNTHETIC_COMMENT);
    const script_section *description = link->script->rules.items[comment->rule].section;
    if (description && !string_equal(description->name, STRING(".comment")))
        comment->rule = 0;
}

void place_sections(linker *link)
{
    link_script *script = link->script;
    VECTOR_PUSH(&link->outputs, (output_section){});
    VECTOR_EACH (description, &script->sections) {
        if (!(*description)->is_discarded && !(*description)->is_disabled)
            add_output(link, *description);
    }
    apply_section_addresses(link);
    detach_identification(link);

    script->synthetic_rules =
        ARENA_ARRAY(&link->arena, uint32_t, link->objects.items[0]->section_count);
    visit_sections(link, count_or_collect_orphan, &script->orphans);
    compute_output_attributes(link);
    VECTOR_EACH (id, &script->orphans)
        adopt_orphan(link, &link->sections[*id]);

    for (output_id id = 1; id < link->outputs.count; id++)
        reserve_members(link, &link->outputs.items[id]);
    visit_sections(link, list_member, nullptr);
    for (output_id id = 1; id < link->outputs.count; id++)
        update_output_header(link, link->outputs.items[id].description);
    sort_rule_members(link);
    find_link_order_rules(link);
    declare_section_bounds(link);
}

void release_output_sections(linker *link)
{
    VECTOR_EACH (output, &link->outputs) {
        VECTOR_FREE(&output->members);
        VECTOR_FREE(&output->fills);
    }
    VECTOR_FREE(&link->outputs);
    VECTOR_FREE(&link->link_order_rules);
}
