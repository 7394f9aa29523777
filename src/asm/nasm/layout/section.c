#include "asm/nasm/layout/section.h"

#include "asm/nasm/layout/symbol.h"

asm_section *section_create(asm_state *as, asm_section_kind kind, lode_string name)
{
    asm_section *section = ARENA_NEW(as->arena, asm_section);
    section->kind = (uint8_t)kind;
    section->name = arena_string(as->arena, name);
    section->has_contents = true;
    return section;
}

asm_section *section_create_external(asm_state *as, asm_symbol *symbol)
{
    asm_section *section = section_create(as, SECTION_EXTERNAL, atom_text(symbol->name));
    section->symbol = symbol;
    return section;
}

asm_section *section_find(const asm_state *as, lode_string name)
{
    uint32_t number = map_get(&as->sections_by_name, name);
    if (number)
        return as->sections.items[number - 1];
    return string_equal(name, as->default_section->name) ? as->default_section : nullptr;
}

void section_declare(asm_state *as, asm_section *section)
{
    if (section->is_declared)
        return;
    section->is_declared = true;
    VECTOR_PUSH(&as->sections, section);
    map_insert(&as->sections_by_name, section->name)->id = (uint32_t)as->sections.count;
}

bool section_default_is_used(const asm_state *as)
{
    const asm_section *section = as->default_section;
    bool is_used = section->is_declared || section->size > 0;
    for (size_t index = 0; !is_used && index < as->symbols.defined.count; index++)
        is_used = as->symbols.defined.items[index]->section == section;
    return is_used;
}

static void clear_section(const asm_state *as, asm_section *section)
{
    section->size = 0;
    section->dependence = DEPENDENCE_NONE;
    section->fixed_copied_size = 0;
    if (as->replay.pass_kind == PASS_PARSE) {
        section->fixed.count = 0;
        section->spans.count = 0;
    }
}

void sections_rewind(asm_state *as)
{
    clear_section(as, as->default_section);
    VECTOR_EACH (section, &as->sections)
        clear_section(as, *section);
    as->position.section = nullptr;
    section_enter(as, as->default_section);
}

void section_leave(asm_state *as)
{
    if (as->position.section) {
        as->position.section->size = as->position.offset;
        as->position.section->dependence = as->position.dependence;
    }
}

void section_enter(asm_state *as, asm_section *section)
{
    section_leave(as);
    as->position = (asm_position){.section = section,
                                  .base = section,
                                  .offset = section->size,
                                  .dependence = section->dependence};
    if (section->has_contents && as->replay.pass_kind != PASS_LAYOUT)
        as->position.output =
            as->replay.pass_kind == PASS_PARSE ? &section->fixed : &section->contents;
    as->replay.last_fragment_end = section->size;
}

void section_enter_absolute(asm_state *as, asm_section *base, int64_t offset)
{
    section_leave(as);
    as->position = (asm_position){.base = base, .offset = offset};
    as->replay.last_fragment_end = offset;
}

static void release_section(asm_section *section)
{
    VECTOR_FREE(&section->fixed);
    VECTOR_FREE(&section->contents);
    VECTOR_FREE(&section->relocations);
    VECTOR_FREE(&section->spans);
    VECTOR_FREE(&section->gaps);
}

void sections_free(asm_state *as)
{
    if (as->default_section)
        release_section(as->default_section);
    VECTOR_EACH (section, &as->sections)
        release_section(*section);
    VECTOR_FREE(&as->sections);
    map_free(&as->sections_by_name);
}
