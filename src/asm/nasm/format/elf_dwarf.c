/* The sections that -g adds to an ELF object. */
#include "asm/nasm/format/debug.h"
#include "asm/nasm/format/elf.h"
#include "elf/relocation_types.h"

#include <elf.h>

typedef enum {
    DEBUG_ARANGES,
    DEBUG_PUBNAMES,
    DEBUG_INFO,
    DEBUG_ABBREV,
    DEBUG_LINE,
    DEBUG_FRAME,
    DEBUG_LOC,
    DEBUG_SECTION_COUNT,
} debug_section;

/* NASM writes all of these, although some are always empty. */
static const struct {
    char name[16];
    uint8_t alignment;
    bool has_relocations;
    bool has_symbol;
} debug_sections[DEBUG_SECTION_COUNT] = {
    [DEBUG_ARANGES] = {".debug_aranges", 1, true, false},
    [DEBUG_PUBNAMES] = {".debug_pubnames", 1, false, false},
    [DEBUG_INFO] = {".debug_info", 1, true, true},
    [DEBUG_ABBREV] = {".debug_abbrev", 1, false, true},
    [DEBUG_LINE] = {".debug_line", 1, true, true},
    [DEBUG_FRAME] = {".debug_frame", 8, false, false},
    [DEBUG_LOC] = {".debug_loc", 1, false, false},
};

static const dwarf_attribute unit_attributes[] = {
    {DWARF_AT_LOW_PC, DWARF_FORM_ADDR},     {DWARF_AT_HIGH_PC, DWARF_FORM_ADDR},
    {DWARF_AT_STMT_LIST, DWARF_FORM_DATA4}, {DWARF_AT_NAME, DWARF_FORM_STRING},
    {DWARF_AT_COMP_DIR, DWARF_FORM_STRING}, {DWARF_AT_PRODUCER, DWARF_FORM_STRING},
    {DWARF_AT_LANGUAGE, DWARF_FORM_DATA2},  {0},
};

/* NASM adds a DW_AT_frame_base here, which refers to a location list that does not exist. */
static const dwarf_attribute function_attributes[] = {
    {DWARF_AT_LOW_PC, DWARF_FORM_ADDR},
    {0},
};

static object_section *add_debug_section(const asm_state *as, object_file *object,
                                         debug_section kind)
{
    object_section *section = object_add_section(object, string_from(debug_sections[kind].name));
    section->type = SHT_PROGBITS;
    section->alignment = debug_sections[kind].alignment;
    section->has_adjacent_relocations = debug_sections[kind].has_relocations;
    if (debug_sections[kind].has_symbol) {
        object_symbol_id id = object_get_section_symbol(object, section);
        /* NASM omits the type if the source has no section at all. */
        if (!as->sections.count)
            object_get_symbol(object, id)->type = OBJECT_NO_TYPE;
    }
    return section;
}

void elf_add_dwarf(asm_state *as, object_file *object)
{
    const elf_target *target = as->format_state;
    object_section *sections[DEBUG_SECTION_COUNT];
    for (debug_section kind = 0; kind < DEBUG_SECTION_COUNT; kind++)
        sections[kind] = add_debug_section(as, object, kind);
    line_table table = debug_build_line_table(as, SHF_EXECINSTR);
    dwarf_unit unit = debug_start_dwarf_unit(as, object, &table);
    unit.version = target->machine == EM_386 ? 2 : 3;
    unit.address_size = target->word_size;
    unit.offset_relocation = target->machine == EM_386 ? ELF_R_386_32 : ELF_R_X86_64_32;
    unit.address_relocation = target->word_size == 8 ? ELF_R_X86_64_64 : unit.offset_relocation;
    unit.unit_attributes = unit_attributes;
    unit.function_attributes = function_attributes;
    unit.name = string_from(as->options->source_path);
    unit.info = sections[DEBUG_INFO];
    unit.abbreviations = sections[DEBUG_ABBREV];
    unit.lines = sections[DEBUG_LINE];
    unit.aranges = sections[DEBUG_ARANGES];
    if (table.sequences.count)
        dwarf_write_unit(&unit);
    line_table_free(&table);
}
