/* Range-extension thunks, which Arm calls veneers.
 *
 * A branch reaches only so far, and on Arm not every branch can switch between the two instruction
 * sets. Such a branch goes to a thunk instead: a few instructions that can reach any address. The
 * code of each output section is divided into groups that are smaller than the reach of a branch,
 * and a group's thunks share a synthetic section, after the last input section of the group.
 *
 * Thunks move the code after them, which can put more branches out of range. So the search and the
 * layout alternate. No thunk is ever removed, and therefore they converge. A section is searched
 * again only if code has moved enough to matter to it.
 *
 * A patch for a processor erratum is placed in the same way: an instruction moves there, and is
 * replaced by a branch. Whether it is needed depends on the offset in a page, so patches are added
 * last, and in a large program each section of thunks is padded to whole pages: otherwise every new
 * patch would make the search start anew. */
#include "link/synthetic/thunks.h"

#include "link/diagnostics/messages.h"
#include "link/layout/assign_addresses.h"
#include "link/passes.h"
#include "link/section/input_sections.h"
#include "link/symbol/symbol_table.h"
#include "link/synthetic/symbols.h"
#include "link/target/target.h"

enum : uint32_t {
    THUNK_SECTION_ALIGNMENT = 8,
    MAX_UNPADDED_CODE_SIZE = 2 << 20,
};

typedef struct {
    section_id anchor;  /* the input section that the thunks follow */
    section_id section; /* 0 until there is a thunk */
    uint32_t used_size;
    uint32_t reserved_size;
    uint32_t first_thunk;
    uint32_t last_thunk;
} thunk_group;

typedef struct thunk_state {
    VECTOR(link_thunk) thunks;  /* the first is unused */
    VECTOR(thunk_group) groups; /* likewise */
    lode_map indexes;           /* by key */
    uint32_t *section_groups;   /* by section */
    uint32_t *first_patches;    /* by section */
    uint64_t
        *search_thresholds; /* by section: the value of `drift` from which it is searched again */
    uint64_t drift;         /* an upper bound of how much any distance has changed so far */
    struct {
        uint64_t address;
        uint64_t size;
    } *extents;               /* by output section, at the latest search */
    thunk_requests *requests; /* by object */
    uint64_t total_size;      /* of all thunks, with their padding */
    bool needs_patches;
    bool is_padded;
    bool searches_errata;
    uint32_t section_count; /* of those that hold thunks */
} thunk_state;

/* ---- Looking up ---- */

uint32_t get_thunk_group(const linker *link, const input_section *section)
{
    return link->thunks ? link->thunks->section_groups[section - link->sections] : 0;
}

thunk_key make_thunk_key(const relocation_context *reloc, const input_section *section,
                         uint32_t kind, int64_t addend)
{
    uint32_t index = reloc->entry.symbol;
    bool is_local = index < reloc->object->symbols.first_global;
    return (thunk_key){addend, is_local ? index : get_object_global(reloc->object, index),
                       is_local ? reloc->object->order : 0, get_thunk_group(reloc->link, section),
                       kind};
}

thunk_key make_patch_key(const linker *link, const input_section *section, uint32_t kind,
                         uint64_t offset)
{
    return (thunk_key){(int64_t)offset, (uint32_t)(section - link->sections),
                       .group = get_thunk_group(link, section), .kind = kind};
}

const link_thunk *find_thunk(const linker *link, thunk_key key)
{
    uint32_t index =
        key.group ? map_get(&link->thunks->indexes, (lode_string){(const char *)&key, sizeof key})
                  : 0;
    return index ? &link->thunks->thunks.items[index] : nullptr;
}

uint64_t get_thunk_address(const linker *link, const link_thunk *thunk)
{
    return get_section_address(link, &link->sections[thunk->section]) + thunk->offset;
}

const link_symbol *get_thunk_symbol(const linker *link, thunk_key key, link_symbol *scratch)
{
    return key.object
               ? get_object_symbol(link, link->objects.items[key.object], key.symbol, scratch)
               : &link->symbols[key.symbol];
}

/* ---- Patches ---- */

uint64_t get_patched_address(const linker *link, const link_thunk *patch)
{
    return get_section_address(link, &link->sections[patch->key.symbol]) +
           (uint64_t)patch->key.addend;
}

