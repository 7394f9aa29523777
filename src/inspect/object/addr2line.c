#include "inspect/object/addr2line.h"

#include "format/debug_relocations.h"
#include "format/dwarf_info.h"
#include "inspect/elf/debug_sections.h"

constexpr uint32_t NO_RANGE = UINT32_MAX;

/* Ranges by their starts, each with the one that it lies in. */
typedef struct {
    dwarf_ranges ranges;
    uint32_t *parents;
} range_index;

typedef struct {
    uint32_t file;
    uint32_t line;
    uint32_t discriminator;
} line_row;

typedef struct {
    bool is_read;
    lode_string *paths;
    size_t path_count;
    VECTOR(line_row) rows;
    range_index lines;
    dwarf_functions functions;
    range_index function_ranges;
} unit_map;

struct source_map {
    dump_object *object;
    const label_index *labels;
    label_index separate_labels; /* if the disassembly does without the debug file's */
    const elf_view *view;        /* that has the debug sections; NULL in COFF */
    uint64_t
        *section_addresses; /* in an object, an address for each section, by its header's index */
    dwarf_info info;
    dwarf_line_sections line_sections;
    unit_map *units;
    range_index unit_ranges;
    dwarf_declarations declarations; /* by address */
    bool has_declarations;
    bool is_corrupt;
};

/* ---- Ranges ---- */

static int compare_ranges(const void *left, const void *right)
{
    const dwarf_range *first = left;
    const dwarf_range *second = right;
    if (first->start != second->start)
        return compare_numbers(first->start, second->start);
    if (first->end != second->end)
        return compare_numbers(second->end, first->end);
    return compare_numbers(first->owner, second->owner);
}

static uint32_t find_enclosing_range(const range_index *index, uint32_t position, uint64_t address)
{
    while (position != NO_RANGE && index->ranges.items[position].end <= address)
        position = index->parents[position];
    return position;
}

static void index_ranges(range_index *index, lode_arena *arena)
{
    dwarf_ranges *ranges = &index->ranges;
    if (ranges->count)
        qsort(ranges->items, ranges->count, sizeof *ranges->items, compare_ranges);
    index->parents = ARENA_ARRAY(arena, uint32_t, ranges->count);
    for (uint32_t position = 0; position < ranges->count; position++)
        index->parents[position] =
            find_enclosing_range(index, position - 1, ranges->items[position].start);
}

/* The owner of the innermost range that has the address, or NO_RANGE. */
static uint32_t find_owner(const range_index *index, uint64_t address)
{
    const dwarf_range *ranges = index->ranges.items;
    if (!index->ranges.count || address < ranges[0].start)
        return NO_RANGE;
    size_t position = 0;
    for (size_t count = index->ranges.count; count > 1; count -= count / 2)
        position += ranges[position + count / 2].start <= address ? count / 2 : 0;
    uint32_t found = find_enclosing_range(index, (uint32_t)position, address);
    return found == NO_RANGE ? NO_RANGE : ranges[found].owner;
}

/* ---- The sections ---- */

/* An object's sections all start at 0, so they are given addresses one after another. */
static void assign_section_addresses(source_map *map)
{
    dump_object *object = map->object;
    bool is_elf = object->format == FORMAT_ELF;
    if (is_elf ? object->elf.view.elf.header.type != ET_REL : object->coff.is_image)
        return;
    map->section_addresses =
        ARENA_ARRAY(&object->arena, uint64_t,
                    is_elf ? object->elf.view.elf.section_count : object->sections.count);
    uint64_t next = 0;
    VECTOR_EACH (section, &object->sections) {
        if (section->flags & SECTION_ALLOC) {
            map->section_addresses[section->header] = next;
            next += section->size + 1;
        }
    }
}

