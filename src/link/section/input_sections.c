/* Builds the sections of each object, except for those that the link has no use for.
 *
 * Of all COMDAT groups of one name, the first in link order is kept. Each group bids its object's
 * order and its own index, and the lowest bid owns the name. */
#include "link/section/input_sections.h"

#include "format/elf_encode.h"
#include "link/diagnostics/messages.h"
#include "link/passes.h"
#include "link/script/script.h"
#include "link/section/eh_frame.h"
#include "link/section/sframe.h"
#include "link/target/target.h"

static uint64_t make_group_claim(const input_file *object, const section_group *group)
{
    return (uint64_t)object->order << 32 | group->section_index;
}

static void claim_comdat_groups(linker *link, input_file *object, link_worker *worker)
{
    (void)worker;
    for (uint32_t index = 0; index < object->group_count; index++) {
        const section_group *group = &object->groups[index];
        _Atomic uint64_t *owner = &link->symbols[group->signature].group_owner;
        uint64_t bid = make_group_claim(object, group);
        uint64_t lowest = *owner;
        while (group->signature && (lowest == 0 || bid < lowest) &&
               !atomic_compare_exchange_weak(owner, &lowest, bid))
            continue;
    }
}

static bool is_duplicate_group(const linker *link, const input_file *object,
                               const section_group *group)
{
    return group->signature &&
           link->symbols[group->signature].group_owner != make_group_claim(object, group);
}

elf_bytes get_group_members(const input_file *object, uint32_t section_index)
{
    elf_section header = read_input_section(&object->elf, section_index);
    return (elf_bytes){object->elf.bytes.data + header.offset + 4, (header.size - 4) / 4 * 4};
}

static void discard_duplicate_groups(const linker *link, input_file *object)
{
    for (uint32_t index = 0; index < object->group_count; index++) {
        if (!is_duplicate_group(link, object, &object->groups[index]))
            continue;
        object->groups[index].may_have_several_members = false;
        object->section_ids[object->groups[index].section_index] = SECTION_DISCARDED;
        elf_bytes members = get_group_members(object, object->groups[index].section_index);
        for (size_t offset = 0; offset < members.size; offset += 4) {
            uint32_t member = load32(members.data + offset);
            if (member < object->elf.section_count)
                object->section_ids[member] = SECTION_DISCARDED;
        }
    }
}

/* Debug information refers to its groups (the macros of a header, with -g3) through local symbols,
 * so a lost group's sections must stand for the owner's. */
static void share_debug_groups(linker *link, input_file *object, link_worker *worker)
{
    (void)worker;
    for (uint32_t index = 0; object->has_debug_groups && index < object->group_count; index++) {
        const section_group *group = &object->groups[index];
        if (!is_duplicate_group(link, object, group))
            continue;
        uint64_t bid = link->symbols[group->signature].group_owner;
        const input_file *owner = link->objects.items[bid >> 32];
        elf_bytes lost = get_group_members(object, group->section_index);
        elf_bytes kept = get_group_members(owner, (uint32_t)bid);
        for (size_t offset = 0; lost.size == kept.size && offset < lost.size; offset += 4) {
            uint32_t member = load32(lost.data + offset);
            section_id id = get_object_section(owner, load32(kept.data + offset));
            if (member < object->elf.section_count && !(link->sections[id].flags & SHF_ALLOC))
                object->section_ids[member] = id;
        }
    }
}

static bool has_prefix(const char *name, const char *prefix)
{
    return strncmp(name, prefix, strlen(prefix)) == 0;
}

static bool has_contents_to_link(const linker *link, const input_file *object,
                                 const elf_section *header)
{
    if (header->type == SHT_GROUP || UNLIKELY(header->flags & SHF_EXCLUDE)) {
        if (!link->options->is_relocatable ||
            (header->type == SHT_GROUP && link->script->dissolves_groups))
            return false;
    }
    return header->type == SHT_PROGBITS ||
           (header->type != SHT_RELA &&
            classify_section_type(link, object, header) != SECTION_TYPE_METADATA);
}

/* An object may have several such sections. */
static void add_property_notes(input_file *object, const input_section *section, lode_arena *arena)
{
    lode_string notes = {(const char *)section->data, section->size};
    if (UNLIKELY(object->properties.size))
        notes = arena_join(
            arena, (lode_string){(const char *)object->properties.data, object->properties.size},
            notes);
    object->properties = (elf_bytes){(const uint8_t *)notes.data, notes.size};
}