/* Errors are reported when the section itself is written. */
uint32_t get_relocated_instruction(const linker *link, const input_section *section,
                                   uint64_t offset)
{
    uint8_t bytes[8] = {};
    memcpy(bytes, section->data + offset, 4);
    elf_relocations table = section_relocations(get_section_object(link, section), section);
    lode_report ignored = {};
    for (uint32_t index = 0; index < table.count; index++) {
        if (read_input_relocation(&table, index).offset == offset)
            link->target->apply_relocations(link, section, (relocation_span){index, index + 1},
                                            (uint8_t *)((uintptr_t)bytes - offset), &ignored);
    }
    VECTOR_FREE(&ignored.text);
    return load32(bytes);
}

void check_patch_distance(const linker *link, const link_thunk *patch, unsigned bit_count,
                          lode_report *report)
{
    const input_section *section = &link->sections[patch->key.symbol];
    uint64_t distance = get_thunk_address(link, patch) - get_patched_address(link, patch);
    uint64_t limit = (UINT64_C(1) << (bit_count - 1)) - 2 * ERRATUM_PAGE_SIZE;
    if (distance > limit)
        report_object(report, SEVERITY_ERROR, get_section_object(link, section),
                      "the erratum patch for %s+0x%lx is 0x%lx bytes away, over the limit of "
                      "0x%lx; compile with -ffunction-sections",
                      section->name, patch->key.addend, distance, limit);
}

void branch_to_patches(const linker *link, const input_section *section, uint8_t *out,
                       lode_report *report)
{
    const thunk_state *state = link->thunks;
    for (uint32_t index = state->first_patches[section - link->sections]; index;) {
        const link_thunk *patch = &state->thunks.items[index];
        link->target->thunks->branch_to_patch(link, patch, out + patch->key.addend, report);
        index = patch->next_patch;
    }
}

/* ---- Groups ---- */

/* Assigns the code from member `*next` on to the latest group, while it ends before `limit`. The
 * first section of a group is assigned whatever its size. Returns the last one. */
static section_id extend_group(linker *link, const output_section *output, size_t *next,
                               uint64_t limit, bool is_new)
{
    section_id last = SECTION_NONE;
    for (; *next < output->members.count; ++*next) {
        section_id id = output->members.items[*next];
        const input_section *section = &link->sections[id];
        if (!(section->flags & SHF_EXECINSTR) || (!section->object && !section->size))
            continue;
        if (section->offset + section->size >= limit && (last || !is_new))
            break;
        link->thunks->section_groups[id] = (uint32_t)link->thunks->groups.count - 1;
        last = id;
    }
    return last;
}

/* The code before and after a group's thunks shares them. They never lead an output section, which
 * may have to start with a vector table. */
static void form_groups(linker *link, const output_section *output, uint64_t group_size)
{
    for (size_t next = 0; next < output->members.count;) {
        const input_section *first = &link->sections[output->members.items[next]];
        if (!(first->flags & SHF_EXECINSTR) || (!first->object && !first->size)) {
            next++;
            continue;
        }
        VECTOR_PUSH(&link->thunks->groups, (thunk_group){});
        section_id last = extend_group(link, output, &next, first->offset + group_size, true);
        VECTOR_LAST(&link->thunks->groups)->anchor = last;
        const input_section *anchor = &link->sections[last];
        if (!link->thunks->needs_patches && (int64_t)link->options->target.thunk_group_size >=
                                                0) /* a patch must follow its instruction */
            extend_group(link, output, &next, anchor->offset + anchor->size + group_size, false);
    }
}

static uint64_t measure_code_span(const linker *link)
{
    uint64_t start = UINT64_MAX;
    uint64_t end = 0;
    VECTOR_EACH (id, &link->output_order) {
        const output_section *output = &link->outputs.items[*id];
        if (output->flags & SHF_EXECINSTR) {
            start = min_u64(start, output->address);
            end = max_u64(end, output->address + output->size);
        }
    }
    return end > start ? end - start : 0;
}

static void create_state(linker *link)
{
    const thunk_support *support = link->target->thunks;
    thunk_state *state = link->thunks = ARENA_NEW(&link->arena, thunk_state);
    size_t capacity = (size_t)link->section_count + MAX_THUNK_SECTION_COUNT;
    state->section_groups = ARENA_ARRAY(&link->arena, uint32_t, capacity);
    state->first_patches = ARENA_ARRAY(&link->arena, uint32_t, capacity);
    state->search_thresholds = ARENA_ARRAY(&link->arena, uint64_t, capacity);
    state->extents =
        arena_allocate_array(&link->arena, link->outputs.count, sizeof *state->extents);
    state->requests = ARENA_ARRAY(&link->arena, thunk_requests, link->objects.count);
    state->needs_patches = support->needs_patches(link);
    VECTOR_PUSH(&state->thunks, (link_thunk){});
    VECTOR_PUSH(&state->groups, (thunk_group){});
    uint64_t group_size =
        link->script->has_layout ? support->script_group_size : support->group_size;
    uint64_t requested = link->options->target.thunk_group_size;
    requested = (int64_t)requested < 0 ? -requested : requested;
    group_size = requested > 1 ? requested : group_size;
    VECTOR_EACH (id, &link->output_order) {
        if (link->outputs.items[*id].flags & SHF_EXECINSTR)
            form_groups(link, &link->outputs.items[*id], group_size);
    }
    state->is_padded =
        state->needs_patches &&
        (link->script->has_layout ? support->pads_under_script
                                  : measure_code_span(link) > MAX_UNPADDED_CODE_SIZE);
}