static elf_bytes relocate_coff(const source_map *map, const dump_section *section, elf_bytes bytes)
{
    dump_object *object = map->object;
    debug_contents copy = {.data = arena_copy(&object->arena, bytes.data, bytes.size),
                           .size = bytes.size};
    relocation_run run = object_get_relocations(object, section);
    for (size_t index = 0; index < run.count; index++) {
        dump_relocation relocation = object_get_relocation(object, &run, index);
        dump_symbol symbol = object_get_symbol(object, TABLE_STATIC, relocation.symbol);
        if (symbol.section < object->sections.count)
            debug_patch_field(copy, relocation.address, 32, PATCH_ADD,
                              map->section_addresses[symbol.section] - (uint64_t)relocation.addend);
    }
    return (elf_bytes){copy.data, copy.size};
}

static elf_bytes read_coff_section(const source_map *map, const char *suffix)
{
    lode_string prefix = STRING(".debug_");
    VECTOR_EACH (section, &map->object->sections) {
        if (string_starts_with(section->name, prefix) &&
            string_equal(string_skip(section->name, prefix.size), string_from(suffix))) {
            elf_bytes bytes = object_get_contents(map->object, section);
            return map->section_addresses && bytes.size ? relocate_coff(map, section, bytes)
                                                        : bytes;
        }
    }
    return (elf_bytes){0};
}

static elf_bytes read_elf_section(const source_map *map, const char *suffix)
{
    uint32_t index = debug_find(map->view, suffix);
    if (!index)
        return (elf_bytes){0};
    return debug_read(map->view, index, map->section_addresses, &map->object->arena);
}

static lode_string read_section(const source_map *map, const char *suffix)
{
    elf_bytes bytes = map->view ? read_elf_section(map, suffix) : read_coff_section(map, suffix);
    return bytes.size ? string_from_bytes(bytes) : STRING("");
}

static void read_sections(source_map *map)
{
    map->info = (dwarf_info){
        .entries = read_section(map, "info"),
        .abbreviations = read_section(map, "abbrev"),
        .strings = read_section(map, "str"),
        .line_strings = read_section(map, "line_str"),
        .string_offsets = read_section(map, "str_offsets"),
        .addresses = read_section(map, "addr"),
        .ranges = read_section(map, "ranges"),
        .range_lists = read_section(map, "rnglists"),
        .is_big_endian = map->view && map->view->format.is_big_endian,
    };
    map->line_sections = (dwarf_line_sections){read_section(map, "line"), map->info.line_strings,
                                               map->info.strings, map->info.is_big_endian};
}

/* ---- A unit ---- */

static lode_string join_path(lode_arena *arena, lode_string directory, lode_string path)
{
    bool is_absolute =
        string_starts_with(path, STRING("/")) || (path.size > 1 && path.data[1] == ':');
    if (is_absolute || !directory.size)
        return arena_string(arena, path);
    char *text = arena_allocate(arena, directory.size + path.size + 2);
    memcpy(mempcpy(mempcpy(text, directory.data, directory.size), "/", 1), path.data, path.size);
    return (lode_string){text, directory.size + 1 + path.size};
}

static lode_string get_full_path(lode_arena *arena, const dwarf_unit *unit,
                                 const dwarf_line_table *table, uint64_t file)
{
    dwarf_path entry = table->files.items[file];
    lode_string directory = entry.directory < table->directories.count
                                ? table->directories.items[entry.directory].name
                                : STRING("");
    return join_path(arena, unit->directory, join_path(arena, directory, entry.name));
}

