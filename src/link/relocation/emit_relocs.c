/* -r and --emit-relocs: the inputs' relocations and section groups go on into the output.
 *
 * A relocation keeps its type, unless its code has been relaxed. Its location moves with its
 * section, and its symbol gets a new number. A section symbol becomes that of the output section,
 * so the addend grows by the input section's offset there. */
#include "link/relocation/emit_relocs.h"

#include "link/diagnostics/messages.h"
#include "link/passes.h"
#include "link/relocation/addresses.h"
#include "link/relocation/iterator.h"
#include "link/script/script.h"
#include "link/section/sframe.h"

/* ---- Relocations ---- */

static relocation_action choose_no_relaxation(relocation_context *)
{
    return ACTION_PLAIN;
}

static relocation_action choose_final_action(relocation_context *reloc)
{
    return choose_shrunk_action(reloc);
}

static void visit_all_relocations(const linker *link, const input_section *section,
                                  relocation_visitor *visit, void *context, lode_report *report)
{
    visit_relocations(false, link, section, ALL_RELOCATIONS,
                      link->options->is_relocatable ? choose_no_relaxation : choose_final_action,
                      visit, context, report);
}

/* In an executable's code, an offset in the TLS block becomes one from the thread pointer. */
static elf_relocation get_final_relocation(const relocation_context *reloc,
                                           relocation_action action)
{
    if (reloc->type->value_kind == VALUE_DTPOFF && (reloc->section->flags & SHF_EXECINSTR) &&
        !reloc->link->options->is_relocatable && uses_thread_pointer_as_tls_base(reloc->link))
        action = ACTION_TO_LOCAL_EXEC;
    bool is_shortened =
        reloc->section->content == CONTENT_SHRUNK &&
        get_shrunk_section(reloc->link, reloc->section)->relaxed_types[reloc->position];
    return action >= ACTION_RELAX_GOT || is_shortened
               ? reloc->link->target->get_relaxed_relocation(reloc, action)
               : reloc->entry;
}

/* A relocation against what is dropped becomes one that does nothing. */
static elf_relocation translate_relocation(const relocation_context *reloc,
                                           relocation_action action)
{
    const linker *link = reloc->link;
    const input_section *home = &link->sections[reloc->symbol->section];
    elf_relocation entry = get_final_relocation(reloc, action);
    entry.offset +=
        get_listed_address(link, reloc->section->output,
                           get_section_address(link, reloc->section) + reloc->output_offset) -
        reloc->entry.offset;
    if (!section_is_live(home))
        return (elf_relocation){.offset = entry.offset};
    entry.symbol = listed_symbol_index(link, reloc->object, entry.symbol);
    if (entry.symbol && reloc->symbol->type == STT_SECTION) {
        uint64_t start = link->outputs.items[find_nearest_present(link, home->output)].address;
        entry.addend = (int64_t)(get_definition_address(link, reloc->symbol, entry.addend) - start);
    }
    return entry;
}

static void count_relocation(void *context, const relocation_context *reloc,
                             relocation_action action)
{
    (void)action;
    const linker *link = reloc->link;
    input_file *object = get_section_object(link, reloc->section);
    ++*(uint32_t *)context;
    if (link->options->is_relocatable && (reloc->section->flags & SHF_ALLOC) &&
        link->sections[reloc->symbol->section].is_discarded &&
        !may_refer_to_discarded(reloc->section))
        report_relocation(&object->report, reloc, CAUSE_DISCARDED);
}

static void count_relocations(linker *link, input_file *object, link_worker *worker)
{
    (void)worker;
    OBJECT_EACH_SECTION (section, link, object) {
        uint32_t count = 0;
        if (section->relocations && link->outputs.items[section->output].is_present)
            visit_all_relocations(link, section, count_relocation, &count, &object->report);
        link->emitted_counts[section - link->sections] = count;
    }
}

static void write_relocation(void *context, const relocation_context *reloc,
                             relocation_action action)
{
    uint8_t **out = context;
    *out = store_output_relocation(reloc->link, *out, translate_relocation(reloc, action));
}

/* Counting has already reported those that are malformed. */
static void write_relocations(const linker *link, const input_section *part, uint8_t *out)
{
    if (part->detail == link->synthetic[SYNTHETIC_SFRAME])
        write_sframe_relocations(link, out);
    else
        visit_all_relocations(link, &link->sections[part->detail], write_relocation, (void *)&out,
                              NULL);
}

typedef struct {
    uint8_t *out;
    lode_report *report;
} addend_update;

