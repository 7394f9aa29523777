/* Finds the source line of an offset in an input section, for a diagnostic.
 *
 * In an object every section starts at address 0. So the line table is relocated as if the section
 * in question were there, and all other code far away. */
#include "format/debug_relocations.h"
#include "format/dwarf_lines.h"
#include "link/diagnostics/messages.h"
#include "link/section/input_sections.h"

constexpr uint64_t UNREACHABLE_ADDRESS = 0x80000000;

typedef struct {
    uint64_t offset;
    dwarf_line_range found;
} line_search;

/* Whether `name` is `expected`, or its compressed form: ".zdebug_line" for ".debug_line". */
static bool is_debug_section_name(const char *name, const char *expected)
{
    return name[0] == '.' && strcmp(name + 1 + (name[1] == 'z'), expected + 1) == 0;
}

/* Reads from the file, because the link's input sections may have been stripped or merged. */
static lode_string read_section(const input_file *object, const char *name, lode_arena *arena,
                                uint32_t *index)
{
    for (*index = 1; *index < object->elf.section_count; ++*index) {
        elf_section header = read_input_section(&object->elf, *index);
        const char *found = elf_string_at(object->section_names, header.name);
        elf_bytes bytes;
        if (!found || !is_debug_section_name(found, name) ||
            elf_section_contents(&object->elf, &header, &bytes) != ELF_OK)
            continue;
        input_section section = {found, .data = bytes.data, .size = bytes.size,
                                 .flags = (uint32_t)header.flags};
        input_file scratch_file = {.path = "", .elf = object->elf};
        bool is_readable =
            !is_compressed_section(&section) || decompress_section(&scratch_file, &section, arena);
        VECTOR_FREE(&scratch_file.report.text);
        if (is_readable && section.size)
            return (lode_string){(const char *)section.data, section.size};
    }
    return STRING("");
}

static elf_relocations find_relocations(const input_file *object, uint32_t target,
                                        lode_arena *arena)
{
    for (uint32_t index = 1; index < object->elf.section_count; index++) {
        elf_section header = read_input_section(&object->elf, index);
        elf_relocations table;
        if (is_relocation_section_type(header.type) && header.info == target &&
            read_relocation_table(object, &header, arena, &table))
            return table;
    }
    return (elf_relocations){0};
}

static const uint64_t *assign_section_addresses(const elf_file *file, uint32_t code_index,
                                                lode_arena *arena)
{
    uint64_t *addresses = ARENA_ARRAY(arena, uint64_t, file->section_count);
    for (uint32_t index = 1; index < file->section_count; index++) {
        if (index != code_index && read_input_section(file, index).flags & SHF_ALLOC)
            addresses[index] = UNREACHABLE_ADDRESS;
    }
    return addresses;
}

static lode_string read_lines(const linker *link, const input_section *code, lode_arena *arena)
{
    const input_file *object = get_section_object(link, code);
    uint32_t index;
    lode_string original = read_section(object, ".debug_line", arena, &index);
    if (!original.size)
        return original;
    debug_contents copy = {.data = arena_copy(arena, original.data, original.size),
                           .size = original.size};
    elf_relocations table = find_relocations(object, index, arena);
    debug_relocation_result result =
        debug_apply_relocations(copy, &object->elf, &table, &object->symbols,
                                assign_section_addresses(&object->elf, code->index, arena));
    return (lode_string){(const char *)copy.data, result.is_malformed ? 0 : copy.size};
}

static bool try_range(void *context, const dwarf_line_range *range)
{
    line_search *search = context;
    if (search->offset < range->start || search->offset >= range->end)
        return true;
    search->found = *range;
    return false;
}

void append_source_line(lode_buffer *buffer, const linker *link, const input_section *section,
                        uint64_t offset)
{
    if (!(section->flags & SHF_EXECINSTR))
        return;
    const input_file *object = get_section_object(link, section);
    lode_arena arena = {0};
    uint32_t index;
    dwarf_line_sections sections = {.lines = read_lines(link, section, &arena),
                                    .line_strings =
                                        read_section(object, ".debug_line_str", &arena, &index),
                                    .strings = read_section(object, ".debug_str", &arena, &index)};
    line_search search = {.offset = offset};
    dwarf_visit_lines(&sections, try_range, &search);
    const dwarf_line_range *found = &search.found;
    if (found->line && found->file.size)
        buffer_format(buffer, " at %.*s%s%.*s:%u", STRING_ARGS(found->directory),
                      found->directory.size ? "/" : "", STRING_ARGS(found->file), found->line);
    arena_free(&arena);
}
