/* .eh_frame and .debug_frame.
 *
 * Each function gets an FDE, which refers to a CIE for what several functions have in common: the
 * personality routine, the pointer encodings, and the rules that apply at the first address. */
#include "object/cfi.h"

#include "base/hash_map.h"
#include "format/dwarf.h"
#include "object/elf_fixups.h"

enum {
    ADVANCE_1 = 0x02,
    ADVANCE_2 = 0x03,
    ADVANCE_4 = 0x04,
    OFFSET_SIGNED = 0x11,
    DEFINE_CFA_SIGNED = 0x12,
    DEFINE_CFA_OFFSET_SIGNED = 0x13,
    VALUE_OFFSET_SIGNED = 0x15,
    /* These have their first operand in the low six bits. */
    ADVANCE_SHORT = 0x40,
    OFFSET_SHORT = 0x80,
    RESTORE_SHORT = 0xc0,
    MAX_SHORT_OPERAND = 0x3f,
};

typedef struct {
    object_file *object;
    const cfi_table *table;
    object_section *section;
    bool is_eh_frame;
    lode_map cie_offsets; /* by the CIE's key; plus one */
    lode_buffer key;
} frame_writer;

uint8_t cfi_get_pointer_size(const cfi_table *table, uint8_t encoding)
{
    uint8_t sizes[CFI_POINTER_FORMAT_MASK + 1] = {table->address_size, 0, 2, 4, 8};
    if ((encoding & CFI_POINTER_BASE_MASK) > CFI_POINTER_PC_RELATIVE)
        return 0;
    return sizes[encoding & CFI_POINTER_FORMAT_MASK];
}

static void append_byte(lode_buffer *out, uint64_t byte)
{
    VECTOR_PUSH(out, (char)byte);
}

/* ---- Instructions ---- */

static void append_register_rule(lode_buffer *out, uint8_t opcode, uint32_t reg)
{
    append_byte(out, opcode);
    dwarf_append_unsigned(out, reg);
}

static void append_saved_offset(lode_buffer *out, const cfi_instruction *instruction,
                                int64_t factored)
{
    bool is_value = instruction->opcode == CFI_VALUE_OFFSET;
    if (factored < 0) {
        append_register_rule(out, is_value ? VALUE_OFFSET_SIGNED : OFFSET_SIGNED, instruction->reg);
        dwarf_append_signed(out, factored);
        return;
    }
    if (!is_value && instruction->reg <= MAX_SHORT_OPERAND)
        append_byte(out, OFFSET_SHORT | instruction->reg);
    else
        append_register_rule(out, instruction->opcode, instruction->reg);
    dwarf_append_unsigned(out, (uint64_t)factored);
}

static void append_cfa(lode_buffer *out, const cfi_instruction *instruction, int64_t factored)
{
    bool is_negative = instruction->operand < 0;
    if (instruction->opcode == CFI_DEFINE_CFA)
        append_register_rule(out, is_negative ? DEFINE_CFA_SIGNED : CFI_DEFINE_CFA,
                             instruction->reg);
    else
        append_byte(out, is_negative ? DEFINE_CFA_OFFSET_SIGNED : CFI_DEFINE_CFA_OFFSET);
    if (is_negative)
        dwarf_append_signed(out, factored);
    else
        dwarf_append_unsigned(out, (uint64_t)instruction->operand);
}

static void append_instruction(lode_buffer *out, const cfi_table *table,
                               const cfi_instruction *instruction)
{
    int64_t factored = instruction->operand / -table->slot_size;
    switch (instruction->opcode) {
    case CFI_OFFSET:
    case CFI_VALUE_OFFSET:
        append_saved_offset(out, instruction, factored);
        break;
    case CFI_DEFINE_CFA:
    case CFI_DEFINE_CFA_OFFSET:
        append_cfa(out, instruction, factored);
        break;
    case CFI_REMEMBER_STATE:
    case CFI_RESTORE_STATE:
        append_byte(out, instruction->opcode);
        break;
    case CFI_ESCAPE:
        buffer_append(out, table->escapes.items + instruction->operand, instruction->reg);
        break;
    default:
        if (instruction->opcode == CFI_RESTORE && instruction->reg <= MAX_SHORT_OPERAND)
            append_byte(out, RESTORE_SHORT | instruction->reg);
        else
            append_register_rule(out, instruction->opcode, instruction->reg);
        if (instruction->opcode == CFI_REGISTER)
            dwarf_append_unsigned(out, (uint64_t)instruction->operand);
    }
}