/* False for a section that only tells the linker something, or that the options leave out. */
static bool record_special_section(const linker *link, input_file *object,
                                   const input_section *section, lode_arena *arena)
{
    const char *name = section->name;
    if (section->type == SHT_NOTE && strcmp(name, ".note.gnu.property") == 0) {
        add_property_notes(object, section, arena);
        object->properties_index = section->index;
        return false;
    }
    if (section->flags & SHF_ALLOC)
        return true;
    if (section->type == link->target->attributes.section_type) {
        object->attributes = (lode_string){(const char *)section->data, section->size};
        return false;
    }
    if (strcmp(name, ".note.GNU-stack") == 0) {
        object->requests_executable_stack = section->flags & SHF_EXECINSTR;
        return false;
    }
    if ((link->options->strips_debug || link->options->strips_symbols) &&
        (has_prefix(name, ".debug") || has_prefix(name, ".zdebug") || has_prefix(name, ".stab")))
        return false;
    object->has_ctf |= strcmp(name, ".ctf") == 0;
    return !has_prefix(name, ".gnu.lto_");
}

static bool is_always_kept(const linker *link, const input_file *object,
                           const input_section *section)
{
    if (UNLIKELY(section->flags & SHF_LINK_ORDER) && get_linked_section(object, section))
        return section->flags & SHF_GNU_RETAIN;
    if (section->content == CONTENT_EH_FRAME && follows_cross_ld(link))
        return false;
    return !(section->flags & SHF_ALLOC) || (section->flags & SHF_GNU_RETAIN) ||
           section->type == SHT_NOTE || section->type == SHT_INIT_ARRAY ||
           section->type == SHT_FINI_ARRAY || section->type == SHT_PREINIT_ARRAY ||
           section->content == CONTENT_EH_FRAME || section->object == 0;
}

bool is_unique_section(const linker *link, const input_section *section)
{
    VECTOR_EACH (pattern, &link->options->unique_sections) {
        if (section->object && section->content == CONTENT_BYTES &&
            wildcard_matches(string_from(*pattern), string_from(section->name)))
            return true;
    }
    return false;
}

void classify_section(const linker *link, input_file *object, input_section *section)
{
    section->rule = script_match(link->script, object, section);
    const input_description *rule = &link->script->rules.items[section->rule];
    bool is_final = !link->options->is_relocatable;
    bool is_warning = is_final && !section->rule && has_prefix(section->name, ".gnu.warning");
    section->is_discarded = rule->section
                                ? rule->section->is_discarded
                                : is_warning || link->options->orphans == LINK_ORPHANS_DISCARD;
    if (link->script->dissolves_groups)
        section->flags &= ~(uint32_t)SHF_GROUP;
    if (!is_final && ((section->flags & (SHF_GROUP | SHF_EXCLUDE)) || section->type == SHT_GROUP))
        section->rule = 0; /* a later link must be able to drop the section by itself */
    object->has_notable_sections |=
        is_warning || section->name[0] != '.' || is_linkonce_section(section);
    bool is_kept = !link->options->collects_garbage || is_always_kept(link, object, section) ||
                   script_keeps_section(link->script, object, section);
    section_set_live(section, is_kept && !section->is_discarded);
    if (UNLIKELY(link->options->unique_sections.count) && is_unique_section(link, section))
        section->rule = 0;
}

static bool build_section(linker *link, input_file *object, uint32_t index, lode_arena *arena)
{
    elf_section header = read_input_section(&object->elf, index);
    const char *name = elf_string_at(object->section_names, header.name);
    if (!name)
        return OBJECT_ERROR(object, "the name of section %u is outside the string table", index);
    elf_bytes bytes;
    if (elf_section_contents(&object->elf, &header, &bytes) != ELF_OK)
        return OBJECT_ERROR(object, "the file is truncated: section '%s' ends past its end", name);
    uint64_t alignment = max_u64(header.alignment, 1);
    if (alignment & (alignment - 1) || alignment >> 32 || header.size >> 48)
        return OBJECT_ERROR(object, "section '%s' has an impossible size or alignment", name);
    input_section section = {
        .name = name,
        .data = header.type == SHT_NOBITS ? NULL : bytes.data,
        .size = header.size,
        .object = object->order,
        .index = index,
        .flags = (uint32_t)header.flags,
        .type = header.type == link->target->eh_frame_type ? SHT_PROGBITS : header.type,
        .alignment = (uint8_t)__builtin_ctzll(alignment),
    };
    if ((section.flags & SHF_COMPRESSED) &&
        ((section.flags & SHF_ALLOC) || strcmp(name, ".eh_frame") == 0))
        return OBJECT_ERROR(object, "section '%s' is loaded, and so cannot be compressed", name);
    if (!record_special_section(link, object, &section, arena))
        return true;
    if (is_compressed_section(&section) && !decompress_section(object, &section, arena))
        return false;
    if (section.data && strcmp(name, ".eh_frame") == 0) {
        section.content = CONTENT_EH_FRAME;
        section.alignment = 2; /* padding between records would read as an end mark */
    }
    classify_section(link, object, &section);
    if (UNLIKELY(section.type != SHT_PROGBITS) && !section.is_discarded &&
        classify_section_type(link, object, &header) == SECTION_TYPE_UNKNOWN)
        reject_unknown_section(object, &section);
    object->has_link_order_sections |= (section.flags & SHF_LINK_ORDER) != 0;
    object->section_ids[index] = object->first_section + object->section_count++;
    link->sections[object->section_ids[index]] = section;
    return true;
}

