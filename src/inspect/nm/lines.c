/* -l: where the source defines each symbol, or first uses an undefined one. */
#include "inspect/nm/internal.h"

/* The relocations of an object show where its undefined symbols are used. */
static void find_uses(nm_file *file, source_map *map)
{
    dump_object *object = &file->object;
    VECTOR_EACH (section, &object->sections) {
        relocation_run run = object_get_relocations(object, section);
        for (size_t index = 0; index < run.count; index++) {
            dump_relocation use = object_get_relocation(object, &run, index);
            if (use.symbol < file->table_end &&
                file->symbols.items[use.symbol].section == IN_OTHER_FILE &&
                !file->locations[use.symbol].line)
                file->locations[use.symbol] = source_map_find(map, section, use.address);
        }
    }
}

void nm_find_lines(nm_file *file)
{
    dump_object *object = &file->object;
    label_index labels;
    labels_open(&labels, object, false);
    source_map *map = source_map_open(&labels);
    file->locations = ARENA_ARRAY(&object->arena, source_location, file->symbols.count);
    for (uint32_t index = 0; index < file->table_end; index++) {
        const nm_symbol *symbol = &file->symbols.items[index];
        if (!symbol->letter || symbol->section >= object->sections.count)
            continue;
        const dump_section *section = &object->sections.items[symbol->section];
        file->locations[index] =
            source_map_find_symbol(map, section, symbol->address - section->address, symbol->name);
    }
    if (file->table == TABLE_STATIC)
        find_uses(file, map);
    source_map_close(map);
    labels_close(&labels);
}
