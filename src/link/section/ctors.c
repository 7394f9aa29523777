/* .ctors and .dtors run from their last entry to their first, so a list that joins .init_array or
 * .fini_array is turned round. */
#include "format/elf_encode.h"
#include "link/script/script.h"
#include "link/section/input_sections.h"

bool needs_reversing(const linker *link, const input_section *section)
{
    size_t word_size = elf_word_size(link->format);
    if ((strncmp(section->name, ".ctors", 6) != 0 && strncmp(section->name, ".dtors", 6) != 0) ||
        !section->rule || !section->data || section->size <= word_size || section->size % word_size)
        return false;
    lode_string output = link->script->rules.items[section->rule].section->name;
    return string_equal(output, STRING(".init_array")) ||
           string_equal(output, STRING(".fini_array"));
}

/* A relocation past the end stays past it, and is reported with the others. */
void reverse_entries(input_file *object, input_section *section, lode_arena *arena)
{
    elf_format format = object->elf.header.format;
    elf_relocations table = section_relocations(object, section);
    size_t word_size = elf_word_size(format);
    size_t last = section->size - word_size;
    uint8_t *copy = arena_allocate(
        arena, section->size + table.count * elf_relocation_size(format, table.has_addends));
    for (size_t offset = 0; offset <= last; offset += word_size)
        memcpy(copy + offset, section->data + last - offset, word_size);
    uint8_t *out = copy + section->size;
    for (size_t index = table.count; index-- > 0;) {
        elf_relocation entry = read_input_relocation(&table, index);
        size_t within = entry.offset % word_size;
        if (entry.offset < section->size)
            entry.offset = last - (entry.offset - within) + within;
        out = store_relocation(out, format, table.has_addends, entry);
    }
    section->data = copy;
    table.records = copy + section->size;
    if (section->relocations)
        replace_relocations(object, section, table, arena);
}