/* Only the addend of a section symbol changes, or that of a relocation that is dropped. */
static void update_addend(void *context, const relocation_context *reloc, relocation_action action)
{
    const addend_update *update = context;
    int64_t addend = translate_relocation(reloc, action).addend;
    if (addend != reloc->entry.addend &&
        !store_addend(reloc->link->target, reloc->type, update->out + reloc->output_offset, addend))
        report_relocation(
            update->report, reloc,
            "has an addend that does not fit in its instruction once sections are joined");
}

void update_addends(const linker *link, const input_section *section, uint8_t *out,
                    lode_report *report)
{
    addend_update update = {.report = report};
    update.out = out;
    if (!link->target->has_addends)
        visit_all_relocations(link, section, update_addend, &update, NULL);
}

static output_id add_relocation_table(linker *link, output_id target)
{
    bool has_addends = link->target->has_addends;
    lode_string name = arena_join(&link->arena, has_addends ? STRING(".rela") : STRING(".rel"),
                                  link->outputs.items[target].name);
    output_id id =
        add_table(link, name.data, has_addends ? SHT_RELA : SHT_REL, elf_word_size(link->format));
    output_section *outputs = link->outputs.items;
    outputs[id].flags = SHF_INFO_LINK | (outputs[target].flags & SHF_GROUP);
    outputs[id].relocated = target;
    outputs[target].relocations = id;
    return id;
}

/* Each input section has its own part of the table, so that threads can write them. */
static void plan_relocations(linker *link, output_id target)
{
    id_vector members = link->outputs.items[target].members;
    output_id table = 0;
    VECTOR_EACH (id, &members) {
        size_t count = link->emitted_counts[*id];
        if (count == 0)
            continue;
        table = table ? table : add_relocation_table(link, target);
        add_table_part(link, table, write_relocations, 0, count * get_relocation_size(link))
            ->detail = *id;
    }
}

/* ---- Groups ---- */

/* Stores the group's flags and then its members' numbers, if there is an `out`. Returns the size.
 */
static size_t store_group(const linker *link, const input_section *group, uint8_t *out)
{
    const input_file *object = get_section_object(link, group);
    elf_bytes members = get_group_members(object, group->index);
    if (out)
        memcpy(out, members.data - 4, 4);
    size_t size = 4;
    for (size_t offset = 0; offset < members.size; offset += 4) {
        output_id member =
            link->sections[get_object_section(object, load32(members.data + offset))].output;
        for (output_id id = member; id; id = link->outputs.items[id].relocations, size += 4) {
            if (out)
                store(out + size, link->outputs.items[id].header_index, 4);
        }
    }
    return size;
}

static void write_group(const linker *link, const input_section *group, uint8_t *out)
{
    store_group(link, group, out);
}

/* False if no member is left. */
static bool plan_group(linker *link, output_section *output)
{
    input_section *group = &link->sections[output->members.items[0]];
    output->size = group->size = store_group(link, group, NULL);
    group->content = CONTENT_SYNTHETIC;
    group->writer = write_group;
    output->is_present = group->size > 4;
    return output->is_present;
}

/* Under -r nothing is relocated, and a flat binary has no table for the relocations. */
static void reject_lost_relocations(linker *link, input_file *object, link_worker *worker)
{
    (void)worker;
    OBJECT_EACH_SECTION (section, link, object) {
        if (section->relocations && (section->flags & SHF_ALLOC) && section_is_live(section)) {
            (void)OBJECT_ERROR(object,
                               "-r with binary output would lose the relocations of section '%s'",
                               section->name);
            return;
        }
    }
}

void plan_emitted_relocations(linker *link)
{
    if (link->options->is_relocatable && link->script->is_flat_binary)
        for_each_object(link, reject_lost_relocations);
    if (!emits_relocation_tables(link) || link->script->is_flat_binary)
        return;
    link->emitted_counts = ARENA_ARRAY(&link->arena, uint32_t, link->section_count);
    for_each_object(link, count_relocations);
    link->emitted_counts[link->synthetic[SYNTHETIC_SFRAME]] = count_sframe_functions(link);
    id_vector order = link->output_order;
    link->output_order = (id_vector){0};
    VECTOR_EACH (id, &order)
        plan_relocations(link, *id);
    VECTOR_EACH (id, &order) {
        output_section *output = &link->outputs.items[*id];
        if (output->type == SHT_GROUP && !plan_group(link, output))
            continue;
        VECTOR_PUSH(&link->output_order, *id);
        if (output->relocations)
            VECTOR_PUSH(&link->output_order, output->relocations);
    }
    VECTOR_FREE(&order);
}
