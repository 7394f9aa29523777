#include "object/dwarf_summary.h"

#include "format/dwarf.h"
#include "object/elf_fixups.h"
#include "object/string_table.h"

enum {
    UNIT_ABBREVIATION = 1,
    FUNCTION_ABBREVIATION,
    TYPE_ABBREVIATION,
};

enum {
    TAG_UNSPECIFIED_TYPE = 0x3b,
    ATTRIBUTE_EXTERNAL = 0x3f,
    ATTRIBUTE_TYPE = 0x49,
    UNIT_TYPE_COMPILE = 1,
    RANGE_START_LENGTH = 7,
    ARANGES_VERSION = 2,
};

static void append_number(object_section *section, uint64_t value, size_t size)
{
    buffer_append_little_endian(&section->contents, value, size);
}

static void append_address(const dwarf_summary *unit, object_section *section,
                           object_section *target, uint64_t offset)
{
    elf_append_section_offset(unit->object, section, target, offset, unit->address_size);
}

static void append_string(const dwarf_summary *unit, lode_string text)
{
    uint32_t offset = append_terminated_string(&unit->strings->contents, text);
    elf_append_section_offset(unit->object, unit->info, unit->strings, offset, 4);
}

static bool is_function(const object_symbol *symbol)
{
    return symbol->type == OBJECT_FUNCTION && symbol->size && object_is_in_section(symbol);
}

/* The form of DW_AT_external, or 0 if no function needs that attribute. */
static uint8_t choose_external_form(const dwarf_summary *unit)
{
    bool has_global = false;
    bool has_local = unit->version < 4;
    VECTOR_EACH (symbol, &unit->object->symbols) {
        has_global |= is_function(symbol) && symbol->binding == OBJECT_GLOBAL;
        has_local |= is_function(symbol) && symbol->binding != OBJECT_GLOBAL;
    }
    if (!has_global)
        return 0;
    return has_local ? DWARF_FORM_FLAG : DWARF_FORM_FLAG_PRESENT;
}

/* ---- Address ranges ---- */

static void write_aranges(const dwarf_summary *unit)
{
    object_section *out = unit->aranges;
    size_t start = dwarf_open_length(&out->contents);
    append_number(out, ARANGES_VERSION, 2);
    elf_append_section_offset(unit->object, out, unit->info, 0, 4);
    append_number(out, unit->address_size, 6); /* with no segment selector, and padding */
    VECTOR_EACH (sequence, &unit->table->sequences) {
        append_address(unit, out, sequence->section, 0);
        append_number(out, object_get_section_size(sequence->section), unit->address_size);
    }
    buffer_fill(&out->contents, 0, 2 * (size_t)unit->address_size);
    dwarf_close_length(&out->contents, start);
    out->alignment = 2 * (uint64_t)unit->address_size;
}

/* These two return the offset of the list. */
static size_t write_range_list(const dwarf_summary *unit)
{
    object_section *out = unit->ranges;
    size_t start = dwarf_open_length(&out->contents);
    append_number(out, unit->version, 2);
    append_number(out, unit->address_size, 6); /* with no segment selector, and no offsets */
    size_t offset = out->contents.count;
    VECTOR_EACH (sequence, &unit->table->sequences) {
        append_number(out, RANGE_START_LENGTH, 1);
        append_address(unit, out, sequence->section, 0);
        dwarf_append_unsigned(&out->contents, object_get_section_size(sequence->section));
    }
    append_number(out, 0, 1);
    dwarf_close_length(&out->contents, start);
    return offset;
}

static size_t write_range_pairs(const dwarf_summary *unit)
{
    object_section *out = unit->ranges;
    size_t offset = out->contents.count;
    append_number(out, UINT64_MAX, unit->address_size); /* the base address is 0 */
    append_number(out, 0, unit->address_size);
    VECTOR_EACH (sequence, &unit->table->sequences) {
        append_address(unit, out, sequence->section, 0);
        append_address(unit, out, sequence->section, object_get_section_size(sequence->section));
    }
    buffer_fill(&out->contents, 0, 2 * (size_t)unit->address_size);
    out->alignment = 2 * (uint64_t)unit->address_size;
    return offset;
}

/* ---- Entries ---- */

#define APPEND_BYTES(out, ...) \
    buffer_append(out, (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))

