/* Relaxation that deletes bytes, as on RISC-V.
 *
 * The compiler emits the longest form of each call and address computation. Once there is a layout,
 * the target replaces those whose operands are near enough by shorter forms. That moves all later
 * code, so the assembler has left every distance to a relocation, and has padded each alignment
 * with its worst case of NOPs, which are trimmed last. A distance can still grow by alignment
 * padding, so a target keeps a margin of the largest alignment.
 *
 * With the default script, all sections are relaxed once, in parallel, from the same layout. With a
 * user's script, the schedule is GNU ld's, since firmware must get the same addresses: a section is
 * relaxed just before the sizing pass moves it, and passes repeat until none deletes a byte. */
#include "link/layout/assign_addresses.h"
#include "link/passes.h"
#include "link/section/shrunk_section.h"
#include "link/symbol/symbol_table.h"
#include "link/target/target.h"

static bool may_shrink(const input_section *section)
{
    return section->relocations && (section->flags & SHF_EXECINSTR) && section->output &&
           section->content != CONTENT_EH_FRAME && section->size <= INT32_MAX;
}

void relax_before_placing(layout_pass *pass, input_section *section)
{
    linker *link = pass->link;
    if (!may_shrink(section))
        return;
    link->target->relax_section(link, section, &link->arena);
    pass->has_shrunk |= commit_deletions(link, section);
}

static void relax_object(linker *link, input_file *object, link_worker *worker)
{
    OBJECT_EACH_SECTION (section, link, object) {
        if (may_shrink(section))
            link->target->relax_section(link, section, &worker->arena);
    }
}

static void finish_object(linker *link, input_file *object, link_worker *)
{
    OBJECT_EACH_SECTION (section, link, object) {
        commit_deletions(link, section);
        if (!get_shrunk_section(link, section)->has_alignment)
            continue;
        link->target->trim_alignment(link, section, &object->report);
        commit_deletions(link, section);
    }
}

bool shrink_sections(layout_pass *pass)
{
    linker *link = pass->link;
    link->shrunk_sections = ARENA_ARRAY(&link->arena, shrunk_section, link->section_count);
    VECTOR_EACH (id, &link->output_order)
        link->max_alignment = max_u64(link->max_alignment, link->outputs.items[*id].alignment);
    link->max_data_shift = (pass->data.relro_end ? 2 : 1) * link->page_size;
    link->global_pointer = symbols_find(link, STRING("__global_pointer$"));
    if (link->script->has_layout) {
        do {
            pass->has_shrunk = false;
            run_relaxing_round(pass);
        } while (pass->has_shrunk);
    } else {
        for_each_object(link, relax_object);
    }
    for_each_object(link, finish_object);
    forget_code_offsets(link);
    return repeat_layout(pass);
}
