/* NOCROSSREFS: output sections that are never in memory together must not refer to each other. */
#include "link/passes.h"
#include "link/relocation/iterator.h"
#include "link/script/script.h"

static void check_relocation(void *context, const relocation_context *reloc,
                             relocation_action action)
{
    (void)action;
    const script_separation *separation = context;
    const linker *link = reloc->link;
    const link_symbol *symbol = reloc->symbol;
    output_id target = symbol->precedence == SYMBOL_LINKER_DEFINED && !symbol->is_absolute
                           ? symbol->index
                           : link->sections[symbol->section].output;
    if (!target || target == reloc->section->output)
        return;
    lode_string target_name = link->outputs.items[target].name;
    for (const script_name *name = separation->sections; name;
         name = separation->guards_first_only ? NULL : name->next) {
        if (!string_equal(name->text, target_name))
            continue;
        lode_buffer cause = {0};
        buffer_format(&cause, "leads to '%.*s', which NOCROSSREFS forbids%c",
                      STRING_ARGS(target_name), '\0');
        report_recoverable_relocation(link->report, reloc, cause.items);
        VECTOR_FREE(&cause);
    }
}

void check_cross_references(linker *link)
{
    VECTOR_EACH (separation, &link->script->separations) {
        for (const script_name *name = separation->sections; name; name = name->next) {
            const script_section *section = script_find_section(link->script, name->text);
            VECTOR_EACH (id, &link->outputs.items[section ? section->output : 0].members) {
                if (link->sections[*id].relocations)
                    visit_relocations(false, link, &link->sections[*id], ALL_RELOCATIONS,
                                      choose_action, check_relocation, separation, link->report);
            }
        }
    }
}
