#include "link/input/memory_object.h"

#include "format/elf_encode.h"
#include "link/target/target.h"

enum {
    SYMBOLS_INDEX = 1,
    NAMES_INDEX,
};

/* The section names start the one string table. */
static const char section_names[] = "\0.symtab\0.strtab\0.data";

void memory_object_add_symbol(memory_object *object, lode_string name, elf_symbol record)
{
    record.name = (uint32_t)(sizeof section_names + object->names.count);
    buffer_append_string(&object->names, name);
    VECTOR_PUSH(&object->names, '\0');
    VECTOR_PUSH(&object->symbols, record);
}

lode_string memory_object_finish(linker *link, memory_object *object)
{
    elf_format format = link->target->format;
    size_t symbol_size = elf_symbol_size(format);
    elf_section sections[] = {
        [SYMBOLS_INDEX] = {.name = 1,
                           .type = SHT_SYMTAB,
                           .size = (object->symbols.count + 1) * symbol_size,
                           .link = NAMES_INDEX,
                           .info = 1,
                           .alignment = elf_word_size(format),
                           .entry_size = symbol_size},
        [NAMES_INDEX] = {.name = sizeof "\0.symtab",
                         .type = SHT_STRTAB,
                         .size = sizeof section_names + object->names.count},
        [MEMORY_OBJECT_DATA_INDEX] = {.name = sizeof "\0.symtab\0.strtab",
                                      .type = SHT_PROGBITS,
                                      .flags = SHF_ALLOC | SHF_WRITE,
                                      .size = object->data.size},
    };
    uint16_t section_count = COUNT_OF(sections) - !object->data.data;
    uint64_t end = elf_header_size(format) + section_count * elf_section_size(format);
    for (size_t index = 1; index < section_count; index++) {
        sections[index].offset = end;
        end += sections[index].size;
    }

    uint8_t *bytes = arena_allocate(&link->arena, end);
    uint8_t *out = store_header(
        bytes, &(elf_header){format, .type = ET_REL, .machine = link->target->machine,
                             .flags = object->flags, .sections_offset = elf_header_size(format),
                             .section_count = section_count, .section_names_index = NAMES_INDEX});
    for (size_t index = 0; index < section_count; index++)
        out = store_section(out, format, &sections[index]);
    out += symbol_size;
    VECTOR_EACH (record, &object->symbols)
        out = store_symbol(out, format, record);
    out = mempcpy(out, section_names, sizeof section_names);
    out = mempcpy(out, buffer_string(&object->names).data, object->names.count);
    if (object->data.data)
        memcpy(out, object->data.data, object->data.size);
    VECTOR_FREE(&object->symbols);
    VECTOR_FREE(&object->names);
    return (lode_string){(const char *)bytes, end};
}
