/* Derives the flags, type and alignment of output sections from their contents and descriptions. */
#include "link/layout/assign_addresses.h"
#include "link/section/input_sections.h"

enum {
    LOADED_TRAITS = TRAIT_ALLOCATED | TRAIT_LOADED | TRAIT_CONTENTS,
};

uint32_t get_section_traits(const input_section *section)
{
    uint32_t flags = section->flags;
    uint32_t traits =
        (flags & SHF_ALLOC ? TRAIT_ALLOCATED : 0U) | (flags & SHF_WRITE ? TRAIT_WRITABLE : 0U) |
        (flags & SHF_EXECINSTR ? TRAIT_CODE : 0U) | (flags & SHF_TLS ? TRAIT_TLS : 0U) |
        (flags & SHF_LARGE ? TRAIT_LARGE : 0U) | (flags & SHF_GNU_RETAIN ? TRAIT_RETAINED : 0U) |
        (flags & SHF_EXCLUDE ? TRAIT_EXCLUDED : 0U);
    if (section->type == SHT_NOBITS)
        return traits;
    if (!(flags & SHF_ALLOC))
        return traits | TRAIT_CONTENTS;
    return traits | LOADED_TRAITS | (flags & SHF_EXECINSTR ? 0U : TRAIT_DATA);
}

bool is_debug_section_name(lode_string name)
{
    static const char *const prefixes[] = {".debug", ".zdebug",           ".stab",
                                           ".line",  ".gnu.linkonce.wi.", ".gdb_index"};
    for (size_t index = 0; index < COUNT_OF(prefixes); index++) {
        if (string_starts_with(name, string_from(prefixes[index])))
            return true;
    }
    return false;
}

typedef struct {
    const char *name; /* also with a suffix after a dot */
    uint32_t type;
    uint32_t flags;
} section_convention;

/* The type and flags that go with the name, which a section without inputs has. */
static section_convention get_convention(lode_string name)
{
    static const section_convention conventions[] = {
        {".text", SHT_PROGBITS, SHF_EXECINSTR},
        {".rodata", SHT_PROGBITS, 0},
        {".data", SHT_PROGBITS, SHF_WRITE},
        {".got", SHT_PROGBITS, SHF_WRITE},
        {".rela", SHT_RELA, 0},
        {".bss", SHT_NOBITS, SHF_WRITE},
        {".noinit", SHT_NOBITS, SHF_WRITE},
        {".init_array", SHT_INIT_ARRAY, SHF_WRITE},
        {".fini_array", SHT_FINI_ARRAY, SHF_WRITE},
        {".preinit_array", SHT_PREINIT_ARRAY, SHF_WRITE},
    };
    for (size_t index = 0; index < COUNT_OF(conventions); index++) {
        if (name.size < 2 || name.data[1] != conventions[index].name[1])
            continue;
        lode_string prefix = string_from(conventions[index].name);
        if (string_starts_with(name, prefix) &&
            (name.size == prefix.size || name.data[prefix.size] == '.'))
            return conventions[index];
    }
    return (section_convention){.type = string_starts_with(name, STRING(".note")) ? SHT_NOTE
                                                                                  : SHT_NULL};
}

static bool is_array_type(uint32_t type)
{
    return type == SHT_INIT_ARRAY || type == SHT_FINI_ARRAY || type == SHT_PREINIT_ARRAY;
}

/* GNU ld's tables are inputs even while empty, and the addresses of a user's script depend on it:
 * they align their output sections, and as orphans they pass on load addresses. */
static bool is_placeholder(const linker *link, const input_section *section)
{
    if (!link->script->has_layout || link->options->is_relocatable)
        return false;
    return section == get_synthetic_section(link, SYNTHETIC_RELA_DYN) ||
           section == get_synthetic_section(link, SYNTHETIC_PLT) ||
           section == get_synthetic_section(link, SYNTHETIC_GOT) ||
           section == get_synthetic_section(link, SYNTHETIC_GOT_PLT) ||
           section == get_synthetic_section(link, SYNTHETIC_IGOT_PLACEHOLDER);
}

