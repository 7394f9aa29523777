#include "object/dwarf_lines.h"

#include "format/dwarf.h"
#include "object/elf_fixups.h"
#include "object/string_table.h"

/* These match dwarf_append_line_parameters(). */
constexpr int64_t LINE_BASE = -5;
constexpr uint64_t LINE_RANGE = 14;
constexpr uint64_t OPCODE_BASE = 13;
constexpr uint64_t CONSTANT_ADVANCE = (UINT8_MAX - OPCODE_BASE) / LINE_RANGE;
constexpr size_t MD5_SIZE = 16;

enum {
    SET_COLUMN = 5,
    SET_BASIC_BLOCK = 7,
    SET_PROLOGUE_END = 10,
    SET_EPILOGUE_BEGIN = 11,
    SET_ISA = 12,
};

enum {
    CONTENT_PATH = 1,
    CONTENT_DIRECTORY = 2,
    CONTENT_MD5 = 5,
};

static void append_byte(lode_buffer *out, uint64_t byte)
{
    VECTOR_PUSH(out, (char)byte);
}

static void append_operation(lode_buffer *out, uint8_t opcode, uint64_t operand)
{
    append_byte(out, opcode);
    dwarf_append_unsigned(out, operand);
}

/* ---- The header ---- */

/* The copy of file 1 that stands for a missing file 0 shares its string. */
static void append_path(const dwarf_line_unit *unit, lode_string path, const lode_string *previous)
{
    lode_buffer *strings = &unit->strings->contents;
    uint64_t offset = previous && previous->data == path.data && path.size
                          ? strings->count - path.size - 1
                          : append_terminated_string(strings, path);
    elf_append_section_offset(unit->object, unit->lines, unit->strings, offset, 4);
}

static void write_version_5_tables(const dwarf_line_unit *unit, lode_buffer *out)
{
    const line_table *table = unit->table;
    append_byte(out, 1); /* the number of columns */
    append_operation(out, CONTENT_PATH, DWARF_FORM_LINE_STRP);
    dwarf_append_unsigned(out, table->directories.count);
    VECTOR_EACH (directory, &table->directories)
        append_path(unit, *directory, nullptr);

    bool has_md5 = false;
    VECTOR_EACH (file, &table->files)
        has_md5 |= file->md5 != nullptr;
    append_byte(out, has_md5 ? 3 : 2);
    append_operation(out, CONTENT_PATH, DWARF_FORM_LINE_STRP);
    append_operation(out, CONTENT_DIRECTORY, DWARF_FORM_UDATA);
    if (has_md5)
        append_operation(out, CONTENT_MD5, DWARF_FORM_DATA16);
    dwarf_append_unsigned(out, table->files.count);
    VECTOR_EACH (file, &table->files) {
        append_path(unit, file->name, file == table->files.items + 1 ? &file[-1].name : nullptr);
        dwarf_append_unsigned(out, file->directory);
        if (has_md5)
            buffer_append(out, file->md5 ? file->md5 : (const uint8_t[MD5_SIZE]){}, MD5_SIZE);
    }
}

static void write_version_2_tables(const line_table *table, lode_buffer *out)
{
    for (size_t index = 1; index < table->directories.count; index++)
        append_terminated_string(out, table->directories.items[index]);
    append_byte(out, 0);
    for (size_t index = 1; index < table->files.count; index++) {
        append_terminated_string(out, table->files.items[index].name);
        dwarf_append_unsigned(out, table->files.items[index].directory);
        buffer_fill(out, 0, 2); /* no time or size */
    }
    append_byte(out, 0);
}

static void write_header(const dwarf_line_unit *unit, lode_buffer *out)
{
    buffer_append_little_endian(out, unit->version, 2);
    if (unit->version >= 5)
        buffer_append_little_endian(out, unit->address_size, 2); /* and no segment selector */
    size_t start = dwarf_open_length(out);
    if (unit->version >= 4)
        append_byte(out, 1); /* maximum_operations_per_instruction equals the field before it */
    dwarf_append_line_parameters(out);
    if (unit->version >= 5)
        write_version_5_tables(unit, out);
    else
        write_version_2_tables(unit->table, out);
    dwarf_close_length(out, start);
}

/* ---- The program ---- */

