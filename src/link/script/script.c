/* Builds, walks and releases a script's tree. */
#include "link/script/script.h"

#include "link/target/target.h"

enum {
    MAX_ERROR_COUNT = 50 /* each takes a scan of the script for its line number */
};

script_statement *script_append(linker *link, statement_list *list, statement_kind kind)
{
    script_statement *statement = ARENA_NEW(&link->arena, script_statement);
    statement->kind = kind;
    *(list->last ? &list->last->next : &list->first) = statement;
    list->last = statement;
    return statement;
}

script_section *script_add_anonymous_section(linker *link, lode_string name)
{
    script_section *section = ARENA_NEW(&link->arena, script_section);
    section->name = name;
    VECTOR_PUSH(&link->script->sections, section);
    return section;
}

script_section *script_add_section(linker *link, lode_string name)
{
    link_script *script = link->script;
    script_section *section = script_add_anonymous_section(link, name);
    map_entry *entry = map_insert(&script->section_numbers, name);
    if (!entry->id)
        entry->id = (uint32_t)script->sections.count;
    script_section *first = script->sections.items[entry->id - 1];
    if (first != section)
        first->last_with_name->next_with_name = section;
    first->last_with_name = section;
    return section;
}

script_section *script_find_section(const link_script *script, lode_string name)
{
    uint32_t number = map_get(&script->section_numbers, name);
    script_section *section = number ? script->sections.items[number - 1] : nullptr;
    while (section && section->is_disabled)
        section = section->next_with_name;
    return section;
}

void script_insert_section(linker *link, script_statement **slot, script_section *section)
{
    statement_list *list = &link->script->statements;
    if (slot && *slot) {
        section->statement = ARENA_NEW(&link->arena, script_statement);
        *section->statement = (script_statement){.kind = STATEMENT_SECTION, .next = *slot};
        *slot = section->statement;
    } else {
        section->statement = script_append(link, list, STATEMENT_SECTION);
    }
    section->statement->section = section;
}

/* False until placement has given the section its inputs. */
static bool is_known_unallocated(const linker *link, const script_section *section)
{
    return section->output && link->outputs.items[section->output].has_inputs &&
           !(section->traits & TRAIT_ALLOCATED);
}

/* Symbols assigned after a section mark its end, and an assignment to the location counter sets up
 * the next allocated section. The slot is between the two, but after the script's first address. */
script_statement **script_find_slot(linker *link, const script_section *anchor)
{
    script_statement **slot = anchor ? &anchor->statement->next : &link->script->statements.first;
    script_statement **dot_assignment = nullptr;
    bool is_first_address = !anchor;
    for (; *slot && (*slot)->kind != STATEMENT_SECTION; slot = &(*slot)->next) {
        if ((*slot)->kind != STATEMENT_SET_DOT)
            continue;
        if (!dot_assignment && !is_first_address)
            dot_assignment = slot;
        is_first_address = false;
    }
    return *slot && dot_assignment && !is_known_unallocated(link, (*slot)->section) ? dot_assignment
                                                                                    : slot;
}

script_region *script_find_region(const link_script *script, lode_string name)
{
    uint32_t number = map_get(&script->region_numbers, name);
    return number ? &script->regions.items[number - 1] : NULL;
}

uint32_t script_add_rule(linker *link, script_section *section, input_description rule)
{
    uint32_t id = (uint32_t)link->script->rules.count;
    rule.section = section;
    rule.is_in_relro = link->script->is_parsing_relro;
    rule.first_pattern = (uint32_t)link->script->patterns.count;
    VECTOR_PUSH(&link->script->rules, rule);
    script_append(link, &section->statements, STATEMENT_RULE)->rule = id;
    return id;
}

lode_location script_find_line(script_location loc)
{
    lode_string text = loc.source->text;
    lode_location found = {.file = string_from(loc.source->path), .line = 1, .width = loc.width};
    size_t start = 0;
    for (size_t index = 0; index < loc.offset; index++) {
        if (text.data[index] == '\n') {
            found.line++;
            start = index + 1;
        }
    }
    size_t end = loc.offset;
    while (end < text.size && text.data[end] != '\n' && text.data[end] != '\r')
        end++;
    found.column = (uint32_t)(loc.offset - start + 1);
    found.text = string_slice(text, start, end);
    return found;
}

void script_report(linker *link, lode_severity severity, script_location loc, const char *format,
                   ...)
{
    bool is_first_error = severity == SEVERITY_ERROR && !link->report->error_count;
    if (++link->script->error_count > MAX_ERROR_COUNT && !is_first_error) {
        if (link->script->error_count == MAX_ERROR_COUNT + 1)
            report_note(link->report, nullptr, "further errors in scripts are not shown");
        return;
    }
    lode_buffer message = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vformat(&message, format, arguments);
    va_end(arguments);
    lode_location line = loc.source ? script_find_line(loc) : (lode_location){0};
    report_add(link->report, severity, loc.source ? &line : NULL, buffer_string(&message));
    VECTOR_FREE(&message);
}

void script_visit(const link_script *script, statement_visitor *visit, void *context)
{
    for (script_statement *outer = script->statements.first; outer; outer = outer->next) {
        visit(context, outer, NULL);
        if (outer->kind != STATEMENT_SECTION || outer->section->is_discarded)
            continue;
        for (script_statement *inner = outer->section->statements.first; inner; inner = inner->next)
            visit(context, inner, outer->section);
    }
}

void script_visit_expression(linker *link, script_expression *expression, expression_visitor *visit)
{
    if (!expression)
        return;
    visit(link, expression);
    for (size_t index = 0; index < COUNT_OF(expression->operands); index++)
        script_visit_expression(link, expression->operands[index], visit);
}

void script_visit_expressions(linker *link, script_statement *statement, expression_visitor *visit)
{
    script_visit_expression(
        link, statement->kind == STATEMENT_FILL ? statement->fill.value : statement->value, visit);
    if (statement->kind != STATEMENT_SECTION)
        return;
    const script_section *section = statement->section;
    script_expression *all[] = {section->address, section->load_address, section->alignment,
                                section->member_alignment, section->fill.value};
    for (size_t index = 0; index < COUNT_OF(all); index++)
        script_visit_expression(link, all[index], visit);
}

void script_free(link_script *script)
{
    if (!script)
        return;
    VECTOR_FREE(&script->undefined_symbols);
    VECTOR_FREE(&script->library_directories);
    VECTOR_FREE(&script->insertions);
    VECTOR_FREE(&script->separations);
    VECTOR_FREE(&script->named_files);
    VECTOR_FREE(&script->orphans);
    VECTOR_FREE(&script->sections);
    VECTOR_FREE(&script->rules);
    VECTOR_FREE(&script->patterns);
    VECTOR_FREE(&script->matcher);
    VECTOR_FREE(&script->regions);
    VECTOR_FREE(&script->segments);
    VECTOR_FREE(&script->versions);
    VECTOR_FREE(&script->version_patterns);
    VECTOR_FREE(&script->dynamic_list);
    map_free(&script->section_numbers);
    map_free(&script->region_numbers);
}

bool follows_cross_ld(const linker *link)
{
    return link->target->has_cross_ld && link->script->has_layout && !link->options->is_relocatable;
}