/* ---- Creating ---- */

static void write_group(const linker *link, const input_section *section, uint8_t *out)
{
    const thunk_state *state = link->thunks;
    for (uint32_t index = state->groups.items[section->detail].first_thunk; index;) {
        const link_thunk *thunk = &state->thunks.items[index];
        link->target->thunks->write_thunk(link, thunk, out + thunk->offset);
        index = thunk->next_in_group;
    }
}

static bool create_group_section(linker *link, uint32_t group_index)
{
    if (link->thunks->section_count++ == MAX_THUNK_SECTION_COUNT) {
        report_error(link->report, nullptr, "the code needs more than %d sections of thunks",
                     MAX_THUNK_SECTION_COUNT);
        return false;
    }
    thunk_group *group = &link->thunks->groups.items[group_index];
    const input_section *anchor = &link->sections[group->anchor];
    group->section = link->section_count++;
    link->sections[group->section] = (input_section){
        arena_format(&link->arena, "%s.__stub", anchor->name).data,
        .writer = write_group,
        .detail = group_index,
        .output = anchor->output,
        .flags = SHF_ALLOC | SHF_EXECINSTR,
        .type = SHT_PROGBITS,
        .alignment = __builtin_ctz(THUNK_SECTION_ALIGNMENT),
        .content = CONTENT_SYNTHETIC,
        .is_live = true,
    };
    insert_member(link, group->section, (member_position){.anchor = group->anchor});
    return true;
}

/* Together with its alignment, the section then moves later code by whole pages. */
static uint64_t get_padded_size(const linker *link, const thunk_group *group, uint64_t size)
{
    const input_section *anchor = &link->sections[group->anchor];
    uint64_t gap = link->script->has_layout ? 0
                                            : -(get_section_address(link, anchor) + anchor->size) %
                                                  THUNK_SECTION_ALIGNMENT;
    return align_up(gap + size, ERRATUM_PAGE_SIZE) - gap;
}

/* As in GNU ld, a padded patch follows its own section under a script. At the end of the shared
 * group, its page could land in a range whose size the script limits, as Linux's does. */
static uint32_t obtain_patch_group(const linker *link, thunk_key key)
{
    thunk_state *state = link->thunks;
    if (!state->is_padded || !link->script->has_layout)
        return key.group;
    uint32_t earlier_patch = state->first_patches[key.symbol];
    if (earlier_patch)
        return link->sections[state->thunks.items[earlier_patch].section].detail;
    VECTOR_PUSH(&state->groups, (thunk_group){.anchor = key.symbol});
    return (uint32_t)state->groups.count - 1;
}

static bool add_thunk(linker *link, thunk_key key)
{
    thunk_state *state = link->thunks;
    thunk_format format = link->target->thunks->get_format(key.kind);
    uint32_t group_index = format.patch_name ? obtain_patch_group(link, key) : key.group;
    thunk_group *group = &state->groups.items[group_index];
    if (!group->section && !create_group_section(link, group_index))
        return false;
    uint32_t index = (uint32_t)state->thunks.count;
    link_thunk thunk = {key, group->section,
                        .offset = (uint32_t)align_up(group->used_size, format.alignment)};
    input_section *section = &link->sections[group->section];
    group->used_size = thunk.offset + format.size;
    group->reserved_size += format.reserved_size;
    section->size = max_u64(group->reserved_size, group->used_size);
    if (state->is_padded)
        section->size = get_padded_size(link, group, section->size);
    state->total_size += format.size + 8U;
    if (format.patch_name) {
        link->sections[key.symbol].has_patches = true;
        thunk.next_patch = state->first_patches[key.symbol];
        state->first_patches[key.symbol] = index;
    }
    VECTOR_PUSH(&state->thunks, thunk);
    *(group->last_thunk ? &state->thunks.items[group->last_thunk].next_in_group
                        : &group->first_thunk) = index;
    group->last_thunk = index;
    map_insert(&state->indexes,
               (lode_string){arena_copy(&link->arena, &key, sizeof key), sizeof key})
        ->id = index;
    return true;
}