/* Adds a row, with the shortest encoding. */
static void append_advance(lode_buffer *out, uint64_t address_step, int64_t line_step)
{
    bool has_line_operation = (uint64_t)(line_step - LINE_BASE) >= LINE_RANGE;
    if (has_line_operation) {
        append_byte(out, DWARF_LINE_ADVANCE_LINE);
        dwarf_append_signed(out, line_step);
        line_step = 0;
    }
    uint64_t opcode = OPCODE_BASE + (uint64_t)(line_step - LINE_BASE);
    uint64_t max_step = (UINT8_MAX - opcode) / LINE_RANGE;
    if (!address_step && !line_step) {
        append_byte(out, DWARF_LINE_COPY);
    } else if (address_step <= max_step) {
        append_byte(out, opcode + address_step * LINE_RANGE);
    } else if (address_step - CONSTANT_ADVANCE <= max_step) {
        append_byte(out, DWARF_LINE_CONST_ADD_PC);
        append_byte(out, opcode + (address_step - CONSTANT_ADVANCE) * LINE_RANGE);
    } else {
        append_operation(out, DWARF_LINE_ADVANCE_PC, address_step);
        append_byte(out, has_line_operation ? DWARF_LINE_COPY : opcode);
    }
}

static void append_registers(lode_buffer *out, const line_row *row, const line_row *previous)
{
    if (row->file != previous->file)
        append_operation(out, DWARF_LINE_SET_FILE, row->file);
    if (row->column != previous->column)
        append_operation(out, SET_COLUMN, row->column);
    if (row->discriminator) {
        append_operation(out, DWARF_LINE_EXTENDED,
                         1 + (38U - (unsigned)__builtin_clz(row->discriminator)) / 7);
        append_operation(out, DWARF_LINE_SET_DISCRIMINATOR, row->discriminator);
    }
    if (row->isa != previous->isa)
        append_operation(out, SET_ISA, row->isa);
    if ((row->flags ^ previous->flags) & LINE_NOT_STATEMENT)
        append_byte(out, DWARF_LINE_NEGATE_STATEMENT);
    if (row->flags & LINE_BASIC_BLOCK)
        append_byte(out, SET_BASIC_BLOCK);
    if (row->flags & LINE_PROLOGUE_END)
        append_byte(out, SET_PROLOGUE_END);
    if (row->flags & LINE_EPILOGUE_BEGIN)
        append_byte(out, SET_EPILOGUE_BEGIN);
}

/* Whether `previous` is directly before padding and `row` directly after some, or both are equal.
 */
static bool may_share_address(const object_section *code, const line_row *row,
                              const line_row *previous)
{
    if (row->fragment == previous->fragment)
        return row->offset == previous->offset;
    const object_fragment *first = &code->fragments.items[previous->fragment];
    return first->kind != FRAGMENT_KIND_JUMP && previous->offset == first->offset &&
           row->offset == code->fragments.items[row->fragment - 1].offset;
}

static void write_sequence(const dwarf_line_unit *unit, const line_sequence *sequence)
{
    lode_buffer *out = &unit->lines->contents;
    object_section *code = sequence->section;
    const line_row *previous = &(line_row){.file = 1, .line = 1};
    uint64_t previous_address = 0;
    VECTOR_EACH (row, &sequence->rows) {
        uint64_t address = object_get_address(
            unit->object, (object_location){row->offset, code->id, row->fragment});
        append_registers(out, row, previous);
        /* Setting the address resets the view number, even if the address stays the same. */
        if (row == sequence->rows.items ||
            (row->flags & LINE_RESETS_VIEW && may_share_address(code, row, previous))) {
            dwarf_start_sequence(out, unit->address_size);
            elf_append_section_offset(unit->object, unit->lines, code, address, unit->address_size);
            previous_address = address;
        }
        append_advance(out, address - previous_address, (int64_t)row->line - previous->line);
        previous = row;
        previous_address = address;
    }
    uint64_t remaining_size = object_get_section_size(code) - previous_address;
    if (remaining_size == CONSTANT_ADVANCE)
        append_byte(out, DWARF_LINE_CONST_ADD_PC);
    else if (remaining_size)
        append_operation(out, DWARF_LINE_ADVANCE_PC, remaining_size);
    append_operation(out, DWARF_LINE_EXTENDED, 1);
    append_byte(out, DWARF_LINE_END_SEQUENCE);
}

void dwarf_write_lines(const dwarf_line_unit *unit)
{
    lode_buffer *out = &unit->lines->contents;
    size_t start = dwarf_open_length(out);
    write_header(unit, out);
    VECTOR_EACH (sequence, &unit->table->sequences)
        write_sequence(unit, sequence);
    dwarf_close_length(out, start);
}
