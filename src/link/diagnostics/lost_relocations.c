/* Reports addresses that a script leaves without the relocation that they need.
 *
 * In a program with an interpreter that is an error. A shared library or an object gets a warning,
 * since firmware stores link-time addresses on purpose, and then relocates them itself. */
#include "link/passes.h"
#include "link/script/script.h"
#include "link/section/input_sections.h"

static lode_severity get_severity(const linker *link)
{
    return has_synthetic_section(link, SYNTHETIC_INTERPRETER) ? SEVERITY_ERROR : SEVERITY_WARNING;
}

static void check_data(void *context, script_statement *statement, script_section *section)
{
    linker *link = context;
    if (statement->kind != STATEMENT_DATA || !statement->data.is_address ||
        statement->data.size != elf_word_size(link->format) ||
        !(link->outputs.items[section->output].flags & SHF_ALLOC))
        return;
    lode_location location = script_find_line(statement->value->loc);
    report_add(link->report, get_severity(link), &location,
               STRING("this address gets no relocation, so it is wrong once the output has moved"));
    report_note(link->report, nullptr,
                "store it in an input section, or write ABSOLUTE() for the link-time value");
}

void check_lost_relocations(linker *link)
{
    bool is_loaded_by_interpreter = has_synthetic_section(link, SYNTHETIC_INTERPRETER) ||
                                    link->options->output_kind == LINK_SHARED;
    if (link->options->is_relocatable ||
        (is_loaded_by_interpreter && link->is_position_independent))
        script_visit(link->script, check_data, link);
    if (!is_loaded_by_interpreter)
        return;
    static const synthetic_kind tables[] = {SYNTHETIC_RELA_DYN, SYNTHETIC_RELA_PLT, SYNTHETIC_RELR};
    for (size_t index = 0; index < COUNT_OF(tables); index++) {
        const input_section *table = get_synthetic_section(link, tables[index]);
        if (table->size > 0 && !section_is_live(table))
            report_add(link->report, get_severity(link), nullptr,
                       arena_format(&link->arena,
                                    "the script discards '%s', which has dynamic relocations",
                                    table->name));
    }
}