static void read_lines(source_map *map, const dwarf_unit *unit, unit_map *lines)
{
    lode_arena *arena = &map->object->arena;
    dwarf_line_table table = {.sections = &map->line_sections};
    bool is_open = unit->lines_offset < map->line_sections.lines.size &&
                   dwarf_open_table(&table, unit->lines_offset);
    lines->paths = ARENA_ARRAY(arena, lode_string, table.files.count);
    for (; lines->path_count < table.files.count; lines->path_count++)
        lines->paths[lines->path_count] = get_full_path(arena, unit, &table, lines->path_count);
    for (dwarf_line_row row; is_open && dwarf_next_range(&table, &row);) {
        VECTOR_PUSH(&lines->lines.ranges,
                    (dwarf_range){row.address, table.row.address, (uint32_t)lines->rows.count});
        VECTOR_PUSH(&lines->rows,
                    (line_row){(uint32_t)row.file, (uint32_t)row.line, row.discriminator});
    }
    map->is_corrupt |= !is_open || table.program.has_failed;
    dwarf_free_table(&table);
}

static unit_map *read_unit(source_map *map, size_t index)
{
    dwarf_unit *unit = &map->info.units.items[index];
    unit_map *found = &map->units[index];
    if (found->is_read)
        return found;
    found->is_read = true;
    if (unit->has_lines)
        read_lines(map, unit, found);
    map->is_corrupt |=
        !dwarf_read_functions(&map->info, unit, &found->functions, &found->function_ranges.ranges);
    index_ranges(&found->lines, &map->object->arena);
    index_ranges(&found->function_ranges, &map->object->arena);
    return found;
}

/* Some assemblers give a unit no addresses, or only those of one section. Its lines have them. */
static void add_line_ranges(source_map *map)
{
    bool *has_ranges = ARENA_ARRAY(&map->object->arena, bool, map->info.units.count);
    VECTOR_EACH (range, &map->unit_ranges.ranges)
        has_ranges[range->owner] = !map->section_addresses;
    for (uint32_t index = 0; index < map->info.units.count; index++) {
        if (has_ranges[index] || !map->info.units.items[index].has_lines)
            continue;
        const dwarf_ranges *lines = &read_unit(map, index)->lines.ranges;
        VECTOR_EACH (range, lines)
            VECTOR_PUSH(&map->unit_ranges.ranges, (dwarf_range){range->start, range->end, index});
    }
}

source_map *source_map_open(const label_index *labels)
{
    dump_object *object = labels->object;
    source_map *map = ARENA_NEW(&object->arena, source_map);
    map->object = object;
    map->labels = labels;
    if (labels->are_dynamic && object->debug.section_indexes) {
        labels_open(&map->separate_labels, object, true);
        map->labels = &map->separate_labels;
    }
    if (object->format == FORMAT_ELF)
        map->view = object->debug.section_indexes && !debug_find(&object->elf.view, "info")
                        ? &object->debug.view
                        : &object->elf.view;
    assign_section_addresses(map);
    read_sections(map);
    map->is_corrupt = !dwarf_read_units(&map->info, &map->unit_ranges.ranges);
    map->units = ARENA_ARRAY(&object->arena, unit_map, map->info.units.count);
    add_line_ranges(map);
    index_ranges(&map->unit_ranges, &object->arena);
    return map;
}

void source_map_close(source_map *map)
{
    if (map->is_corrupt)
        OBJECT_ERROR(map->object,
                     "the debug information is corrupt, so some lines of source are missing");
    for (size_t index = 0; index < map->info.units.count; index++) {
        unit_map *unit = &map->units[index];
        VECTOR_FREE(&unit->rows);
        VECTOR_FREE(&unit->lines.ranges);
        VECTOR_FREE(&unit->functions);
        VECTOR_FREE(&unit->function_ranges.ranges);
    }
    VECTOR_FREE(&map->declarations);
    VECTOR_FREE(&map->unit_ranges.ranges);
    dwarf_free_info(&map->info);
    labels_close(&map->separate_labels);
}

/* ---- Searching ---- */

