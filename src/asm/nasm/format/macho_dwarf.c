/* The sections that -g adds to a Mach-O object. */
#include "asm/nasm/format/debug.h"
#include "asm/nasm/format/macho.h"

constexpr size_t DWARF_SECTION_COUNT = 4;

static const dwarf_attribute unit_attributes[] = {
    {DWARF_AT_PRODUCER, DWARF_FORM_STRP},   {DWARF_AT_LANGUAGE, DWARF_FORM_DATA2},
    {DWARF_AT_NAME, DWARF_FORM_STRP},       {DWARF_AT_COMP_DIR, DWARF_FORM_STRP},
    {DWARF_AT_STMT_LIST, DWARF_FORM_DATA4}, {DWARF_AT_LOW_PC, DWARF_FORM_ADDR},
    {DWARF_AT_HIGH_PC, DWARF_FORM_ADDR},    {0},
};

static const dwarf_attribute function_attributes[] = {
    {DWARF_AT_LOW_PC, DWARF_FORM_ADDR},
    {DWARF_AT_FRAME_BASE, DWARF_FORM_ADDR},
    {0},
};

/* The source's own directory is the unit's, so it is listed but not used. Any other is made
 * absolute, because a relative one would be resolved against the unit's. */
static void split_file_names(asm_state *as, line_table *table)
{
    lode_string own_directory = debug_get_directory(string_from(as->options->source_path));
    lode_map numbers = {};
    VECTOR_EACH (file, &table->files) {
        bool is_own = string_equal(debug_get_directory(file->name), own_directory);
        lode_string path = is_own ? file->name : debug_get_real_path(as, file->name.data);
        map_entry *entry = map_insert(&numbers, debug_get_directory(path));
        if (!entry->id) {
            entry->id = (uint32_t)numbers.count;
            VECTOR_PUSH(&table->directories, debug_get_directory(path));
        }
        *file = (line_file){debug_get_file_name(path), .directory = is_own ? 0 : entry->id};
    }
    map_free(&numbers);
}

/* Declares the section if it does not exist. */
static asm_section *select_dwarf_section(asm_state *as, size_t index)
{
    static const char names[DWARF_SECTION_COUNT][16] = {".debug_abbrev", ".debug_info",
                                                        ".debug_line", ".debug_str"};
    return as->format->select_section(as, string_from(names[index]), STRING(""));
}

void macho_declare_dwarf_sections(asm_state *as)
{
    for (size_t index = 0; index < DWARF_SECTION_COUNT; index++)
        select_dwarf_section(as, index);
}

void macho_add_dwarf(asm_state *as, object_file *object)
{
    object_section *sections[DWARF_SECTION_COUNT];
    for (size_t index = 0; index < DWARF_SECTION_COUNT; index++)
        sections[index] = select_dwarf_section(as, index)->output;
    line_table table = debug_build_line_table(as, MACHO_SECTION_SOME_CODE);
    split_file_names(as, &table);
    dwarf_unit unit = debug_start_dwarf_unit(as, object, &table);
    unit.version = 2;
    unit.address_size = (uint8_t)macho_word_size(as->format_state);
    unit.unit_attributes = unit_attributes;
    unit.function_attributes = function_attributes;
    unit.name = debug_get_file_name(debug_get_real_path(as, as->options->source_path));
    unit.abbreviations = sections[0];
    unit.info = sections[1];
    unit.lines = sections[2];
    unit.strings = sections[3];
    dwarf_write_unit(&unit);
    macho_assign_addresses(object);
    for (size_t index = 0; index < DWARF_SECTION_COUNT; index++)
        macho_resolve_debug_relocations(object, sections[index]);
    line_table_free(&table);
}
