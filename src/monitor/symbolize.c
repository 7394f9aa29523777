/* Symbolizes addresses. There are only a few look-ups, so each is a linear search. */
#include "monitor/monitor.h"

#include "elf/reader.h"
#include "format/dwarf_lines.h"

#include <elf.h>

void monitor_add_symbol(monitor_map *map, lode_string name, uint64_t address)
{
    if (name.size)
        VECTOR_PUSH(&map->symbols, (monitor_symbol){arena_string(&map->arena, name), address});
}

void monitor_add_code(monitor_map *map, uint64_t address, lode_string bytes)
{
    VECTOR_PUSH(&map->code, (monitor_segment){address, arena_string(&map->arena, bytes)});
}

void monitor_map_free(monitor_map *map)
{
    VECTOR_FREE(&map->symbols);
    VECTOR_FREE(&map->lines);
    VECTOR_FREE(&map->code);
    arena_free(&map->arena);
}

/* ---- From ELF ---- */

static void add_elf_symbols(monitor_map *map, const elf_file *file, uint32_t section_index)
{
    elf_symbols symbols;
    if (elf_open_symbols(file, section_index, &symbols) != ELF_OK)
        return;
    for (uint32_t index = 0; index < symbols.count; index++) {
        elf_symbol symbol = elf_symbol_at(&symbols, index);
        const char *name = elf_string_at(symbols.names, symbol.name);
        if (name && elf_symbol_section(&symbols, index, &symbol))
            monitor_add_symbol(map, string_from(name), symbol.value);
    }
}

static bool add_dwarf_line(void *context, const dwarf_line_range *range)
{
    monitor_map *map = context;
    bool has_directory = range->directory.size && !string_starts_with(range->file, STRING("/"));
    lode_string path = has_directory
                           ? arena_format(&map->arena, "%.*s/%.*s", STRING_ARGS(range->directory),
                                          STRING_ARGS(range->file))
                           : arena_string(&map->arena, range->file);
    VECTOR_PUSH(&map->lines, (monitor_line){range->start, range->end, path, range->line, 0});
    return true;
}

void monitor_map_add_elf(monitor_map *map, lode_string executable)
{
    elf_file file;
    elf_bytes names;
    if (elf_open(&file, executable.data, executable.size) != ELF_OK ||
        elf_open_strings(&file, file.section_names_index, &names) != ELF_OK)
        return;
    dwarf_line_sections dwarf = {0};
    for (uint32_t index = 0; index < file.section_count; index++) {
        elf_section section = elf_section_at(&file, index);
        const char *name = elf_string_at(names, section.name);
        elf_bytes contents;
        if (!name || elf_section_contents(&file, &section, &contents) != ELF_OK)
            continue;
        lode_string bytes = {(const char *)contents.data, contents.size};
        if (section.type == SHT_SYMTAB)
            add_elf_symbols(map, &file, index);
        else if (section.flags & SHF_EXECINSTR)
            monitor_add_code(map, section.address, bytes);
        else if (strcmp(name, ".debug_line") == 0)
            dwarf.lines = bytes;
        else if (strcmp(name, ".debug_line_str") == 0)
            dwarf.line_strings = bytes;
        else if (strcmp(name, ".debug_str") == 0)
            dwarf.strings = bytes;
    }
    dwarf_visit_lines(&dwarf, add_dwarf_line, map);
}

/* ---- Queries ---- */

uint64_t monitor_find_symbol(const monitor_map *map, lode_string name)
{
    VECTOR_EACH (symbol, &map->symbols) {
        if (string_equal(symbol->name, name))
            return symbol->address;
    }
    return 0;
}

const monitor_line *monitor_find_line(const monitor_map *map, uint64_t address)
{
    VECTOR_EACH (line, &map->lines) {
        if (address >= line->start && address < line->end)
            return line;
    }
    return NULL;
}

static const monitor_segment *find_code(const monitor_map *map, uint64_t address)
{
    VECTOR_EACH (segment, &map->code) {
        if (address - segment->address < segment->bytes.size)
            return segment;
    }
    return NULL;
}

lode_string monitor_find_function(const monitor_map *map, uint64_t address)
{
    const monitor_segment *segment = find_code(map, address);
    const monitor_line *line = monitor_find_line(map, address);
    bool allows_dots = !line || !line->source; /* as in gcc's "name.cold" */
    monitor_symbol best = {STRING(""), 0};
    VECTOR_EACH (symbol, &map->symbols) {
        if (segment && symbol->address >= segment->address && symbol->address <= address &&
            symbol->address >= best.address && symbol->name.data[0] != '.' &&
            (allows_dots || !memchr(symbol->name.data, '.', symbol->name.size)))
            best = *symbol;
    }
    return best.name;
}

/* A call is E8 and four bytes, or FF /2 and up to five more, which never makes five in all. */
bool monitor_is_return_address(const monitor_map *map, uint64_t address)
{
    const monitor_segment *segment = find_code(map, address - 1);
    size_t end = segment ? (size_t)(address - segment->address) : 0;
    for (size_t size = 2; size <= 7 && size <= end; size++) {
        const uint8_t *code = (const uint8_t *)segment->bytes.data + end - size;
        if (size == 5 ? code[0] == 0xe8 : code[0] == 0xff && (code[1] >> 3 & 7) == 2)
            return true;
    }
    return false;
}
