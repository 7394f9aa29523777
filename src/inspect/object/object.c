/* Opens an input, and sends each question to its format. */
#include "inspect/object/object.h"

#include "elf/relocation_types.h"
#include "format/relocation_names.h"
#include "inspect/elf/relocations.h"

enum {
    MAX_ZEROED_SECTION_SIZE = 1 << 30
};

static bool open_raw(dump_object *object)
{
    object->format = FORMAT_RAW;
    object->format_name = "binary";
    object->machine_name = "UNKNOWN!";
    object->address_digits = object->reading.raw_bits == 64 ? 16 : 8;
    dump_section all = {
        .name = STRING(".data"),
        .size = object->input->contents.size,
        .flags = SECTION_CONTENTS | SECTION_ALLOC | SECTION_LOAD | SECTION_DATA,
    };
    VECTOR_PUSH(&object->sections, all);
    return true;
}

static bool open_format(dump_object *object)
{
    const char *requested_format = object->reading.format_name;
    lode_string bytes = object->input->contents;
    if (requested_format && strcmp(requested_format, "binary") == 0)
        return open_raw(object);
    bool is_elf = bytes.size >= 4 && elf_has_magic((const uint8_t *)bytes.data);
    if (!(is_elf ? elf_object_open(object) : coff_object_open(object)))
        return false;
    if (requested_format && strcmp(requested_format, object->format_name) != 0 &&
        !(is_elf && strcmp(requested_format, elf_object_get_generic_format(object)) == 0)) {
        OBJECT_ERROR(object, "its format is %s, not %s", object->format_name, requested_format);
        return false;
    }
    return true;
}

bool object_read(dump_object *object)
{
    if (!open_format(object))
        return false;
    VECTOR_EACH (section, &object->sections) {
        if (section->flags & SECTION_DEBUGGING)
            continue;
        section->shift = object->reading.address_shift;
        section->address += section->shift;
        if (object->flags & FILE_HAS_RELOC)
            section->load_address += section->shift;
    }
    return true;
}

void object_release(dump_object *object)
{
    for (size_t table = 0; table < TABLE_COUNT; table++)
        symbols_close(&object->tables[table]);
    debug_link_close(&object->debug_file);
    free(object->elf.section_indexes);
    VECTOR_FREE(&object->sections);
    arena_free(&object->arena);
}

/* ---- Sections ---- */

static elf_bytes allocate_zeroed_contents(dump_object *object, const dump_section *section)
{
    const uint8_t *zeros = section->size <= MAX_ZEROED_SECTION_SIZE
                               ? arena_try_allocate(&object->arena, section->size)
                               : NULL;
    if (zeros)
        return (elf_bytes){zeros, section->size};
    OBJECT_ERROR(object, "section '%.*s' is nothing but zeros, and too many to show",
                 STRING_ARGS(section->name));
    return (elf_bytes){0};
}

elf_bytes object_get_contents(dump_object *object, const dump_section *section)
{
    if (!(section->flags & SECTION_CONTENTS))
        return allocate_zeroed_contents(object, section);
    if (object->format == FORMAT_ELF)
        return elf_object_get_contents(object, section);
    if (object->format == FORMAT_COFF)
        return coff_object_get_contents(object, section);
    return (elf_bytes){(const uint8_t *)object->input->contents.data, object->input->contents.size};
}

void object_check_sections(dump_object *object)
{
    if (object->format == FORMAT_ELF)
        view_check_sections(&object->elf.view);
    VECTOR_EACH (section, &object->sections) {
        if (object->format == FORMAT_COFF && section->flags & SECTION_CONTENTS)
            coff_object_get_contents(object, section);
    }
}

lode_string object_get_section_name(const dump_object *object, uint32_t section)
{
    if (section < object->sections.count)
        return object->sections.items[section].name;
    return section == IN_OTHER_FILE ? STRING("*UND*")
           : section == IN_COMMON   ? STRING("*COM*")
                                    : STRING("*ABS*");
}

/* ---- Symbols ---- */

void object_open_symbols(dump_object *object)
{
    if (object->format == FORMAT_ELF)
        elf_object_open_symbols(object);
}

uint32_t object_get_symbol_end(const dump_object *object, table_kind table)
{
    if (object->format == FORMAT_COFF && table == TABLE_STATIC)
        return object->coff.symbol_count;
    return object->tables[table].symbols.count;
}

uint32_t object_next_symbol(const dump_object *object, uint32_t index)
{
    if (object->format == FORMAT_COFF)
        index += coff_symbol_at(&object->coff, index).auxiliary_count;
    return index + 1;
}

dump_symbol object_get_symbol(const dump_object *object, table_kind table, uint32_t index)
{
    if (index < object_get_first_symbol(object) || index >= object_get_symbol_end(object, table))
        return (dump_symbol){
            .name = STRING("*ABS*"), .section = IN_ABSOLUTE, .flags = SYMBOL_SECTION};
    return object->format == FORMAT_ELF ? elf_object_get_symbol(object, table, index)
                                        : coff_object_get_symbol(object, index);
}

/* ---- Relocations ---- */

relocation_run object_get_relocations(dump_object *object, const dump_section *section)
{
    if (!(section->flags & SECTION_RELOC))
        return (relocation_run){0};
    relocation_run run = object->format == FORMAT_ELF
                             ? elf_object_get_relocations(object, section)
                             : coff_object_get_relocations(object, section);
    for (size_t index = 0; index < run.count; index++) {
        uint32_t symbol = object_get_relocation(object, &run, index).symbol;
        if (symbol && symbol >= object_get_symbol_end(object, run.symbols)) {
            OBJECT_ERROR(object,
                         "relocation %zu of section '%.*s' names symbol %u, which does not exist",
                         index, STRING_ARGS(section->name), symbol);
            break;
        }
    }
    return run;
}

dump_relocation object_get_relocation(const dump_object *object, const relocation_run *run,
                                      size_t index)
{
    if (object->format == FORMAT_COFF)
        return coff_object_get_relocation(object, run, index);
    elf_relocation entry = relocations_get(&object->elf.view, &run->elf, index);
    return (dump_relocation){entry.offset - run->base, entry.addend, entry.type, entry.symbol,
                             index};
}

lode_string object_get_relocation_name(const dump_object *object, uint32_t type)
{
    if (object->format == FORMAT_COFF)
        return coff_object_get_relocation_name(object, type);
    /* objdump uses the older names of two Arm relocations. */
    if (object->isa == DISASM_ARM && (type == ELF_R_ARM_BASE_PREL || type == ELF_R_ARM_GOT_BREL))
        return type == ELF_R_ARM_BASE_PREL ? STRING("R_ARM_GOTPC") : STRING("R_ARM_GOT32");
    const elf_view *view = &object->elf.view;
    lode_string name = relocation_get_name(view->elf.header.machine,
                                           elf_get_first_relocation_type(&view->elf.header, type));
    return name.size ? name : STRING("UNKNOWN");
}