bool is_effective_input(const linker *link, const input_section *section)
{
    return section->object || section->size || is_placeholder(link, section) ||
           (link->options->is_relocatable &&
            section == get_synthetic_section(link, SYNTHETIC_STACK_NOTE));
}

void add_input_to_summary(const linker *link, input_summary *summary, const input_section *section)
{
    bool is_first = !summary->type;
    uint32_t had_data = summary->traits & TRAIT_DATA;
    add_to_summary(summary, section);
    if (section->object || section->size)
        return;
    summary->traits &= ~(uint32_t)TRAIT_DATA | had_data;
    summary->is_untyped |= is_first && section->type == SHT_PROGBITS &&
                           section != get_synthetic_section(link, SYNTHETIC_GOT);
}

/* What the section's type in parentheses leaves of an input's traits. */
static uint32_t restrict_traits(const script_section *description, uint32_t traits, uint32_t type)
{
    if (description->is_read_only)
        return traits & ~(uint32_t)TRAIT_WRITABLE;
    if (description->kind == OUTPUT_NO_ALLOC)
        return traits & ~(uint32_t)TRAIT_ALLOCATED;
    if (description->kind == OUTPUT_NO_LOAD)
        return traits &
               ~(uint32_t)(TRAIT_LOADED | (type == SHT_NOTE ? TRAIT_ALLOCATED : TRAIT_CONTENTS));
    return traits;
}

void add_output_inputs(linker *link, script_section *description, input_summary inputs)
{
    if (inputs.type == SHT_NULL)
        return;
    output_section *output = get_output(link, description);
    uint32_t traits = restrict_traits(description, inputs.traits, inputs.type);
    if (!output->has_inputs) {
        description->traits &= ~(uint32_t)TRAIT_WRITABLE;
        bool keeps_type = (description->traits | traits) == inputs.traits &&
                          description->kind != OUTPUT_NO_LOAD && !inputs.is_untyped;
        if (!is_array_type(description->input_type))
            description->input_type = keeps_type ? inputs.type : SHT_NULL;
        if (!(inputs.traits & TRAIT_ALLOCATED) && is_debug_section_name(description->name))
            traits |= TRAIT_DEBUG;
    }
    description->traits |= traits;
    description->is_instantiated = output->has_inputs = true;
    description->input_alignment =
        max_u64(description->input_alignment, UINT64_C(1) << inputs.alignment);
    output->alignment = max_u64(output->alignment, description->input_alignment);
}

/* A section that starts with anything but data or inputs is writable until it gets an input. */
static void instantiate_section(script_section *description)
{
    if (!description->is_instantiated && !description->is_read_only)
        description->traits |= TRAIT_WRITABLE;
    description->is_instantiated = true;
}

static void instantiate_referenced_section(linker *link, script_expression *expression)
{
    if (expression->kind != EXPRESSION_ADDRESS && expression->kind != EXPRESSION_LOAD_ADDRESS)
        return;
    script_section *description = script_find_section(link->script, expression->name);
    if (description && description->output)
        instantiate_section(description);
}

static void add_statement_attributes(void *context, script_statement *statement,
                                     script_section *within)
{
    linker *link = context;
    script_visit_expressions(link, statement, instantiate_referenced_section);
    if (!within)
        return;
    if (statement->kind == STATEMENT_RULE) {
        if (statement->rule != within->orphan_rule)
            add_output_inputs(link, within, link->script->rules.items[statement->rule].inputs);
    } else if (statement->kind == STATEMENT_DATA) {
        within->traits |= within->kind == OUTPUT_NO_ALLOC  ? TRAIT_CONTENTS
                          : within->kind == OUTPUT_NO_LOAD ? TRAIT_ALLOCATED
                                                           : LOADED_TRAITS;
        within->has_data = within->is_instantiated = true;
    } else {
        instantiate_section(within);
    }
}