static void append_advance(lode_buffer *out, uint64_t step)
{
    if (step > MAX_SHORT_OPERAND) {
        uint8_t opcode = step <= UINT8_MAX ? ADVANCE_1 : ADVANCE_2 + (step > UINT16_MAX);
        append_byte(out, opcode);
        buffer_append_little_endian(out, step, (size_t)1 << (opcode - ADVANCE_1));
    } else if (step) {
        append_byte(out, ADVANCE_SHORT | step);
    }
}

/* ---- Records ---- */

static size_t get_pointer_size(const frame_writer *writer, const cfi_pointer *pointer)
{
    bool is_present = writer->is_eh_frame && pointer->encoding != CFI_POINTER_OMITTED;
    return is_present ? cfi_get_pointer_size(writer->table, pointer->encoding) : 0;
}

static void append_pointer(const frame_writer *writer, const cfi_pointer *pointer)
{
    bool is_relative = (pointer->encoding & CFI_POINTER_BASE_MASK) == CFI_POINTER_PC_RELATIVE;
    object_append_fixup(writer->section,
                        (object_fixup){pointer->value, .source = pointer->source,
                                       .size = (uint8_t)get_pointer_size(writer, pointer),
                                       .kind = is_relative ? FIXUP_RELATIVE : FIXUP_DATA});
}

static void close_record(const frame_writer *writer, size_t start, bool is_last)
{
    lode_buffer *out = &writer->section->contents;
    buffer_align(out, writer->is_eh_frame && !is_last ? 4 : writer->table->address_size);
    dwarf_close_length(out, start);
}

static void append_augmentation_data(const frame_writer *writer, const cfi_function *function)
{
    lode_buffer *out = &writer->section->contents;
    size_t personality_size = get_pointer_size(writer, &function->personality);
    bool has_lsda = get_pointer_size(writer, &function->lsda);
    append_byte(out, 1 + has_lsda + (personality_size ? 1 + personality_size : 0));
    if (personality_size) {
        append_byte(out, function->personality.encoding);
        append_pointer(writer, &function->personality);
    }
    if (has_lsda)
        append_byte(out, function->lsda.encoding);
    append_byte(out, CFI_POINTER_PC_RELATIVE | CFI_POINTER_SIGNED_4);
}

static void write_cie(const frame_writer *writer, const cfi_function *function,
                      lode_string instructions)
{
    lode_buffer *out = &writer->section->contents;
    uint8_t version = writer->table->cie_version;
    size_t start = dwarf_open_length(out);
    buffer_append_little_endian(out, writer->is_eh_frame ? 0 : UINT32_MAX, 4);
    append_byte(out, version);
    buffer_format(out, "%s%s%s%s%s", writer->is_eh_frame ? "z" : "",
                  get_pointer_size(writer, &function->personality) ? "P" : "",
                  get_pointer_size(writer, &function->lsda) ? "L" : "",
                  writer->is_eh_frame ? "R" : "", function->is_signal_frame ? "S" : "");
    append_byte(out, 0);
    if (version >= 4)
        buffer_append_little_endian(out, writer->table->address_size, 2);
    append_byte(out, 1); /* the code alignment factor */
    dwarf_append_signed(out, -writer->table->slot_size);
    if (version == 1)
        append_byte(out, function->return_column);
    else
        dwarf_append_unsigned(out, function->return_column);
    if (writer->is_eh_frame)
        append_augmentation_data(writer, function);
    buffer_append_string(out, instructions);
    close_record(writer, start, false);
}

static bool can_be_in_cie(const cfi_function *function, const cfi_instruction *instruction)
{
    return instruction->offset == function->start.offset &&
           instruction->fragment == function->start.fragment &&
           instruction->opcode != CFI_REMEMBER_STATE && instruction->opcode != CFI_ESCAPE;
}

