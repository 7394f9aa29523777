#include "object/dwarf.h"

#include "object/string_table.h"

enum {
    UNIT_ABBREVIATION = 1,
    FUNCTION_ABBREVIATION,
};

enum {
    OFFSET_SIZE = 4,
    ARANGES_VERSION = 2,
};

static void append_number(object_section *section, uint64_t value, size_t size)
{
    buffer_append_little_endian(&section->contents, value, size);
}

/* `target` may be nullptr, for the address 0. */
static void append_address(const dwarf_unit *unit, object_section *section, object_section *target,
                           uint64_t offset)
{
    if (!target) {
        append_number(section, 0, unit->address_size);
        return;
    }
    object_append_relocated_field(
        section, (object_relocation){.addend = (int64_t)offset,
                                     .symbol = object_get_section_symbol(unit->object, target),
                                     .type = unit->address_relocation,
                                     .size = unit->address_size});
}

static void append_offset(const dwarf_unit *unit, object_section *section, object_section *target,
                          uint64_t offset)
{
    object_append_relocated_field(
        section, (object_relocation){.addend = (int64_t)offset,
                                     .symbol = object_get_section_symbol(unit->object, target),
                                     .type = unit->offset_relocation,
                                     .size = OFFSET_SIZE});
}

/* ---- The unit ---- */

static void write_abbreviation(object_section *section, uint8_t number, uint8_t tag,
                               const dwarf_attribute *attribute)
{
    const uint8_t head[] = {number, tag, tag == DWARF_TAG_COMPILE_UNIT /* has children */};
    buffer_append(&section->contents, head, sizeof head);
    do {
        append_number(section, attribute->name, 1);
        append_number(section, attribute->form, 1);
    } while (attribute++->name);
}

static void append_text(const dwarf_unit *unit, uint8_t form, lode_string text)
{
    object_section *container = form == DWARF_FORM_STRP ? unit->strings : unit->info;
    if (form == DWARF_FORM_STRP)
        append_offset(unit, unit->info, container, container->contents.count);
    append_terminated_string(&container->contents, text);
}

static uint64_t get_code_size(const line_table *table)
{
    uint64_t size = 0;
    VECTOR_EACH (sequence, &table->sequences)
        size += object_get_section_size(sequence->section);
    return size;
}

static void append_attribute(const dwarf_unit *unit, dwarf_attribute attribute)
{
    object_section *out = unit->info;
    object_section *code =
        unit->table->sequences.count ? unit->table->sequences.items[0].section : NULL;
    switch (attribute.name) {
    case DWARF_AT_LOW_PC:
        append_address(unit, out, code, 0);
        break;
    case DWARF_AT_HIGH_PC:
        append_address(unit, out, code, get_code_size(unit->table));
        break;
    case DWARF_AT_STMT_LIST:
        append_offset(unit, out, unit->lines, 0);
        break;
    case DWARF_AT_NAME:
        append_text(unit, attribute.form, unit->name);
        break;
    case DWARF_AT_COMP_DIR:
        append_text(unit, attribute.form, unit->directory);
        break;
    case DWARF_AT_PRODUCER:
        append_text(unit, attribute.form, unit->producer);
        break;
    case DWARF_AT_LANGUAGE:
        append_number(out, DWARF_LANGUAGE_ASSEMBLER, 2);
        break;
    default:
        append_number(out, 0, unit->address_size);
    }
}

static void write_entry(const dwarf_unit *unit, uint8_t number, uint8_t tag,
                        const dwarf_attribute *attribute)
{
    write_abbreviation(unit->abbreviations, number, tag, attribute);
    append_number(unit->info, number, 1);
    for (; attribute->name; attribute++)
        append_attribute(unit, *attribute);
}

static void write_info(const dwarf_unit *unit)
{
    object_section *out = unit->info;
    size_t start = dwarf_open_length(&out->contents);
    append_number(out, unit->version, 2);
    append_offset(unit, out, unit->abbreviations, unit->abbreviations->contents.count);
    append_number(out, unit->address_size, 1);
    write_entry(unit, UNIT_ABBREVIATION, DWARF_TAG_COMPILE_UNIT, unit->unit_attributes);
    write_entry(unit, FUNCTION_ABBREVIATION, DWARF_TAG_SUBPROGRAM, unit->function_attributes);
    append_number(out, 0, 1);
    append_number(unit->abbreviations, 0, 1);
    dwarf_close_length(&out->contents, start);
}

/* ---- Addresses and lines ---- */

static void write_aranges(const dwarf_unit *unit)
{
    object_section *out = unit->aranges;
    size_t start = dwarf_open_length(&out->contents);
    append_number(out, ARANGES_VERSION, 2);
    append_offset(unit, out, unit->info, 0);
    append_number(out, unit->address_size, 1);
    append_number(out, 0, 5); /* the size of a segment's number, and padding */
    VECTOR_EACH (code, &unit->table->sequences) {
        append_address(unit, out, code->section, 0);
        append_number(out, object_get_section_size(code->section), unit->address_size);
    }
    buffer_fill(&out->contents, 0, 2 * (size_t)unit->address_size);
    dwarf_close_length(&out->contents, start);
}

static void write_line_header(const dwarf_unit *unit, lode_buffer *out)
{
    size_t start = dwarf_open_length(out);
    dwarf_append_line_parameters(out);
    VECTOR_EACH (directory, &unit->table->directories)
        append_terminated_string(out, *directory);
    VECTOR_PUSH(out, '\0');
    VECTOR_EACH (file, &unit->table->files) {
        append_terminated_string(out, file->name);
        dwarf_append_unsigned(out, file->directory);
        buffer_fill(out, 0, 2); /* its time and size are not given */
    }
    VECTOR_PUSH(out, '\0');
    dwarf_close_length(out, start);
}

static void write_lines(const dwarf_unit *unit)
{
    lode_buffer *out = &unit->lines->contents;
    size_t start = dwarf_open_length(out);
    append_number(unit->lines, unit->version, 2);
    write_line_header(unit, out);
    VECTOR_EACH (code, &unit->table->sequences) {
        dwarf_sequence sequence = dwarf_start_sequence(out, unit->address_size);
        append_address(unit, unit->lines, code->section, 0);
        VECTOR_EACH (row, &code->rows)
            dwarf_append_row(&sequence, row->offset, row->file + 1, row->line);
        dwarf_end_sequence(&sequence, object_get_section_size(code->section));
    }
    dwarf_close_length(out, start);
}

void dwarf_write_unit(const dwarf_unit *unit)
{
    write_info(unit);
    write_lines(unit);
    if (unit->aranges)
        write_aranges(unit);
}
