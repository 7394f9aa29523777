/* An object from `gcc -flto` may hold no code yet, and so no ELF symbols for it. Its symbols are in
 * a section of GCC's, which binutils reads through the compiler's plug-in.
 *
 * An entry is a name, the name of a COMDAT group, a kind, a visibility, a size and a slot. A second
 * section has a version, and then for each entry its type and its kind of section. */
#include "format/dwarf_reader.h"
#include "inspect/nm/internal.h"

#define TABLE_PREFIX STRING(".gnu.lto_.symtab.")
#define TYPES_PREFIX STRING(".gnu.lto_.ext_symtab.")

enum {
    KIND_DEFINED,
    KIND_WEAK_DEFINED,
    KIND_UNDEFINED,
    KIND_WEAK_UNDEFINED,
    KIND_COMMON,

    SKIPPED_SIZE = 1 + 8 + 4, /* the visibility, the size and the slot */
    TYPES_VERSION = 1,
    TYPE_VARIABLE = 2,
    IN_ZEROED_SECTION = 1,
};

static dwarf_reader open_section(dump_object *object, const dump_section *section)
{
    elf_bytes bytes = object_get_contents(object, section);
    return (dwarf_reader){.rest = string_from_bytes(bytes)};
}

/* The two sections end with the same number, and the types come next. */
static dwarf_reader open_types(dump_object *object, const dump_section *table)
{
    const dump_section *next = table + 1;
    if (next <= VECTOR_LAST(&object->sections) && string_starts_with(next->name, TYPES_PREFIX)) {
        dwarf_reader types = open_section(object, next);
        if (dwarf_read_number(&types, 1) == TYPES_VERSION)
            return types;
    }
    return (dwarf_reader){.rest = STRING("")};
}

static void collect_table(nm_file *file, const dump_section *section)
{
    dwarf_reader table = open_section(&file->object, section);
    dwarf_reader types = open_types(&file->object, section);
    uint32_t containing_section = (uint32_t)(section - file->object.sections.items);
    while (table.rest.size) {
        dump_symbol symbol = {.name = dwarf_read_string(&table),
                              .section = containing_section,
                              .flags = SYMBOL_GLOBAL};
        dwarf_read_string(&table);
        uint64_t kind = dwarf_read_number(&table, 1);
        dwarf_read_bytes(&table, SKIPPED_SIZE);
        if (table.has_failed || kind > KIND_COMMON) {
            OBJECT_ERROR(&file->object, "the symbols in section '%.*s' are corrupt",
                         STRING_ARGS(section->name));
            return;
        }
        bool is_variable = dwarf_read_number(&types, 1) == TYPE_VARIABLE;
        bool is_zeroed = dwarf_read_number(&types, 1) == IN_ZEROED_SECTION;
        char letter = "TWUwC"[kind];
        if (kind == KIND_DEFINED && is_variable)
            letter = is_zeroed ? 'B' : 'D';
        if (kind == KIND_WEAK_DEFINED || kind == KIND_WEAK_UNDEFINED)
            symbol.flags = SYMBOL_WEAK;
        if (kind == KIND_UNDEFINED || kind == KIND_WEAK_UNDEFINED)
            symbol.section = IN_OTHER_FILE;
        nm_add_symbol(file, &symbol, letter);
    }
}

bool nm_collect_lto_symbols(nm_file *file)
{
    bool is_found = false;
    VECTOR_EACH (section, &file->object.sections) {
        if (section->flags & SECTION_EXCLUDE && string_starts_with(section->name, TABLE_PREFIX)) {
            collect_table(file, section);
            is_found = true;
        }
    }
    if (is_found)
        file->digits = 8;
    return is_found;
}