/* Reuses the latest CIE whose instructions the function starts with. Returns its offset, and moves
 * `*next` past the instructions in it. */
static uint32_t obtain_cie(frame_writer *writer, const cfi_function *function,
                           const cfi_instruction **next, const cfi_instruction *end)
{
    uint64_t header[4] = {function->return_column, function->is_signal_frame};
    if (writer->is_eh_frame) {
        header[1] |=
            (uint64_t)function->lsda.encoding << 8 | (uint64_t)function->personality.encoding << 16;
        header[2] = function->personality.value.plus;
        header[3] = (uint64_t)function->personality.value.addend;
    }
    writer->key.count = 0;
    buffer_append(&writer->key, header, sizeof header);
    uint32_t number = map_get(&writer->cie_offsets, buffer_string(&writer->key));
    const cfi_instruction *instruction = *next;
    while (instruction < end && can_be_in_cie(function, instruction)) {
        append_instruction(&writer->key, writer->table, instruction++);
        uint32_t candidate = map_get(&writer->cie_offsets, buffer_string(&writer->key));
        if (candidate > number) {
            number = candidate;
            *next = instruction;
        }
    }
    lode_string key = buffer_string(&writer->key);
    if (!number) {
        *next = instruction;
        number = (uint32_t)writer->section->contents.count + 1;
        map_insert(&writer->cie_offsets, arena_string(writer->object->arena, key))->id = number;
        write_cie(writer, function, string_skip(key, sizeof header));
    }
    return number - 1;
}

static void write_fde_header(const frame_writer *writer, const cfi_function *function,
                             uint32_t cie_offset)
{
    object_file *object = writer->object;
    lode_buffer *out = &writer->section->contents;
    object_section *code = object_get_section(object, function->start.section);
    uint64_t start = object_get_address(object, function->start);
    uint64_t size = object_get_address(object, function->end) - start;
    if (!writer->is_eh_frame) {
        elf_append_section_offset(object, writer->section, writer->section, cie_offset, 4);
        elf_append_section_offset(object, writer->section, code, start,
                                  writer->table->address_size);
        buffer_append_little_endian(out, size, writer->table->address_size);
        return;
    }
    buffer_append_little_endian(out, out->count - cie_offset, 4);
    elf_append_section_offset(object, writer->section, code, start, 4);
    VECTOR_LAST(&writer->section->fixups)->kind = FIXUP_RELATIVE;
    buffer_append_little_endian(out, size, 4);
    append_byte(out, get_pointer_size(writer, &function->lsda));
    if (get_pointer_size(writer, &function->lsda))
        append_pointer(writer, &function->lsda);
}

static void write_function(frame_writer *writer, const cfi_function *function)
{
    const cfi_table *table = writer->table;
    lode_buffer *out = &writer->section->contents;
    const cfi_instruction *next = table->instructions.items + function->first_instruction;
    const cfi_instruction *end = next + function->instruction_count;
    uint32_t cie_offset = obtain_cie(writer, function, &next, end);
    size_t start = dwarf_open_length(out);
    write_fde_header(writer, function, cie_offset);
    for (uint64_t address = object_get_address(writer->object, function->start); next < end;
         next++) {
        uint64_t next_address = cfi_get_address(writer->object, function, next);
        append_advance(out, next_address - address);
        address = next_address;
        append_instruction(out, table, next);
    }
    close_record(writer, start, function == VECTOR_LAST(&table->functions));
}

void cfi_write_frames(object_file *object, const cfi_table *table, object_section *section,
                      bool is_eh_frame)
{
    frame_writer writer = {object, table, section, .is_eh_frame = is_eh_frame};
    section->alignment = max_u64(section->alignment, table->address_size);
    VECTOR_EACH (function, &table->functions)
        write_function(&writer, function);
    map_free(&writer.cie_offsets);
    VECTOR_FREE(&writer.key);
}

void cfi_free(cfi_table *table)
{
    VECTOR_FREE(&table->functions);
    VECTOR_FREE(&table->instructions);
    VECTOR_FREE(&table->escapes);
}
