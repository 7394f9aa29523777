/* Has the plug-in compile the IR, and resolves the symbols again with the result. */
#include "link/lto/lto.h"
#include "link/passes.h"

typedef __typeof__(((linker *)NULL)->sources) source_vector;

/* The objects that stay, with `position` of them before the first intermediate one. */
typedef struct {
    object_vector objects;
    size_t position;
} kept_objects;

static kept_objects keep_machine_code(const linker *link)
{
    kept_objects kept = {.position = SIZE_MAX};
    for (size_t order = 1; order < link->objects.count; order++) {
        if (link->objects.items[order]->is_claimed)
            kept.position = min_u64(kept.position, kept.objects.count);
        else
            VECTOR_PUSH(&kept.objects, link->objects.items[order]);
    }
    return kept;
}

/* An intermediate object stays marked as loaded, so that no archive gives it again. Names are read
 * anew, since --wrap has changed them. */
static void forget_resolution(linker *link)
{
    VECTOR_EACH (object, &link->objects) {
        (*object)->is_loaded = (*object)->is_named = (*object)->is_claimed;
        (*object)->common_count = 0;
    }
    VECTOR_EACH (library, &link->libraries)
        (*library)->is_loaded = false;
    for (symbol_id id = 1; id < link->names.symbol_count; id++) {
        link_symbol *symbol = &link->symbols[id];
        *symbol = (link_symbol){symbol->name, .name_size = symbol->name_size,
                                .lazy_member = symbol->lazy_member};
    }
    link->objects.count = link->libraries.count = link->globals.count = link->roots.count = 0;
}

static void add_objects(source_vector *sources, const object_vector *objects, size_t start,
                        size_t end)
{
    for (size_t index = start; index < end; index++)
        VECTOR_PUSH(sources, (link_source){SOURCE_OBJECT, .object = objects->items[index],
                                           .number = objects->items[index]->source_number});
}

/* Compiling can add calls, such as to memcpy, so libraries get another turn. Those already in use
 * come first, to keep the symbols that they have won. */
static void add_libraries(const linker *link, source_vector *sources, const char *first_path)
{
    VECTOR_EACH (source, &link->sources) {
        if (source->kind == SOURCE_LIBRARY && source->object->is_loaded)
            VECTOR_PUSH(sources, *source);
    }
    VECTOR_PUSH(sources, (link_source){.kind = SOURCE_GROUP_START});
    bool is_after_first = false;
    VECTOR_EACH (source, &link->sources) {
        if (!source->object && !source->archive) {
            VECTOR_PUSH(sources, *source); /* the start or end of a group */
            continue;
        }
        is_after_first |=
            (source->object ? source->object->path : source->archive->path) == first_path;
        is_after_first |= source->archive && source->archive->is_virtual;
        if (is_after_first && source->kind != SOURCE_OBJECT)
            VECTOR_PUSH(sources, *source);
    }
    VECTOR_PUSH(sources, (link_source){.kind = SOURCE_GROUP_END});
}

static void resolve_again(linker *link, const kept_objects *kept, const char *first_path)
{
    const object_vector *compiled = &link->lto->compiled;
    source_vector sources = {0};
    add_objects(&sources, &kept->objects, 0, kept->position);
    add_objects(&sources, compiled, 0, compiled->count);
    add_objects(&sources, &kept->objects, kept->position, kept->objects.count);
    add_libraries(link, &sources, first_path);

    source_vector original = link->sources;
    link->sources = sources;
    link->is_after_lto = true;
    forget_resolution(link);
    resolve_symbols(link);
    link->sources = original;
    VECTOR_FREE(&sources);
}

/* As in GNU ld, a new member follows the last one from the same position on the command line. If it
 * is the first, it precedes the next object that is no member, such as a start file with an end
 * mark. */
static size_t find_member_index(const kept_objects *kept, const input_file *member)
{
    input_file *const *objects = kept->objects.items;
    for (size_t index = kept->objects.count; index > kept->position; index--) {
        if (objects[index - 1]->source_number == member->source_number)
            return index;
    }
    size_t index = kept->position;
    while (index < kept->objects.count && (objects[index]->member_name.size ||
                                           objects[index]->source_number < member->source_number))
        index++;
    return index;
}

static void move_new_members(linker *link, kept_objects *kept, size_t known_count,
                             const char *first_path)
{
    if (link->objects.count == known_count || link->report->error_count)
        return;
    for (size_t order = known_count; order < link->objects.count; order++) {
        input_file *member = link->objects.items[order];
        size_t index = find_member_index(kept, member);
        VECTOR_RESERVE(&kept->objects, 1);
        input_file **gap = kept->objects.items + index;
        memmove(gap + 1, gap, (kept->objects.count++ - index) * sizeof(input_file *));
        *gap = member;
    }
    resolve_again(link, kept, first_path);
}

void run_lto(linker *link)
{
    if (!link->lto)
        return;
    const object_vector *compiled = &link->lto->compiled;
    kept_objects kept = keep_machine_code(link);
    if (kept.position != SIZE_MAX) {
        const char *first_path = link->objects.items[kept.position + 1]->path;
        lto_find_outside_uses(link);
        lto_compile(link);
        if (!link->report->error_count) {
            resolve_again(link, &kept, first_path);
            move_new_members(link, &kept, 1 + kept.objects.count + compiled->count, first_path);
        }
    }
    add_objects(&link->sources, compiled, 0, compiled->count);
    VECTOR_FREE(&kept.objects);
}
