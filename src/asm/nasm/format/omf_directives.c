/* OMF's directives: group, import, export and uppercase. */
#include "asm/nasm/diagnostics/message.h"
#include "asm/nasm/format/omf.h"
#include "asm/nasm/layout/fragment.h"
#include "asm/nasm/literal.h"

lode_string omf_trim_name(lode_string name)
{
    while (string_starts_with(name, STRING(".")))
        name = string_skip(name, 1);
    return name;
}

void omf_define_base(asm_state *as, lode_string name, asm_section *base, uint16_t frame)
{
    asm_symbol *symbol = symbol_look_up(as, atom_intern(&as->atoms, name));
    if (symbol->defined_in) {
        asm_fatal(as, AT_LINE, "'%s' is already defined, so it cannot name a segment or a group",
                  symbol->name->text);
        return;
    }
    symbol_define_special(as, name, base);
    symbol->offset = base ? 0 : frame;
    as->replay.moved_count++;
}

/* ---- Groups ---- */

omf_group_declaration *omf_obtain_group(asm_state *as, lode_string name)
{
    omf_state *state = as->format_state;
    uint32_t index = map_get(&state->groups_by_name, name);
    if (index)
        return state->groups.items[index - 1];
    asm_section *base = section_create(as, SECTION_SPECIAL, name);
    omf_group_declaration *group = ARENA_NEW(as->arena, omf_group_declaration);
    VECTOR_PUSH(&state->groups, group);
    VECTOR_PUSH(&state->module.groups, (omf_group){.name = base->name});
    group->index = map_insert(&state->groups_by_name, base->name)->id =
        (uint32_t)state->groups.count;
    group->known_segment_count = as->sections.count;
    base->type = OMF_BASE_OF_GROUP;
    base->details = group;
    omf_define_base(as, name, base, 0);
    return group;
}

/* group = "group" name {segment} */
static void run_group(asm_state *as, lode_string text)
{
    lode_string name = omf_trim_name(words_consume(&text));
    if (!name.size) {
        asm_error(as, AT_LINE, "expected the name of a group");
        return;
    }
    omf_group_declaration *group = omf_obtain_group(as, name);
    if (group->declared_in == as->replay.pass)
        asm_error(as, AT_LINE, "the group '%.*s' is already defined", STRING_ARGS(name));
    group->declared_in = as->replay.pass;
    group->members = arena_string(as->arena, text);
    group->statement = statement_keep(as, nullptr);
}

static void add_member(asm_state *as, const omf_group_declaration *declaration, omf_group *group,
                       lode_string name)
{
    const asm_section *section = omf_find_segment(as, omf_trim_name(name));
    if (!section) {
        asm_error(as, AT_LINE, "the group '%s' contains '%.*s', which is not a segment",
                  group->name.data, STRING_ARGS(name));
        return;
    }
    omf_segment *segment = omf_get_segment(as, section);
    if (!segment->group)
        segment->group = declaration->index;
    else if (segment->group != declaration->index)
        asm_warn(as, WARNING_OTHER, AT_LINE,
                 "the segment '%s' is in an earlier group, which its offsets count from",
                 section->name.data);

    /* NASM lists the segments that are declared after the group last, in their own order. */
    VECTOR_PUSH(&group->segments, section->table_index);
    uint32_t *slot = VECTOR_LAST(&group->segments);
    for (; slot > group->segments.items &&
           slot[-1] > max_u64(*slot, declaration->known_segment_count);
         slot--) {
        *slot = slot[-1];
        slot[-1] = section->table_index;
    }
}

void omf_resolve_groups(asm_state *as)
{
    omf_state *state = as->format_state;
    for (size_t index = 0; index < state->groups.count; index++) {
        const omf_group_declaration *declaration = state->groups.items[index];
        if (!declaration->statement)
            continue;
        statement_resume(as, declaration->statement);
        lode_string members = declaration->members;
        for (lode_string name; (name = words_consume(&members)).size;)
            add_member(as, declaration, &state->module.groups.items[index], name);
    }
}

/* ---- Imports and exports ---- */

static bool read_number(lode_string text, uint16_t max, uint16_t *result)
{
    int64_t number;
    if (!text.size || literal_read_integer(text, &number) != INTEGER_OK || (uint64_t)number > max)
        return false;
    *result = (uint16_t)number;
    return true;
}

/* import = "import" name library [entry-name | ordinal] */
static void run_import(asm_state *as, lode_string text)
{
    omf_state *state = as->format_state;
    omf_import import = {.name = arena_string(as->arena, words_consume(&text))};
    import.library = arena_string(as->arena, words_consume(&text));
    if (!read_number(words_trim(text), UINT16_MAX, &import.ordinal))
        import.entry_name = arena_string(as->arena, words_trim(text));
    if (import.library.size)
        VECTOR_PUSH(&state->module.imports, import);
    else
        asm_error(as, AT_LINE, "'import' takes a name and a library");
}

static bool apply_export_attribute(omf_export *export, lode_string word)
{
    uint16_t parameter_count;
    if (word_is(word, "resident"))
        export->flags |= OMF_EXPORT_RESIDENT;
    else if (word_is(word, "nodata"))
        export->flags |= OMF_EXPORT_NO_DATA;
    else if (read_number(word, UINT16_MAX, &export->ordinal))
        export->flags |= OMF_EXPORT_BY_ORDINAL;
    else if (words_consume_prefix(&word, "parm=") &&
             read_number(word, OMF_EXPORT_MAX_PARAMETERS, &parameter_count))
        export->flags |= (uint8_t)parameter_count;
    else
        return false;
    return true;
}

/* export = "export" name [exported-name {"resident" | "nodata" | "parm=" count | ordinal}] */
static void run_export(asm_state *as, lode_string text)
{
    omf_state *state = as->format_state;
    lode_string name = arena_string(as->arena, words_consume(&text));
    lode_string alias = arena_string(as->arena, words_consume(&text));
    omf_export export = {.exported_name = alias.size ? alias : name,
                         .internal_name = alias.size ? name : alias};
    if (!name.size)
        asm_error(as, AT_LINE, "'export' takes a name");
    for (lode_string word; (word = words_consume(&text)).size;) {
        if (!apply_export_attribute(&export, word))
            asm_error(
                as, AT_LINE,
                "expected 'resident', 'nodata', 'parm=0' to 'parm=31' or an ordinal, found '%.*s'",
                STRING_ARGS(word));
    }
    VECTOR_PUSH(&state->module.exports, export);
}

bool omf_run_directive(asm_state *as, asm_directive *directive)
{
    omf_state *state = as->format_state;
    if (atom_is_word(directive->name, "group"))
        run_group(as, directive->text);
    else if (atom_is_word(directive->name, "import"))
        run_import(as, directive->text);
    else if (atom_is_word(directive->name, "export"))
        run_export(as, directive->text);
    else if (atom_is_word(directive->name, "uppercase"))
        state->module.has_upper_case_names = true;
    else
        return false;
    return true;
}