static void write_abbreviations(const dwarf_summary *unit, bool has_functions)
{
    lode_buffer *out = &unit->abbreviations->contents;
    uint8_t offset_form = unit->version >= 4 ? DWARF_FORM_SEC_OFFSET : DWARF_FORM_DATA4;
    uint8_t end_form = unit->version >= 4 ? DWARF_FORM_UDATA : DWARF_FORM_ADDR;
    APPEND_BYTES(out, UNIT_ABBREVIATION, DWARF_TAG_COMPILE_UNIT, has_functions, DWARF_AT_STMT_LIST,
                 offset_form);
    if (unit->ranges)
        APPEND_BYTES(out, DWARF_AT_RANGES, offset_form);
    else
        APPEND_BYTES(out, DWARF_AT_LOW_PC, DWARF_FORM_ADDR, DWARF_AT_HIGH_PC, end_form);
    APPEND_BYTES(out, DWARF_AT_NAME, DWARF_FORM_STRP, DWARF_AT_COMP_DIR, DWARF_FORM_STRP,
                 DWARF_AT_PRODUCER, DWARF_FORM_STRP, DWARF_AT_LANGUAGE, DWARF_FORM_DATA2, 0, 0);
    if (has_functions) {
        APPEND_BYTES(out, FUNCTION_ABBREVIATION, DWARF_TAG_SUBPROGRAM, false, DWARF_AT_NAME,
                     DWARF_FORM_STRP);
        uint8_t external_form = choose_external_form(unit);
        if (external_form)
            APPEND_BYTES(out, ATTRIBUTE_EXTERNAL, external_form);
        if (unit->version >= 3)
            APPEND_BYTES(out, ATTRIBUTE_TYPE, DWARF_FORM_REF_UDATA);
        APPEND_BYTES(out, DWARF_AT_LOW_PC, DWARF_FORM_ADDR, DWARF_AT_HIGH_PC, end_form, 0, 0);
        if (unit->version >= 3)
            APPEND_BYTES(out, TYPE_ABBREVIATION, TAG_UNSPECIFIED_TYPE, false, 0, 0);
    }
    APPEND_BYTES(out, 0);
}

static void append_pc_range(const dwarf_summary *unit, object_symbol_id start, uint64_t size)
{
    object_append_fixup(unit->info,
                        (object_fixup){.value.plus = start, .size = unit->address_size});
    if (unit->version >= 4)
        dwarf_append_unsigned(&unit->info->contents, size);
    else
        object_append_fixup(
            unit->info, (object_fixup){{(int64_t)size, .plus = start}, .size = unit->address_size});
}

/* Each function refers to the entry for its unspecified type, which is at `type_offset`. */
static void append_functions(const dwarf_summary *unit, uint64_t type_offset)
{
    bool has_flag = choose_external_form(unit) == DWARF_FORM_FLAG;
    for (size_t index = 0; index < unit->object->symbols.count; index++) {
        object_symbol symbol = unit->object->symbols.items[index];
        if (!is_function(&symbol))
            continue;
        append_number(unit->info, FUNCTION_ABBREVIATION, 1);
        append_string(unit, symbol.name);
        if (has_flag)
            append_number(unit->info, symbol.binding == OBJECT_GLOBAL, 1);
        if (unit->version >= 3)
            dwarf_append_unsigned(&unit->info->contents, type_offset);
        append_pc_range(unit, (object_symbol_id)index + 1, symbol.size);
    }
}

/* The type follows the functions, so its offset depends on the size of their references to it. */
static void write_functions(const dwarf_summary *unit)
{
    object_section *info = unit->info;
    size_t start = info->contents.count;
    size_t fixup_count = info->fixups.count;
    size_t strings_size = unit->strings->contents.count;
    for (uint64_t type_offset = 0; type_offset != info->contents.count;) {
        type_offset = info->contents.count;
        info->contents.count = start;
        info->fixups.count = fixup_count;
        unit->strings->contents.count = strings_size;
        append_functions(unit, type_offset);
    }
    if (unit->version >= 3)
        append_number(info, TYPE_ABBREVIATION, 1);
    append_number(info, 0, 1);
}

static void write_unit_entry(const dwarf_summary *unit)
{
    object_section *info = unit->info;
    append_number(info, UNIT_ABBREVIATION, 1);
    elf_append_section_offset(unit->object, info, unit->lines, 0, 4);
    object_section *code = unit->table->sequences.items[0].section;
    if (unit->ranges)
        elf_append_section_offset(
            unit->object, info, unit->ranges,
            unit->version >= 5 ? write_range_list(unit) : write_range_pairs(unit), 4);
    else
        append_pc_range(unit, object_get_section_symbol(unit->object, code),
                        object_get_section_size(code));
    append_string(unit, unit->name);
    append_string(unit, unit->directory);
    append_string(unit, unit->producer);
    append_number(info, DWARF_LANGUAGE_ASSEMBLER, 2);
}

void dwarf_write_summary(const dwarf_summary *unit)
{
    object_section *info = unit->info;
    bool has_functions = false;
    VECTOR_EACH (symbol, &unit->object->symbols)
        has_functions |= is_function(symbol);
    size_t start = dwarf_open_length(&info->contents);
    append_number(info, unit->version, 2);
    if (unit->version >= 5)
        APPEND_BYTES(&info->contents, UNIT_TYPE_COMPILE, unit->address_size);
    elf_append_section_offset(unit->object, info, unit->abbreviations,
                              unit->abbreviations->contents.count, 4);
    if (unit->version < 5)
        append_number(info, unit->address_size, 1);
    write_unit_entry(unit);
    if (has_functions)
        write_functions(unit);
    dwarf_close_length(&info->contents, start);
    write_abbreviations(unit, has_functions);
    write_aranges(unit);
}
