#include "inspect/objdump/source_text.h"

#include "base/hash_map.h"
#include "inspect/objdump/names.h"
#include "inspect/object/addr2line.h"

#include <sys/stat.h>

enum {
    CONTEXT_LINES = 5 /* shown before a line, unless they have been shown already */
};

typedef struct {
    lode_file file;
    VECTOR(lode_string) lines; /* empty if it was not found */
    uint32_t last_line;
    uint32_t furthest_line;
} source_file;

struct source_text {
    dump_object *object;
    source_map *map;
    source_location last;
    lode_map file_ids;
    VECTOR(source_file) files;
    lode_buffer scratch;
};

source_text *source_text_open(const label_index *labels)
{
    source_text *source = ARENA_NEW(&labels->object->arena, source_text);
    source->object = labels->object;
    source->map = source_map_open(labels);
    return source;
}

void source_text_close(source_text *source)
{
    if (!source)
        return;
    VECTOR_EACH (entry, &source->files) {
        file_close(&entry->file);
        VECTOR_FREE(&entry->lines);
    }
    VECTOR_FREE(&source->files);
    VECTOR_FREE(&source->scratch);
    map_free(&source->file_ids);
    source_map_close(source->map);
}

/* ---- Files ---- */

/* --prefix and --prefix-strip. */
static lode_string relocate_path(source_text *source, lode_string path)
{
    const objdump_options *options = get_options(source->object);
    if (!options->source_prefix || !string_starts_with(path, STRING("/")))
        return path;
    const char *rest = path.data;
    for (size_t level = 0; level < options->source_prefix_strip && strchr(rest + 1, '/'); level++)
        rest = strchr(rest + 1, '/');
    lode_string prefix = string_from(options->source_prefix);
    while (string_ends_with(prefix, STRING("/")))
        prefix.size--;
    return arena_format(&source->object->arena, "%.*s%s", STRING_ARGS(prefix), rest);
}

/* The path comes from the input, and a pipe or a device would never end. */
static bool open_regular(lode_file *file, const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && file_open(file, path) == 0;
}

static source_file read_source(source_text *source, lode_string path)
{
    source_file entry = {0};
    const char *slash = strrchr(path.data, '/');
    bool is_open = open_regular(&entry.file, path.data);
    VECTOR_EACH (directory, &get_options(source->object)->source_directories) {
        if (!is_open)
            is_open =
                open_regular(&entry.file, arena_format(&source->object->arena, "%s/%s", *directory,
                                                       slash ? slash + 1 : path.data)
                                              .data);
    }
    for (lode_string rest = entry.file.contents; rest.size > 0;) {
        const char *newline = memchr(rest.data, '\n', rest.size);
        lode_string line = {rest.data, newline ? (size_t)(newline - rest.data) : rest.size};
        rest = string_skip(rest, line.size + (newline != NULL));
        line.size -= string_ends_with(line, STRING("\r"));
        VECTOR_PUSH(&entry.lines, line);
    }
    return entry;
}

static source_file *find_source(source_text *source, lode_string path)
{
    map_entry *entry = map_insert(&source->file_ids, path);
    if (!entry->id) {
        VECTOR_PUSH(&source->files, read_source(source, relocate_path(source, path)));
        entry->id = (uint32_t)source->files.count;
    }
    return &source->files.items[entry->id - 1];
}

/* ---- Writing ---- */

/* Tabs stay; other control characters are escaped. */
static void write_source_line(record_stream *out, lode_string line)
{
    for (const char *tab; !out->is_json && (tab = memchr(line.data, '\t', line.size));) {
        stream_string(out, NULL, string_slice(line, 0, (size_t)(tab - line.data)));
        stream_char(out, '\t');
        line = string_skip(line, (size_t)(tab + 1 - line.data));
    }
    stream_string(out, "", line);
    stream_char(out, '\n');
}

static void print_source(source_text *source, const source_location *location)
{
    const dump_object *object = source->object;
    source_file *file = find_source(source, location->path);
    if (location->line == file->last_line || !file->lines.count)
        return;
    bool starts_file = !file->last_line && object_shows(object, DUMP_FILE_START);
    uint64_t first =
        location->line > CONTEXT_LINES && !starts_file ? location->line - CONTEXT_LINES : 1;
    if (file->furthest_line >= first)
        first = file->furthest_line < location->line ? file->furthest_line + 1 : location->line;
    stream_open_list(object->out, "source");
    for (uint64_t line = first; line <= location->line && line <= file->lines.count; line++) {
        stream_text(object->out, get_options(object)->source_comment);
        write_source_line(object->out, file->lines.items[line - 1]);
    }
    stream_close_list(object->out);
    file->last_line = location->line;
    if (file->furthest_line < location->line)
        file->furthest_line = location->line;
}

static void print_source_location(source_text *source, const source_location *location)
{
    record_stream *out = source->object->out;
    source_location *last = &source->last;
    if (location->function.size &&
        (out->is_json || !string_equal(location->function, last->function))) {
        lode_string name = get_display_name(source->object, location->function, &source->scratch);
        stream_string(out, "function", name);
        stream_text(out, name.data == source->scratch.items ? ":\n" : "():\n");
        last->line = 0;
    }
    if (location->line && (out->is_json || location->line != last->line ||
                           location->discriminator != last->discriminator)) {
        stream_string(out, "path", relocate_path(source, location->path));
        stream_char(out, ':');
        stream_decimal(out, "line", location->line, 0);
        if (location->discriminator)
            stream_print(out, " (discriminator {discriminator}%u)", location->discriminator);
        stream_char(out, '\n');
    }
}

void source_text_forget(source_text *source)
{
    source->last = (source_location){0};
}

void source_text_print(source_text *source, const dump_section *section, uint64_t offset)
{
    source_location location = source_map_find(source->map, section, offset);
    if (!location.function.size && !location.path.size)
        return;
    if (object_shows(source->object, DUMP_LINES))
        print_source_location(source, &location);
    if (object_shows(source->object, DUMP_SOURCE) && location.line)
        print_source(source, &location);
    if (location.function.size)
        source->last.function = location.function;
    if (location.line)
        source->last.line = location.line;
    source->last.discriminator = location.discriminator;
}