static void search_object(linker *link, input_file *object, link_worker *)
{
    const thunk_support *support = link->target->thunks;
    thunk_state *state = link->thunks;
    thunk_requests *requests = &state->requests[object->order];
    for (section_id id = object->first_section;
         object->order && id < object->first_section + object->section_count; id++) {
        const input_section *section = &link->sections[id];
        if (!state->section_groups[id])
            continue;
        if (state->searches_errata) {
            if (section->content == CONTENT_BYTES && section->data)
                support->find_patches(link, section, requests);
        } else if (state->drift >= state->search_thresholds[id]) {
            uint64_t slack =
                section->relocations ? support->find_thunks(link, section, requests) : INT64_MAX;
            state->search_thresholds[id] = state->drift + min_u64(slack, INT64_MAX);
        }
    }
}

static uint64_t get_difference(uint64_t first, uint64_t second)
{
    return max_u64(first, second) - min_u64(first, second);
}

/* A byte has moved by at most as much as its output section has moved and grown, apart from
 * padding.
 */
static void update_drift(const linker *link, bool is_first)
{
    thunk_state *state = link->thunks;
    uint64_t shift = 0;
    for (output_id id = 1; id < link->outputs.count; id++) {
        const output_section *output = &link->outputs.items[id];
        shift = max_u64(shift, get_difference(output->address, state->extents[id].address) +
                                   get_difference(output->size, state->extents[id].size) +
                                   output->alignment);
        state->extents[id].address = output->address;
        state->extents[id].size = output->size;
    }
    /* A gap that a script sets can absorb growth. */
    state->drift += is_first ? 0 : 2 * shift + state->total_size;
}

static bool search_and_add(linker *link, bool searches_errata)
{
    thunk_state *state = link->thunks;
    state->searches_errata = searches_errata;
    size_t old_count = state->thunks.count;
    for_each_object(link, search_object);
    for (size_t order = 0; order < link->objects.count; order++) {
        VECTOR_EACH (key, &state->requests[order]) {
            if (link->report->error_count || (!find_thunk(link, *key) && !add_thunk(link, *key)))
                break;
        }
        VECTOR_FREE(&state->requests[order]);
    }
    return state->thunks.count > old_count && !link->report->error_count;
}

bool create_thunks(linker *link)
{
    const thunk_support *support = link->target->thunks;
    bool searches_branches =
        link->has_branch_to_data || measure_code_span(link) >= support->min_reach;
    if (!searches_branches && !support->needs_patches(link))
        return false;
    bool is_first = !link->thunks;
    if (is_first)
        create_state(link);
    update_drift(link, is_first);
    return (searches_branches && search_and_add(link, false)) ||
           (link->thunks->needs_patches && search_and_add(link, true));
}

static lode_string format_thunk_name(linker *link, thunk_key key)
{
    lode_string name = key.object ? object_symbol_name(link->objects.items[key.object], key.symbol)
                       : key.symbol ? get_symbol_name(&link->symbols[key.symbol])
                                    : STRING("tlsdesc");
    return arena_format(&link->arena, "__%.*s_veneer", STRING_ARGS(name));
}

void add_thunk_symbols(linker *link)
{
    for (size_t index = 1; link->thunks && index < link->thunks->thunks.count; index++) {
        const link_thunk *thunk = &link->thunks->thunks.items[index];
        thunk_format format = link->target->thunks->get_format(thunk->key.kind);
        lode_string name = format.patch_name ? string_from(format.patch_name)
                                             : format_thunk_name(link, thunk->key);
        VECTOR_PUSH(
            &link->synthetic_symbols,
            (synthetic_symbol){name, thunk->section, thunk->offset + format.is_thumb, format.size});
        for (size_t number = 0;
             number < COUNT_OF(format.mapping_symbols) && format.mapping_symbols[number].letter;
             number++)
            add_mapping_symbol(link, thunk->section,
                               thunk->offset + format.mapping_symbols[number].offset,
                               format.mapping_symbols[number].letter);
    }
}

void release_thunks(linker *link)
{
    if (!link->thunks)
        return;
    VECTOR_FREE(&link->thunks->thunks);
    VECTOR_FREE(&link->thunks->groups);
    map_free(&link->thunks->indexes);
}
