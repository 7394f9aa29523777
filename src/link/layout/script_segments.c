/* Makes the segments that a script's PHDRS command lists. */
#include "base/memory.h"
#include "link/layout/assign_addresses.h"

typedef struct {
    const layout_pass *pass;
    lode_map numbers;   /* by name: the index in the script's `segments` plus one */
    id_vector *members; /* by that index */
} segment_assignment;

static void assign_section(segment_assignment *assignment, const script_section *section,
                           const script_name *names)
{
    linker *link = assignment->pass->link;
    const output_section *output = get_output(link, section);
    for (; names; names = names->next) {
        uint32_t number = map_get(&assignment->numbers, names->text);
        if (!number) {
            if (assignment->pass->is_final && section->segments && section->is_instantiated &&
                !section->is_orphan && !string_equal(names->text, STRING("NONE")))
                script_error(link, names->loc, "PHDRS has no segment of this name");
            continue;
        }
        uint32_t type = link->script->segments.items[number - 1].type;
        if (output->is_present && (type != PT_INTERP || section->segments) &&
            (type != PT_LOAD || (output->flags & SHF_ALLOC)))
            VECTOR_PUSH(&assignment->members[number - 1], section->output);
    }
}

/* An allocated section that names no segment goes where the one before it went, unless it is
 * NOLOAD. Those before the first that names one go with that. */
static void assign_sections(segment_assignment *assignment)
{
    const script_statement *first = assignment->pass->link->script->statements.first;
    const script_name *inherited = nullptr;
    for (const script_statement *item = first; item && !inherited; item = item->next)
        inherited = item->kind == STATEMENT_SECTION ? item->section->segments : nullptr;
    for (const script_statement *item = first; item; item = item->next) {
        if (item->kind != STATEMENT_SECTION)
            continue;
        const script_section *section = item->section;
        if (section->segments)
            inherited = section->segments;
        if (section->segments ||
            (section->kind != OUTPUT_NO_LOAD && (section->traits & TRAIT_ALLOCATED)))
            assign_section(assignment, section, inherited);
    }
}

static void add_script_segment(layout_pass *pass, const script_segment *description,
                               id_vector *members)
{
    linker *link = pass->link;
    bool is_paged_load = description->type == PT_LOAD && !link->options->is_unpaged;
    link_segment *segment = add_segment(link, description->type,
                                        is_paged_load    ? link->page_size
                                        : members->count ? 1
                                                         : elf_word_size(link->format));
    sort_by_load_address(link, members);
    VECTOR_EACH (id, members)
        extend_segment(link, segment, *id);
    bool has_headers = description->has_file_header || description->has_segment_table;
    if (!members->count && !has_headers && description->type != PT_GNU_STACK)
        segment->header.flags = 0;
    if (description->type == PT_LOAD && has_headers && !include_headers(pass, segment) &&
        pass->is_final)
        report_error(link->report, nullptr,
                     "segment '%.*s' starts at 0x%lx, which leaves no space for the 0x%lx bytes of "
                     "headers; add SIZEOF_HEADERS to its address",
                     STRING_ARGS(description->name), segment->header.virtual_address,
                     pass->header_size);
    if (description->flags)
        segment->header.flags = (uint32_t)script_evaluate_absolute(pass, description->flags);
    if (description->load_address)
        segment->header.physical_address =
            script_evaluate_absolute(pass, description->load_address);
}

void add_script_segments(layout_pass *pass)
{
    const link_script *script = pass->link->script;
    size_t count = script->segments.count;
    segment_assignment assignment = {pass,
                                     .members = memory_allocate(count + 1, sizeof(id_vector))};
    for (size_t index = 0; index < count; index++)
        map_insert(&assignment.numbers, script->segments.items[index].name)->id =
            (uint32_t)index + 1;
    assign_sections(&assignment);
    for (size_t index = 0; index < count; index++) {
        add_script_segment(pass, &script->segments.items[index], &assignment.members[index]);
        VECTOR_FREE(&assignment.members[index]);
    }
    free(assignment.members);
    map_free(&assignment.numbers);
}
