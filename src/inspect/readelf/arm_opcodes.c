/* The encodings are those of the Exception Handling ABI for the Arm Architecture. */
#include "inspect/readelf/arm_opcodes.h"

#include "format/dwarf_reader.h"

enum {
    OPCODE_LARGE_STEP = 0xb2,
};

static void describe_set(lode_buffer *text, const char *prefix, unsigned registers)
{
    buffer_format(text, "pop {");
    for (unsigned rest = registers; rest; rest &= rest - 1)
        buffer_format(text, "%s%s%d", rest == registers ? "" : ", ", prefix, __builtin_ctz(rest));
    buffer_format(text, "}");
}

static void describe_range(lode_buffer *text, const char *prefix, unsigned first, unsigned more)
{
    buffer_format(text, "pop {%s%u", prefix, first);
    if (more)
        buffer_format(text, "-%s%u", prefix, first + more);
    buffer_format(text, "}");
}

static bool has_operand(unsigned opcode)
{
    return opcode >> 4 == 8 || (opcode >= 0xb1 && opcode <= 0xb3) ||
           (opcode >= 0xc6 && opcode <= 0xc9);
}

static void describe_with_operand(lode_buffer *text, unsigned opcode, uint64_t operand)
{
    unsigned byte = (unsigned)operand;
    if (opcode == 0x80 && !byte)
        buffer_format(text, "Refuse to unwind");
    else if (opcode >> 4 == 8)
        describe_set(text, "r", ((opcode & 15) << 8 | byte) << 4);
    else if (opcode == OPCODE_LARGE_STEP)
        buffer_format(text, "vsp = vsp + %lu", operand * 4 + 0x204);
    else if ((opcode == 0xb1 || opcode == 0xc7) && (!byte || byte > 15))
        buffer_format(text, "[Spare]");
    else if (opcode == 0xb1 || opcode == 0xc7)
        describe_set(text, opcode == 0xb1 ? "r" : "wCGR", byte);
    else
        describe_range(text, opcode == 0xc6 ? "wR" : "D", (byte >> 4) + (opcode == 0xc8 ? 16 : 0),
                       byte & 15);
}

static bool pops_doubles(unsigned opcode)
{
    return (opcode & 0xf8) == 0xb8 || (opcode & 0xf8) == 0xd0;
}

static void describe_alone(lode_buffer *text, unsigned opcode)
{
    if (opcode < 0x80)
        buffer_format(text, "vsp = vsp %c %u", opcode < 0x40 ? '+' : '-', (opcode & 0x3f) * 4 + 4);
    else if (opcode == 0x9d || opcode == 0x9f)
        buffer_format(text, "[Reserved]");
    else if (opcode >> 4 == 9)
        buffer_format(text, "vsp = r%u", opcode & 15);
    else if (opcode >> 4 == 0xa)
        describe_set(text, "r", ((2U << (opcode & 7)) - 1) << 4 | (opcode & 8 ? 1U << 14 : 0));
    else if (opcode == 0xb0)
        buffer_format(text, "finish");
    else if (opcode == 0xb4)
        buffer_format(text, "pop {ra_auth_code}");
    else if (opcode == 0xb5)
        buffer_format(text, "vsp as modifier for PAC validation");
    else if (pops_doubles(opcode))
        describe_range(text, "D", 8, opcode & 7);
    else if ((opcode & 0xf8) == 0xc0)
        describe_range(text, "wR", 10, opcode & 7);
    else
        buffer_format(text, "[unsupported opcode]");
}

bool arm_opcodes_print(record_stream *out, elf_bytes opcodes)
{
    dwarf_reader reader = {.rest = {(const char *)opcodes.data, opcodes.size}};
    lode_buffer text = {0};
    stream_open_list(out, "instructions");
    while (reader.rest.size) {
        lode_string bytes = reader.rest;
        unsigned opcode = (unsigned)dwarf_read_number(&reader, 1);
        text.count = 0;
        if (opcode == OPCODE_LARGE_STEP)
            describe_with_operand(&text, opcode, dwarf_read_leb128(&reader, false));
        else if (has_operand(opcode))
            describe_with_operand(&text, opcode, dwarf_read_number(&reader, 1));
        else
            describe_alone(&text, opcode);
        if (reader.has_failed)
            break;
        bytes.size -= reader.rest.size;
        stream_text(out, "  ");
        for (size_t index = 0; index < bytes.size; index++)
            stream_print(out, "0x%02x ", (uint8_t)bytes.data[index]);
        bool is_aligned = bytes.size == 1 && !pops_doubles(opcode);
        stream_print(out, "%s{}%s\n", is_aligned ? "     " : "", text.items);
    }
    stream_close_list(out);
    VECTOR_FREE(&text);
    return !reader.has_failed;
}
