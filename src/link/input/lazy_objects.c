/* --start-lib and --end-lib: objects that are linked only if needed, like an archive's members.
 *
 * They become the members of a virtual archive. Their names are read in parallel with those of the
 * other objects, and the archive's index is then derived from the symbols that they define. */
#include "link/input/inputs.h"

#include "link/diagnostics/messages.h"
#include "link/symbol/symbol_table.h"
#include "link/symbol/symbol_versions.h"

link_archive *add_virtual_archive(linker *link)
{
    link_archive *archive = ARENA_NEW(&link->arena, link_archive);
    archive->path = "--start-lib";
    archive->is_virtual = link->has_lazy_objects = true;
    VECTOR_PUSH(&link->archives, archive);
    VECTOR_PUSH(&link->sources, (link_source){SOURCE_ARCHIVE, .archive = archive});
    return archive;
}

void list_lazy_objects(const linker *link, object_vector *objects)
{
    VECTOR_EACH (member, &link->members) {
        if (member->object && member->archive->is_virtual)
            VECTOR_PUSH(objects, member->object);
    }
}

static void add_index_entry(linker *link, link_archive *archive, lazy_symbol entry)
{
    archive->lazy_symbols[archive->lazy_symbol_count++] = entry;
    if (!link->symbols[entry.symbol].lazy_member)
        link->symbols[entry.symbol].lazy_member = entry.member;
}

/* A definition "f@@V" also satisfies references to "f@V", so it gets a second entry. */
static void index_member(linker *link, uint32_t number)
{
    link_member *member = &link->members.items[number];
    const input_file *object = member->object;
    for (uint32_t index = object->symbols.first_global; index < object->symbols.count; index++) {
        if (read_input_symbol(&object->symbols, index).section == SHN_UNDEF)
            continue;
        add_index_entry(link, member->archive,
                        (lazy_symbol){get_object_global(object, index), number});
        if (!object->has_versioned_names)
            continue;
        versioned_name name = split_versioned_name(object_symbol_name(object, index));
        if (name.is_default)
            add_index_entry(link, member->archive,
                            (lazy_symbol){symbols_add(link, format_versioned_name(link, name.name,
                                                                                  name.version)),
                                          number});
    }
}

void index_lazy_objects(linker *link)
{
    VECTOR_EACH (member, &link->members) {
        if (member->object && member->archive->is_virtual && object_prepare(link, member->object))
            member->archive->lazy_symbol_count += 2 * object_name_count(member->object);
    }
    VECTOR_EACH (each, &link->archives) {
        link_archive *archive = *each;
        if (archive->is_virtual) {
            archive->lazy_symbols =
                ARENA_ARRAY(&link->arena, lazy_symbol, archive->lazy_symbol_count);
            archive->lazy_symbol_count = 0;
        }
    }
    for (uint32_t number = 1; number < link->members.count; number++) {
        const link_member *member = &link->members.items[number];
        if (member->archive->is_virtual && member->object->is_named)
            index_member(link, number);
    }
}
