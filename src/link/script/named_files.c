/* Loads the files that input section descriptions name without wildcards.
 *
 * As in GNU ld, such a file enters the link at the script's position on the command line, unless it
 * comes earlier. That decides the order of its sections in every other description. An archive is
 * also searched at its own position, so that it still resolves the references of later objects. */
#include "link/script/script.h"

/* Sources are sorted by `anchor_index`, and then by `sequence`. */
typedef struct {
    link_source source;
    size_t anchor_index;
    size_t sequence;
} ordered_source;

typedef struct {
    linker *link;
    VECTOR(ordered_source) sources;
    lode_map indexes; /* by path: the index of its first source, plus one */
    size_t moved_count;
} source_order;

/* NULL for the start or end of a group. */
static const char *get_source_path(link_source source)
{
    return source.object ? source.object->path : source.archive ? source.archive->path : nullptr;
}

static void record_new_sources(source_order *order)
{
    for (size_t index = order->sources.count; index < order->link->sources.count; index++) {
        link_source source = order->link->sources.items[index];
        VECTOR_PUSH(&order->sources, (ordered_source){source, index, SIZE_MAX});
        const char *path = get_source_path(source);
        if (!path)
            continue;
        map_entry *entry = map_insert(&order->indexes, string_from(path));
        if (!entry->id)
            entry->id = (uint32_t)index + 1;
    }
}

static void move_source(source_order *order, size_t index, size_t anchor_index)
{
    ordered_source *source = &order->sources.items[index];
    if (index >= anchor_index)
        *source = (ordered_source){source->source, anchor_index, order->moved_count++};
}

static int compare_sources(const void *left_item, const void *right_item)
{
    const ordered_source *left = left_item;
    const ordered_source *right = right_item;
    int order = compare_numbers(left->anchor_index, right->anchor_index);
    return order ? order : compare_numbers(left->sequence, right->sequence);
}

/* Makes the source at `index`, from the command line, enter the link no later than the script. */
static void hoist_source(source_order *order, size_t index, size_t anchor_index)
{
    link_source source = order->sources.items[index].source;
    if (source.archive && index >= anchor_index) {
        index = order->sources.count;
        VECTOR_PUSH(&order->link->sources, source);
        record_new_sources(order);
    }
    if (source.archive || !source.object->member_name.size)
        move_source(order, index, anchor_index);
}

/* Returns the file's path, which a search may have found in another directory; empty if none. */
static lode_string load_named_file(source_order *order, script_named_file file,
                                   named_file_loader *load, void *context)
{
    linker *link = order->link;
    lode_string name = file.name->text;
    uint32_t number = map_get(&order->indexes, name);
    if (number) {
        hoist_source(order, number - 1, file.source_index);
        return name;
    }
    size_t first_new = link->sources.count;
    if (!load(context, arena_string(&link->arena, name).data, file.name->loc.source->path)) {
        script_error(link, file.name->loc,
                     "'%.*s' is not a keyword, and there is no file of this name",
                     STRING_ARGS(name));
        return STRING("");
    }
    record_new_sources(order);
    for (size_t index = first_new; index < link->sources.count; index++)
        move_source(order, index, file.source_index);
    const char *path =
        first_new < link->sources.count ? get_source_path(link->sources.items[first_new]) : nullptr;
    return path ? string_from(path) : name;
}

void script_load_named_files(linker *link, named_file_loader *load, void *context)
{
    link_script *script = link->script;
    if (script->named_files.count == 0)
        return;
    source_order order = {.link = link};
    lode_map first_rules = {}; /* by file name */
    record_new_sources(&order);
    for (size_t index = 0; index < script->named_files.count; index++) {
        script_named_file file = script->named_files.items[index];
        map_entry *entry = map_insert(&first_rules, file.name->text);
        lode_string path = entry->id ? script->rules.items[entry->id].file_pattern
                                     : load_named_file(&order, file, load, context);
        script->rules.items[file.rule].file_pattern = path;
        entry->id = file.rule;
    }
    if (order.sources.count)
        qsort(order.sources.items, order.sources.count, sizeof(ordered_source), compare_sources);
    for (size_t index = 0; index < order.sources.count; index++)
        link->sources.items[index] = order.sources.items[index].source;
    VECTOR_FREE(&order.sources);
    map_free(&order.indexes);
    map_free(&first_rules);
}
