#include "object/object.h"

#include "format/elf_encode.h"

object_section *object_add_section(object_file *object, lode_string name)
{
    object_section *section = ARENA_NEW(object->arena, object_section);
    VECTOR_PUSH(&object->sections, section);
    section->name = name;
    section->id = (object_section_id)object->sections.count;
    section->has_contents = true;
    return section;
}

object_group_id object_add_group(object_file *object, object_group group)
{
    VECTOR_PUSH(&object->groups, group);
    return (object_group_id)object->groups.count;
}

object_symbol_id object_get_section_symbol(object_file *object, object_section *section)
{
    if (!section->symbol)
        section->symbol = object_add_symbol(
            object, (object_symbol){.section = section->id, .type = OBJECT_SECTION});
    return section->symbol;
}

void object_append_relocated_field(object_section *section, object_relocation relocation)
{
    relocation.offset = section->contents.count;
    VECTOR_PUSH(&section->relocations, relocation);
    buffer_fill(&section->contents, 0, relocation.size);
}

void object_store_field(lode_buffer *contents, uint64_t offset, size_t size, int64_t value)
{
    store((uint8_t *)contents->items + offset, (uint64_t)value, size);
}

void object_free(object_file *object)
{
    VECTOR_EACH (section, &object->sections) {
        VECTOR_FREE(&(*section)->contents);
        VECTOR_FREE(&(*section)->relocations);
        VECTOR_FREE(&(*section)->fragments);
        VECTOR_FREE(&(*section)->fixups);
    }
    VECTOR_FREE(&object->sections);
    VECTOR_FREE(&object->symbols);
    VECTOR_FREE(&object->groups);
}