/* Ids for the sections that may be built, and for the object's common symbols. */
static void claim_ids(linker *link, input_file *object)
{
    uint32_t count = object->common_count;
    for (uint32_t index = 1; index < object->elf.section_count; index++) {
        elf_section header = read_input_section(&object->elf, index);
        if (!has_contents_to_link(link, object, &header))
            object->section_ids[index] = SECTION_DISCARDED;
        else if (object->section_ids[index] != SECTION_DISCARDED)
            count++;
        else if (!(header.flags & SHF_ALLOC))
            object->has_debug_groups = true;
    }
    object->first_section = atomic_fetch_add(&link->section_count, count);
}

static void build_object(linker *link, input_file *object, link_worker *worker)
{
    uint32_t count = object->elf.section_count;
    if (object->order == 0)
        return;
    object->section_ids = ARENA_ARRAY(&worker->arena, section_id, count);
    discard_duplicate_groups(link, object);
    claim_ids(link, object);
    for (uint32_t index = 1; index < count; index++) {
        if (!object->section_ids[index] && !build_section(link, object, index, &worker->arena))
            return;
    }
    if (!attach_relocations(link, object, &worker->arena))
        return;
    discard_unlinked_sections(link, object, false);
    OBJECT_EACH_SECTION (section, link, object) {
        if (section->content == CONTENT_EH_FRAME && !section->is_discarded)
            split_eh_frame(link, object, section, &worker->arena);
        else if (section->flags & SHF_EXECINSTR)
            continue;
        else if (is_sframe_section(section))
            read_sframe_section(link, object, section, &worker->arena);
        else if (needs_reversing(link, section))
            reverse_entries(object, section, &worker->arena);
    }
}

/* Of the .gnu.linkonce sections of one name, the first in link order is kept. */
static void discard_linkonce_copies(linker *link)
{
    lode_map names = {};
    VECTOR_EACH (object, &link->objects) {
        if (!(*object)->has_notable_sections)
            continue;
        OBJECT_EACH_SECTION (section, link, *object) {
            if (is_linkonce_section(section) &&
                map_insert(&names, string_from(section->name))->id++ > 0) {
                section->is_discarded = true;
                section_set_live(section, false);
            }
        }
    }
    map_free(&names);
}

bool has_executable_stack(const linker *link)
{
    bool is_referenced = false;
    VECTOR_EACH (object, &link->objects)
        is_referenced |= (*object)->requests_executable_stack;
    link_choice choice = link->options->has_executable_stack;
    return choice == LINK_DEFAULT ? is_referenced : choice == LINK_YES;
}

void build_sections(linker *link)
{
    size_t capacity = SECTION_FIRST + count_synthetic_sections(link);
    VECTOR_EACH (object, &link->objects)
        capacity += (size_t)(*object)->elf.section_count + (*object)->common_count;
    link->sections = allocate_lines(link, capacity, sizeof(input_section));
    link->sections[SECTION_NONE] = (input_section){.name = "", .is_live = true};
    link->sections[SECTION_DISCARDED] = (input_section){.name = "", .is_discarded = true};
    link->section_count = SECTION_FIRST;
    create_synthetic_sections(link);
    for_each_object(link, claim_comdat_groups);
    for_each_object(link, build_object);
    if (!link->report->error_count)
        for_each_object(link, share_debug_groups);
    script_resolve_constraints(link);
    discard_linkonce_copies(link);
}