/* The nearest symbol before the address that may be code; of several, the largest and first. */
static const dump_symbol *find_function_symbol(const source_map *map, const dump_section *section,
                                               uint64_t address)
{
    label_list list = labels_get_for_section(map->labels, section);
    if (!list.count || map->labels->are_dynamic)
        return NULL;
    size_t end = labels_find(list, address);
    while (end < list.count && list.items[end]->symbol.address <= address)
        end++;
    const code_label *best = NULL;
    while (end-- > 0 && (!best || list.items[end]->symbol.address == best->symbol.address)) {
        const code_label *label = list.items[end];
        if (label->symbol.flags &
            (SYMBOL_OBJECT | SYMBOL_PLT_ENTRY | SYMBOL_SECTION | SYMBOL_SPECIAL))
            continue;
        if (!best || label->symbol.size > best->symbol.size ||
            (label->symbol.size == best->symbol.size && label->order < best->order))
            best = label;
    }
    return best ? &best->symbol : NULL;
}

static uint64_t get_section_base(const source_map *map, const dump_section *section)
{
    return map->section_addresses ? map->section_addresses[section->header]
                                  : section->address - section->shift;
}

source_location source_map_find(source_map *map, const dump_section *section, uint64_t offset)
{
    source_location location = {0};
    uint64_t base = get_section_base(map, section);
    uint32_t owner =
        section->flags & SECTION_ALLOC ? find_owner(&map->unit_ranges, base + offset) : NO_RANGE;
    dwarf_function *function = NULL;
    if (owner != NO_RANGE) {
        unit_map *unit = read_unit(map, owner);
        uint32_t row = find_owner(&unit->lines, base + offset);
        if (row != NO_RANGE) {
            const line_row *found = &unit->rows.items[row];
            location = (source_location){.path = unit->paths[found->file],
                                         .line = found->line,
                                         .discriminator = map->view ? found->discriminator : 0};
        }
        uint32_t index = find_owner(&unit->function_ranges, base + offset);
        function = index == NO_RANGE ? NULL : &unit->functions.items[index];
    }
    if (function)
        location.function = function->name;
    if (function && function->is_symbol_name)
        return location;

    /* A symbol has the mangled name, which debug information leaves out for a static function. */
    const dump_symbol *symbol = find_function_symbol(map, section, section->address + offset);
    if (symbol && function && symbol->address - section->address + base == function->start)
        function->name = symbol->name;
    if (symbol)
        location.function = symbol->name;
    if (function)
        function->is_symbol_name = function->name.size;
    return location;
}

static int compare_declarations(const void *left, const void *right)
{
    const dwarf_declaration *first = left;
    const dwarf_declaration *second = right;
    if (first->address != second->address)
        return compare_numbers(first->address, second->address);
    return compare_numbers(first->unit, second->unit);
}

static void read_declarations(source_map *map)
{
    dwarf_declarations *all = &map->declarations;
    map->has_declarations = true;
    VECTOR_EACH (unit, &map->info.units)
        map->is_corrupt |= !dwarf_read_declarations(&map->info, unit, all);
    if (all->count)
        qsort(all->items, all->count, sizeof *all->items, compare_declarations);
}

source_location source_map_find_symbol(source_map *map, const dump_section *section,
                                       uint64_t offset, lode_string name)
{
    if (!map->has_declarations)
        read_declarations(map);
    const dwarf_declarations *all = &map->declarations;
    uint64_t address = get_section_base(map, section) + offset;
    size_t index = 0;
    for (size_t count = all->count; count > 1; count -= count / 2)
        index += all->items[index + count / 2].address < address ? count / 2 : 0;
    for (; index < all->count && all->items[index].address <= address; index++) {
        /* A symbol may add to the name: "count.1" for a static variable, "f.cold" for a part. */
        const dwarf_declaration *found = &all->items[index];
        if (found->address != address ||
            !memmem(name.data, name.size, found->name.data, found->name.size))
            continue;
        const unit_map *unit = read_unit(map, found->unit);
        if (found->file < unit->path_count)
            return (source_location){.path = unit->paths[found->file], .line = found->line};
    }
    return source_map_find(map, section, offset);
}