void compute_output_attributes(linker *link)
{
    VECTOR_EACH (each, &link->script->sections) {
        script_section *description = *each;
        description->traits = 0;
        description->input_alignment = 1;
        description->input_type =
            description->is_orphan ? SHT_NULL : get_convention(description->name).type;
        description->has_data = description->is_instantiated =
            get_output(link, description)->has_inputs = false;
    }
    script_visit(link->script, add_statement_attributes, link);
}

static void add_synthetic_input(const linker *link, input_description *rule, input_section *section)
{
    if (section == get_synthetic_section(link, SYNTHETIC_PLT) && !section->size)
        section->alignment = 0;
    add_input_to_summary(link, &rule->inputs, section);
    const section_id *first = rule->members;
    while (!is_effective_input(link, &link->sections[*first]))
        first++;
    rule->inputs.type = link->sections[*first].type;
}

void finish_output_attributes(linker *link)
{
    if (link->options->is_relocatable)
        get_synthetic_section(link, SYNTHETIC_STACK_NOTE)->flags =
            has_executable_stack(link) ? SHF_EXECINSTR : 0;
    const input_file *own = link->objects.items[0];
    for (uint32_t index = 0; index < own->section_count; index++) {
        input_section *section = &link->sections[own->first_section + index];
        if (section_is_live(section) && is_effective_input(link, section))
            add_synthetic_input(
                link, &link->script->rules.items[link->script->synthetic_rules[index]], section);
    }
    compute_output_attributes(link);
}

/* An empty table does not make a section with other contents one of relocations. */
static uint32_t get_first_nonempty_type(const linker *link, const script_section *description)
{
    VECTOR_EACH (id, &get_output(link, description)->members) {
        if (link->sections[*id].size)
            return link->sections[*id].type == SHT_NOBITS ? SHT_PROGBITS : link->sections[*id].type;
    }
    return SHT_PROGBITS;
}

static uint32_t choose_output_type(const linker *link, const script_section *description)
{
    uint32_t traits = description->traits;
    bool is_named_data = link->options->is_relocatable &&
                         !get_output(link, description)->has_inputs && description->input_type &&
                         description->input_type != SHT_NOBITS;
    if (!(traits & TRAIT_CONTENTS) && !is_named_data && description->kind != OUTPUT_NO_ALLOC &&
        (description->kind == OUTPUT_NO_LOAD || (traits & TRAIT_ALLOCATED)))
        return SHT_NOBITS;
    if (description->has_data && description->explicit_type && !description->input_type)
        return description->explicit_type;
    if (description->input_type == SHT_NOBITS && (traits & TRAIT_CONTENTS))
        return SHT_PROGBITS;
    if (description->input_type == SHT_RELA || description->input_type == SHT_REL)
        return get_first_nonempty_type(link, description);
    return description->input_type ? description->input_type : SHT_PROGBITS;
}

void update_output_header(const linker *link, script_section *description)
{
    /* GNU ld makes .text writable exactly under -N. The default script also heeds the inputs. */
    if (!link->options->is_relocatable && string_equal(description->name, STRING(".text")) &&
        description == script_find_section(link->script, description->name)) {
        if (link->options->has_writable_code)
            description->traits |= TRAIT_WRITABLE;
        else if (link->script->has_layout)
            description->traits &= ~(uint32_t)TRAIT_WRITABLE;
    }
    uint32_t traits = description->traits;
    output_section *output = get_output(link, description);
    output->type = choose_output_type(link, description);
    output->flags &= SHF_GROUP | SHF_LINK_ORDER | SHF_GNU_RETAIN | SHF_EXCLUDE;
    if (!output->has_inputs && !description->is_read_only)
        output->flags |= get_convention(description->name).flags;
    output->flags |= (traits & TRAIT_ALLOCATED ? SHF_ALLOC : 0U) |
                     (traits & TRAIT_WRITABLE ? SHF_WRITE : 0U) |
                     (traits & TRAIT_CODE ? SHF_EXECINSTR : 0U) |
                     (traits & TRAIT_TLS ? SHF_TLS : 0U) | (traits & TRAIT_LARGE ? SHF_LARGE : 0U);
}
