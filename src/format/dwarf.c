#include "format/dwarf.h"

#include <endian.h>

/* An opcode from FIRST_SPECIAL up advances both the address and the line, and adds a row. */
enum {
    MIN_LINE_STEP = -5,
    LINE_STEP_COUNT = 14,
    FIRST_SPECIAL = 13,
};

static void append_byte(lode_buffer *out, uint64_t byte)
{
    VECTOR_PUSH(out, (char)byte);
}

void dwarf_append_unsigned(lode_buffer *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        append_byte(out, value | 0x80);
    append_byte(out, value);
}

void dwarf_append_signed(lode_buffer *out, int64_t value)
{
    for (; value < -0x40 || value >= 0x40; value >>= 7)
        append_byte(out, (uint64_t)value | 0x80);
    append_byte(out, (uint64_t)value & 0x7f);
}

size_t dwarf_open_length(lode_buffer *out)
{
    buffer_fill(out, 0, 4);
    return out->count;
}

void dwarf_close_length(lode_buffer *out, size_t offset)
{
    uint32_t length = htole32((uint32_t)(out->count - offset));
    memcpy(out->items + offset - sizeof length, &length, sizeof length);
}

void dwarf_append_line_parameters(lode_buffer *out)
{
    static const uint8_t operand_counts[FIRST_SPECIAL - 1] = {0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1};
    append_byte(out, 1); /* the shortest instruction */
    append_byte(out, 1); /* every row starts a statement */
    append_byte(out, (uint8_t)MIN_LINE_STEP);
    append_byte(out, LINE_STEP_COUNT);
    append_byte(out, FIRST_SPECIAL);
    buffer_append(out, operand_counts, sizeof operand_counts);
}

static void append_extended(lode_buffer *out, uint8_t opcode, size_t operand_size)
{
    append_byte(out, DWARF_LINE_EXTENDED);
    dwarf_append_unsigned(out, 1 + operand_size);
    append_byte(out, opcode);
}

static void append_standard(lode_buffer *out, uint8_t opcode, uint64_t operand)
{
    append_byte(out, opcode);
    dwarf_append_unsigned(out, operand);
}

dwarf_sequence dwarf_start_sequence(lode_buffer *out, size_t address_size)
{
    append_extended(out, DWARF_LINE_SET_ADDRESS, address_size);
    return (dwarf_sequence){.out = out, .file = 1, .line = 1};
}

static void append_step(lode_buffer *out, uint64_t address_step, int64_t line_step)
{
    uint64_t line_part = (uint64_t)(line_step - MIN_LINE_STEP);
    uint64_t special = FIRST_SPECIAL + address_step * LINE_STEP_COUNT + line_part;
    if (line_part < LINE_STEP_COUNT && special <= UINT8_MAX) {
        append_byte(out, special);
        return;
    }
    append_byte(out, DWARF_LINE_ADVANCE_LINE);
    dwarf_append_signed(out, line_step);
    if (address_step)
        append_standard(out, DWARF_LINE_ADVANCE_PC, address_step);
    append_byte(out, DWARF_LINE_COPY);
}

void dwarf_append_row(dwarf_sequence *sequence, uint64_t offset, uint32_t file, uint32_t line)
{
    if (file != sequence->file)
        append_standard(sequence->out, DWARF_LINE_SET_FILE, file);
    sequence->file = file;
    if (line == sequence->line)
        return;
    append_step(sequence->out, offset - sequence->offset, (int64_t)line - sequence->line);
    sequence->offset = offset;
    sequence->line = line;
}

void dwarf_end_sequence(dwarf_sequence *sequence, uint64_t offset)
{
    append_standard(sequence->out, DWARF_LINE_ADVANCE_PC, offset - sequence->offset);
    append_extended(sequence->out, DWARF_LINE_END_SEQUENCE, 0);
}
