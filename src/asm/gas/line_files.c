#include "asm/gas/line_files.h"

#include "asm/gas/directives.h"
#include "asm/gas/expression.h"
#include "asm/gas/messages.h"
#include "asm/gas/scanner.h"

#include <unistd.h>

constexpr int64_t MAX_FILE_NUMBER = 10'000'000;
constexpr size_t MD5_SIZE = 16;

static lode_string get_working_directory(gas_state *gas)
{
    char *path = get_current_dir_name();
    lode_string copy = arena_string(&gas->arena, string_from(path ? path : "."));
    free(path);
    return copy;
}

/* The last matching option applies. */
static lode_string map_path_prefix(gas_state *gas, lode_string path)
{
    const gas_strings *maps = &gas->options->path_prefixes;
    for (size_t end = maps->count; end > 0; end--) {
        const char *map = maps->items[end - 1];
        lode_string old = {map, strcspn(map, "=")};
        if (map[old.size] && string_starts_with(path, old))
            return arena_join(&gas->arena, string_from(map + old.size + 1),
                              string_skip(path, old.size));
    }
    return path;
}

lode_string gas_get_compilation_directory(gas_state *gas)
{
    return map_path_prefix(gas, get_working_directory(gas));
}

/* ---- Directories ---- */

static void reserve_entry_zero(line_table *table)
{
    if (!table->directories.count)
        VECTOR_PUSH(&table->directories, (lode_string){});
    if (!table->files.count)
        VECTOR_PUSH(&table->files, (line_file){});
}

static uint32_t obtain_directory_number(gas_lines *lines, lode_string directory)
{
    if (!directory.size)
        return 0;
    directory.size -= directory.size > 1 && string_ends_with(directory, STRING("/"));
    map_entry *entry = map_insert(&lines->directory_numbers, directory);
    if (!entry->id) {
        VECTOR_PUSH(&lines->table.directories, directory);
        entry->id = (uint32_t)lines->table.directories.count;
    }
    return entry->id - 1;
}

static line_file split_path(gas_lines *lines, lode_string path)
{
    const char *slash = memrchr(path.data, '/', path.size);
    size_t size = slash ? (size_t)(slash + 1 - path.data) : 0;
    return (line_file){string_skip(path, size),
                       .directory = obtain_directory_number(lines, string_slice(path, 0, size))};
}

/* ---- Files ---- */

uint32_t gas_obtain_file_number(gas_state *gas, lode_string path)
{
    gas_lines *lines = &gas->lines;
    reserve_entry_zero(&lines->table);
    map_entry *entry = map_insert(&lines->file_numbers, path);
    if (!entry->id) {
        entry->id = (uint32_t)lines->table.files.count;
        line_file file = split_path(lines, path);
        VECTOR_PUSH(&lines->table.files, file);
    }
    return entry->id;
}

/* A source that has its own line information gets no generated rows. */
static void discard_generated_lines(gas_state *gas)
{
    gas_lines *lines = &gas->lines;
    lines->is_generated = false;
    line_table_free(&lines->table);
    map_free(&lines->directory_numbers);
    VECTOR_EACH (section, &gas->sections.all) {
        (*section)->line_sequence = 0;
        (*section)->last_row = (gas_last_row){};
    }
}

static bool parse_md5(gas_state *gas, line_file *file)
{
    gas_wide_integer sum;
    if (!gas_has_class(gas_peek(gas), CHARACTER_DIGIT))
        return gas_expected(gas, "an MD5 sum");
    if (!gas_parse_wide_integer(gas, &sum))
        return false;
    uint8_t *bytes = arena_allocate(&gas->arena, MD5_SIZE);
    for (size_t index = MD5_SIZE; index > 0; index--, sum >>= 8)
        bytes[index - 1] = (uint8_t)sum;
    file->md5 = bytes;
    gas->lines.version = 5;
    return true;
}

/* The directory of file 0 is the compilation directory. */
static line_file describe_file(gas_state *gas, int64_t number, lode_string directory,
                               lode_string name)
{
    gas_lines *lines = &gas->lines;
    if (number == 0 && !lines->table.directories.items[0].data) {
        lines->version = 5;
        lode_string base = directory.size ? directory : get_working_directory(gas);
        lines->table.directories.items[0] = base;
        map_entry *entry = map_insert(&lines->directory_numbers, base);
        entry->id = entry->id ? entry->id : 1;
    }
    if (number == 0 || !directory.data)
        return split_path(lines, name);
    return (line_file){name, .directory = obtain_directory_number(lines, directory)};
}

static bool parse_numbered_file(gas_state *gas)
{
    int64_t number;
    lode_string directory = {};
    lode_string name;
    if (!gas_parse_bounded(gas, "file number", 0, MAX_FILE_NUMBER, &number) ||
        !gas_parse_string(gas, &name))
        return false;
    if (gas_peek(gas) == '"') {
        directory = name;
        if (!gas_parse_string(gas, &name))
            return false;
    }
    if (gas->lines.is_generated)
        discard_generated_lines(gas);
    line_table *table = &gas->lines.table;
    reserve_entry_zero(table);
    line_file file = describe_file(gas, number, directory, name);
    if (gas_consume_keyword(gas, "md5") && !parse_md5(gas, &file))
        return false;
    while (table->files.count <= (size_t)number)
        VECTOR_PUSH(&table->files, (line_file){});
    line_file *entry = &table->files.items[number];
    if (entry->name.data &&
        (!string_equal(entry->name, file.name) || entry->directory != file.directory))
        return gas_error(gas, gas->statement, "file %ld is '%.*s' already", number,
                         STRING_ARGS(entry->name));
    *entry = file;
    return true;
}

/* file = ".file" name | ".file" number [directory] name ["md5" sum] */
bool gas_run_file(gas_state *gas, int)
{
    if (gas_peek(gas) != '"')
        return parse_numbered_file(gas);
    lode_string name;
    if (!gas_parse_string(gas, &name))
        return false;
    object_add_symbol(&gas->object,
                      (object_symbol){name, .section = OBJECT_ABSOLUTE, .type = OBJECT_FILE});
    return true;
}

void gas_complete_files(gas_state *gas)
{
    line_table *table = &gas->lines.table;
    reserve_entry_zero(table);
    if (!table->directories.items[0].data)
        table->directories.items[0] = get_working_directory(gas);
    if (!table->files.items[0].name.data && table->files.count > 1)
        table->files.items[0] = table->files.items[1];
    VECTOR_EACH (directory, &table->directories)
        *directory = map_path_prefix(gas, *directory);
    /* Before version 5, an empty name would end the table. */
    VECTOR_EACH (file, &table->files) {
        if (!file->name.size)
            file->name = gas->lines.version < 5 ? STRING("<unknown>") : STRING("");
    }
}
