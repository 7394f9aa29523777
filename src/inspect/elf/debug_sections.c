#include "inspect/elf/debug_sections.h"

#include "format/debug_relocations.h"
#include "inspect/elf/relocations.h"

bool debug_open_compressed(const elf_view *view, const elf_section *section,
                           compressed_section *compressed)
{
    elf_bytes bytes = view_get_available_bytes(view, section);
    if (section->flags & SHF_COMPRESSED)
        return compressed_open(compressed, view->format, bytes);
    return string_starts_with(string_from(view_get_section_name(view, section)),
                              STRING(".zdebug")) &&
           compressed_open_gnu(compressed, bytes);
}

elf_bytes debug_decompress(const elf_view *view, const elf_section *section, lode_arena *arena)
{
    elf_bytes bytes = view_get_contents(view, section);
    compressed_section compressed;
    const char *error = NULL;
    if (debug_open_compressed(view, section, &compressed))
        error = compressed_decompress(&compressed, arena, &bytes);
    else if (bytes.size && section->flags & SHF_COMPRESSED)
        error = "is truncated";
    if (!error)
        return bytes;
    VIEW_ERROR(view, "the compressed section '%s' %s", view_get_section_name(view, section), error);
    return (elf_bytes){bytes.data, 0};
}

static void apply_section(const elf_view *view, const elf_section *section, debug_contents contents,
                          const uint64_t *section_addresses, lode_arena *arena)
{
    elf_relocations table;
    elf_symbols symbols;
    if (!relocations_open(view, section, arena, &table) ||
        !view_check(view, section, elf_open_symbols(&view->elf, section->link, &symbols)))
        return;
    debug_relocation_result result =
        debug_apply_relocations(contents, &view->elf, &table, &symbols, section_addresses);
    if (result.is_malformed)
        VIEW_ERROR(view, "relocation %zu of '%s' is corrupt", result.malformed_index,
                   view_get_section_name(view, section));
    else if (result.unsupported_type)
        VIEW_ERROR(view, "relocations of type %u in '%s' are not supported",
                   result.unsupported_type, view_get_section_name(view, section));
}

elf_bytes debug_relocate(const elf_view *view, uint32_t section_index, elf_bytes bytes,
                         const uint64_t *section_addresses, lode_arena *arena)
{
    if (view->elf.header.type != ET_REL)
        return bytes;
    debug_contents copy = {arena_copy(arena, bytes.data, bytes.size), bytes.size,
                           view->format.is_big_endian};
    for (uint32_t index = 1; index < view->elf.section_count; index++) {
        elf_section section = view_get_section(view, index);
        if (relocations_is_table_type(section.type) && section.info == section_index)
            apply_section(view, &section, copy, section_addresses, arena);
    }
    return (elf_bytes){copy.data, copy.size};
}

elf_bytes debug_read(const elf_view *view, uint32_t section_index,
                     const uint64_t *section_addresses, lode_arena *arena)
{
    elf_section section = view_get_section(view, section_index);
    elf_bytes bytes = debug_decompress(view, &section, arena);
    return bytes.size ? debug_relocate(view, section_index, bytes, section_addresses, arena)
                      : bytes;
}

uint32_t debug_find(const elf_view *view, const char *suffix)
{
    char name[64];
    snprintf(name, sizeof name, ".debug_%s", suffix);
    uint32_t index = view_find_name(view, name);
    snprintf(name, sizeof name, ".zdebug_%s", suffix);
    return index ? index : view_find_name(view, name);
}

static lode_string read_strings(const elf_view *view, const char *suffix, lode_arena *arena)
{
    uint32_t index = debug_find(view, suffix);
    if (!index)
        return STRING("");
    elf_section section = view_get_section(view, index);
    elf_bytes bytes = debug_decompress(view, &section, arena);
    return string_from_bytes(bytes);
}

dwarf_line_sections debug_read_lines(const elf_view *view, uint32_t section_index,
                                     lode_arena *arena)
{
    elf_bytes lines = debug_read(view, section_index, NULL, arena);
    dwarf_line_sections sections = {
        .lines = string_from_bytes(lines),
        .line_strings = read_strings(view, "line_str", arena),
        .strings = STRING(""),
        .is_big_endian = view->format.is_big_endian,
    };
    /* .debug_str may take long to decompress, and line tables seldom use it. */
    if (dwarf_lines_need_strings(&sections))
        sections.strings = read_strings(view, "str", arena);
    return sections;
}
