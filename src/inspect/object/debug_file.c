/* Finds the file into which a program's symbols and lines were split off. */
#include "inspect/object/object.h"

/* The debug file has the same sections, by name, and mostly in the same order. */
static void match_sections(dump_object *object)
{
    const elf_view *view = &object->debug.view;
    size_t count = object->sections.count;
    size_t next = 0;
    object->debug.section_indexes =
        ARENA_ARRAY(&object->arena, uint32_t, view->elf.section_count + 1);
    for (uint32_t index = 0; index < view->elf.section_count; index++) {
        elf_section section = view_get_section(view, index);
        lode_string name = string_from(view_get_section_name(view, &section));
        object->debug.section_indexes[index] = IN_ABSOLUTE;
        for (size_t step = 0; index && step < count; step++) {
            size_t containing_section = (next + step) % count;
            if (string_equal(object->sections.items[containing_section].name, name)) {
                object->debug.section_indexes[index] = (uint32_t)containing_section;
                next = containing_section + 1;
                break;
            }
        }
    }
}

void elf_object_find_debug_file(dump_object *object)
{
    /* A file that has its own symbols would only get them twice. */
    bool is_whole = object->tables[TABLE_STATIC].symbols.count &&
                    view_find_name(&object->elf.view, ".debug_info");
    if (is_whole || !(object->flags & (FILE_EXEC_P | FILE_DYNAMIC)) ||
        !debug_link_open(&object->debug_file, &object->elf.view))
        return;
    object->debug.view = object->debug_file.view;
    match_sections(object);
}
