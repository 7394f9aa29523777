/* ONLY_IF_RO and ONLY_IF_RW.
 *
 * A constraint applies to the whole set of input sections that its output section would take. One
 * writable input decides it: that disables each ONLY_IF_RO section that it matches, until it
 * reaches an unconstrained or ONLY_IF_RW section. The inputs of the disabled sections are then
 * matched again. */
#include "link/script/script.h"
#include "link/section/input_sections.h"

static script_section *get_matched_section(const linker *link, const input_section *section)
{
    return link->script->rules.items[section->rule].section;
}

static void apply_writable_input(linker *link, input_file *object, input_section *section)
{
    script_section *output = get_matched_section(link, section);
    while (output && output->constraint == CONSTRAINT_READ_ONLY) {
        output->is_disabled = true;
        classify_section(link, object, section);
        output = get_matched_section(link, section);
    }
    if (output)
        output->has_writable_input = true;
}

/* The empty statement stays, since it separates its neighbours for orphans and load regions. */
static void clear_section(script_section *section)
{
    section->statements = (statement_list){};
    section->address = nullptr;
    section->segments = nullptr;
}

void script_resolve_constraints(linker *link)
{
    if (!link->script->has_constraints)
        return;
    VECTOR_EACH (object, &link->objects) {
        OBJECT_EACH_SECTION (section, link, *object) {
            if (section->flags & SHF_WRITE)
                apply_writable_input(link, *object, section);
        }
    }
    VECTOR_EACH (output, &link->script->sections) {
        if ((*output)->constraint == CONSTRAINT_WRITABLE)
            (*output)->is_disabled = !(*output)->has_writable_input;
        if ((*output)->is_disabled)
            clear_section(*output);
    }
    VECTOR_EACH (object, &link->objects) {
        OBJECT_EACH_SECTION (section, link, *object) {
            if (section->rule && get_matched_section(link, section)->is_disabled)
                classify_section(link, *object, section);
        }
    }
}
