/* SHF_LINK_ORDER sections: metadata about the section that their sh_link names.
 *
 * Such a section is in the output only if its linked section is (gc_sections.c marks both
 * together), and has the same relative order there. */
#include "base/memory.h"
#include "base/radix_sort.h"
#include "link/script/script.h"
#include "link/section/input_sections.h"

constexpr size_t KEYS_PER_TASK = 4096;

section_id get_linked_section(const input_file *object, const input_section *section)
{
    if (LIKELY(!(section->flags & SHF_LINK_ORDER)))
        return SECTION_NONE;
    uint32_t index = read_input_section(&object->elf, section->index).link;
    return index ? get_object_section(object, index) : SECTION_NONE;
}

/* Repeats until nothing changes, since a linked section may have SHF_LINK_ORDER itself. */
void discard_unlinked_sections(const linker *link, const input_file *object, bool is_liveness_final)
{
    for (bool has_changed = object->has_link_order_sections; has_changed;) {
        has_changed = false;
        OBJECT_EACH_SECTION (section, link, object) {
            const input_section *linked = &link->sections[get_linked_section(object, section)];
            if (section->is_discarded ||
                (is_liveness_final ? section_is_live(linked) : !linked->is_discarded))
                continue;
            section->is_discarded = has_changed = true;
            section_set_live(section, false);
        }
    }
}

static bool has_only_linked_sections(const linker *link, const output_section *output)
{
    VECTOR_EACH (id, &output->members) {
        const input_section *section = &link->sections[*id];
        /* A linked section that is missing has taken an .ARM.exidx section with it. */
        if (section->type == SHT_ARM_EXIDX && (section->flags & SHF_LINK_ORDER))
            continue;
        if (!link->sections[get_linked_section(get_section_object(link, section), section)].output)
            return false;
    }
    return output->members.count > 0;
}

void find_link_order_rules(linker *link)
{
    bool has_sections = false;
    VECTOR_EACH (object, &link->objects)
        has_sections |= (*object)->has_link_order_sections;
    for (uint32_t index = 0; has_sections && index < link->script->rules.count; index++) {
        const input_description *rule = &link->script->rules.items[index];
        for (uint32_t member = 0; member < rule->member_count; member++) {
            if (link->sections[rule->members[member]].flags & SHF_LINK_ORDER) {
                VECTOR_PUSH(&link->link_order_rules, index);
                break;
            }
        }
    }
    VECTOR_EACH (output, &link->outputs) {
        if (has_sections && has_only_linked_sections(link, output))
            output->flags |= SHF_LINK_ORDER;
    }
}

/* Sections without a linked section sort last. */
static uint64_t get_sort_key(const linker *link, section_id id)
{
    const input_section *section = &link->sections[id];
    section_id linked = get_linked_section(get_section_object(link, section), section);
    return linked ? get_section_address(link, &link->sections[linked]) : UINT64_MAX;
}

typedef struct {
    const linker *link;
    const section_id *members;
    uint64_t *keys;
} key_search;

static void find_keys(void *context, parallel_range range)
{
    const key_search *search = context;
    for (size_t index = range.start; index < range.end; index++)
        search->keys[index] = get_sort_key(search->link, search->members[index]);
}

/* A stable sort, by the lower and then the upper half of the keys. */
static void sort_members(input_description *rule, const uint64_t *keys)
{
    size_t count = rule->member_count;
    uint64_t *order = memory_allocate(count, sizeof *order);
    for (size_t index = 0; index < count; index++)
        order[index] = keys[index] << 32 | index;
    sort_by_upper_half(order, count);
    for (size_t index = 0; index < count; index++)
        order[index] =
            keys[(uint32_t)order[index]] >> 32 << 32 | rule->members[(uint32_t)order[index]];
    sort_by_upper_half(order, count);
    for (size_t index = 0; index < count; index++)
        rule->members[index] = (section_id)order[index];
    free(order);
}

/* Uses the addresses of the previous pass, which are final once the layout has converged. */
bool sort_link_order_sections(const linker *link)
{
    bool has_changed = false;
    VECTOR_EACH (rule_index, &link->link_order_rules) {
        input_description *rule = &link->script->rules.items[*rule_index];
        key_search search = {link, rule->members,
                             memory_allocate(rule->member_count, sizeof(uint64_t))};
        parallel_for_ranges(link->pool, rule->member_count, KEYS_PER_TASK, find_keys, &search);
        bool is_sorted = true;
        for (size_t index = 1; is_sorted && index < rule->member_count; index++)
            is_sorted = search.keys[index - 1] <= search.keys[index];
        if (!is_sorted) {
            sort_members(rule, search.keys);
            rule->is_laid_out = false;
            has_changed = true;
        }
        free(search.keys);
    }
    return has_changed;
}
