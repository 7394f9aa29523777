/* The section has a header, an index of functions, and each function's attributes and rows. A row
 * of a default function has offsets from rsp or rbp. In a flexible function, each offset has a
 * control word before it, which names a register and says whether the result is dereferenced. */
#include "object/sframe.h"

#include "elf/leb128.h"
#include "object/elf_fixups.h"

constexpr uint32_t SECTION_TYPE_SFRAME = 0x6ffffff4;
constexpr uint64_t SECTION_FLAG_ALLOCATED = 2;
constexpr size_t INDEX_ENTRY_SIZE = 16;
constexpr int64_t RETURN_ADDRESS_OFFSET = -8;

enum : uint32_t {
    FRAME_POINTER = 6,
    STACK_POINTER = 7,
    RETURN_ADDRESS = 16,
};

enum : uint32_t {
    CONTROL_HAS_REGISTER = 1, /* and not the CFA */
    CONTROL_DEREFERENCES = 2,
    CONTROL_REGISTER_SHIFT = 3,
};

enum : uint8_t {
    ESCAPE_DEFINE_CFA_EXPRESSION = 0x0f,
    ESCAPE_EXPRESSION = 0x10,
    ESCAPE_VALUE_EXPRESSION = 0x16,
    ESCAPE_ARGUMENTS_SIZE = 0x2e,
    OPERATION_DEREFERENCE = 0x06,
    OPERATION_BASE_REGISTER = 0x70,
};

/* A control word of 0 means that the value is where it was on entry. */
typedef struct {
    int64_t control;
    int64_t offset;
} recovery_rule;

typedef struct {
    uint64_t address; /* in the function */
    recovery_rule cfa;
    recovery_rule return_address;
    recovery_rule frame_pointer;
    bool is_outermost;
} frame_row;

typedef struct {
    const cfi_table *table;
    VECTOR(frame_row) rows;
    VECTOR(frame_row) saved_rows;
} row_builder;

static int64_t make_control(uint64_t reg, bool dereferences)
{
    return (int64_t)(reg << CONTROL_REGISTER_SHIFT) | (dereferences ? CONTROL_DEREFERENCES : 0) |
           CONTROL_HAS_REGISTER;
}

/* ---- From CFI to rows ---- */

static const char UNSUPPORTED_ESCAPE[] = "it has a '.cfi_escape' that SFrame cannot express";

/* expression = length DW_OP_bregN offset, and then `suffix_size` bytes */
static bool read_register_expression(lode_string bytes, size_t suffix_size, recovery_rule *rule)
{
    const uint8_t *data = (const uint8_t *)bytes.data;
    uint64_t offset;
    if (bytes.size < 3 + suffix_size || data[0] != bytes.size - 1 ||
        (uint8_t)(data[1] - OPERATION_BASE_REGISTER) >= 32 ||
        leb128_decode(data + 2, bytes.size - 2, true, &offset) != bytes.size - 2 - suffix_size)
        return false;
    *rule = (recovery_rule){make_control(data[1] - OPERATION_BASE_REGISTER, true), (int64_t)offset};
    return true;
}

/* Recognizes the expressions of a realigned stack, and those that concern other registers. */
static const char *apply_escape(frame_row *row, lode_string bytes)
{
    const uint8_t *data = (const uint8_t *)bytes.data;
    uint64_t number;
    bool is_known = false;
    if (data[0] == ESCAPE_ARGUMENTS_SIZE)
        is_known = leb128_decode(data + 1, bytes.size - 1, false, &number) == bytes.size - 1;
    else if (data[0] == ESCAPE_DEFINE_CFA_EXPRESSION)
        is_known = data[bytes.size - 1] == OPERATION_DEREFERENCE &&
                   read_register_expression(string_skip(bytes, 1), 1, &row->cfa);
    else if (bytes.size > 2 && data[0] == ESCAPE_EXPRESSION && data[1] == FRAME_POINTER)
        is_known = read_register_expression(string_skip(bytes, 2), 0, &row->frame_pointer);
    else if (bytes.size > 2 && (data[0] == ESCAPE_EXPRESSION || data[0] == ESCAPE_VALUE_EXPRESSION))
        is_known = data[1] != FRAME_POINTER && data[1] != STACK_POINTER &&
                   data[1] != RETURN_ADDRESS && data[2] == bytes.size - 3;
    return is_known ? nullptr : UNSUPPORTED_ESCAPE;
}

static const char *apply_register_rule(frame_row *row, const cfi_instruction *instruction)
{
    bool is_return_address = instruction->reg == RETURN_ADDRESS;
    recovery_rule *rule = is_return_address ? &row->return_address : &row->frame_pointer;
    if (instruction->reg == STACK_POINTER && instruction->opcode != CFI_RESTORE)
        return "it has a rule for the stack pointer";
    if (!is_return_address && instruction->reg != FRAME_POINTER)
        return nullptr;
    *rule = (recovery_rule){};
    if (is_return_address)
        row->is_outermost = instruction->opcode == CFI_UNDEFINED;
    if (instruction->opcode == CFI_REGISTER)
        rule->control = make_control((uint64_t)instruction->operand, false);
    else if (instruction->opcode == CFI_OFFSET &&
             !(is_return_address && instruction->operand == RETURN_ADDRESS_OFFSET))
        *rule = (recovery_rule){CONTROL_DEREFERENCES, instruction->operand};
    else if (instruction->opcode == CFI_VALUE_OFFSET ||
             (instruction->opcode == CFI_UNDEFINED && !is_return_address))
        return "SFrame cannot express its rule for the frame pointer or the return address";
    return nullptr;
}

static const char *apply_instruction(row_builder *builder, frame_row *row,
                                     const cfi_instruction *instruction)
{
    switch (instruction->opcode) {
    case CFI_DEFINE_CFA:
        row->cfa.offset = instruction->operand;
        [[fallthrough]];
    case CFI_DEFINE_CFA_REGISTER:
        row->cfa.control = make_control(instruction->reg, false);
        return nullptr;
    case CFI_DEFINE_CFA_OFFSET:
        row->cfa.offset = instruction->operand;
        return nullptr;
    case CFI_REMEMBER_STATE:
        VECTOR_PUSH(&builder->saved_rows, *row);
        return nullptr;
    case CFI_RESTORE_STATE:
        *row = builder->saved_rows.items[--builder->saved_rows.count];
        return nullptr;
    case CFI_ESCAPE:
        return apply_escape(row, (lode_string){builder->table->escapes.items + instruction->operand,
                                               instruction->reg});
    default:
        return apply_register_rule(row, instruction);
    }
}

static bool have_same_rules(const frame_row *left, const frame_row *right)
{
    return left->is_outermost == right->is_outermost &&
           memcmp(&left->cfa, &right->cfa, 3 * sizeof(recovery_rule)) == 0;
}

static const char *add_row(row_builder *builder, frame_row row, uint64_t address)
{
    row.address = address;
    if (!builder->rows.count || !have_same_rules(&row, VECTOR_LAST(&builder->rows)))
        VECTOR_PUSH(&builder->rows, row);
    int64_t offsets[] = {row.cfa.offset, row.return_address.offset, row.frame_pointer.offset};
    for (size_t index = 0; index < COUNT_OF(offsets); index++) {
        if (offsets[index] != (int32_t)offsets[index])
            return "an offset exceeds 32 bits";
    }
    if (builder->rows.count > UINT16_MAX)
        return "it has more than 65535 rows";
    return row.cfa.control || row.is_outermost ? nullptr : "it has no rule for the CFA";
}

/* Returns why the function cannot be described, or nullptr. */
static const char *build_rows(row_builder *builder, const object_file *object,
                              const cfi_function *function)
{
    builder->rows.count = builder->saved_rows.count = 0;
    uint64_t start = object_get_address(object, function->start);
    uint64_t address = 0;
    frame_row row = {};
    const char *reason =
        function->return_column == RETURN_ADDRESS ? nullptr : "it has another return column";
    for (uint32_t index = 0; index < function->instruction_count && !reason; index++) {
        const cfi_instruction *instruction =
            &builder->table->instructions.items[function->first_instruction + index];
        uint64_t next_address = cfi_get_address(object, function, instruction) - start;
        if (next_address != address)
            reason = add_row(builder, row, address);
        address = next_address;
        reason = reason ? reason : apply_instruction(builder, &row, instruction);
    }
    return reason ? reason : add_row(builder, row, address);
}

/* ---- Writing ---- */

static bool is_flexible(const frame_row *row)
{
    return !row->is_outermost &&
           ((row->cfa.control != make_control(STACK_POINTER, false) &&
             row->cfa.control != make_control(FRAME_POINTER, false)) ||
            row->return_address.control || row->frame_pointer.control & CONTROL_HAS_REGISTER);
}

static size_t collect_words(const frame_row *row, bool has_controls, int64_t words[6])
{
    size_t count = 0;
    const recovery_rule rules[] = {row->cfa, row->return_address, row->frame_pointer};
    for (size_t index = 0; index < COUNT_OF(rules) && !row->is_outermost; index++) {
        bool is_padding = index == 1 && row->frame_pointer.control;
        if (has_controls && (rules[index].control || is_padding))
            words[count++] = rules[index].control;
        if (rules[index].control)
            words[count++] = rules[index].offset;
    }
    return count;
}

static void write_row(lode_buffer *out, const frame_row *row, unsigned address_shift,
                      bool has_controls)
{
    int64_t words[6];
    size_t count = collect_words(row, has_controls, words);
    unsigned shift = 0;
    for (size_t index = 0; index < count; index++) {
        if (words[index] != (int8_t)words[index] && shift < 2)
            shift = words[index] == (int16_t)words[index] ? 1 : 2;
    }
    bool is_from_stack_pointer = row->cfa.control != make_control(FRAME_POINTER, false) &&
                                 !has_controls && !row->is_outermost;
    buffer_append_little_endian(out, row->address, (size_t)1 << address_shift);
    buffer_append_little_endian(out, shift << 5 | count << 1 | is_from_stack_pointer, 1);
    for (size_t index = 0; index < count; index++)
        buffer_append_little_endian(out, (uint64_t)words[index], (size_t)1 << shift);
}

static void write_rows(lode_buffer *out, const row_builder *builder, const cfi_function *function,
                       uint64_t size)
{
    unsigned address_shift = (size > UINT8_MAX) + (unsigned)(size > UINT16_MAX);
    bool has_controls = false;
    VECTOR_EACH (row, &builder->rows)
        has_controls |= is_flexible(row);
    buffer_append_little_endian(out, builder->rows.count, 2);
    buffer_append_little_endian(out, address_shift | (unsigned)function->is_signal_frame << 7, 1);
    buffer_append_little_endian(out, has_controls, 2); /* and no repetition size */
    VECTOR_EACH (row, &builder->rows)
        write_row(out, row, address_shift, has_controls);
}

/* The magic number, the version, the flag for PC-relative addresses, the ABI, no fixed offset for
 * the frame pointer, that of the return address, and no auxiliary header. */
static const uint8_t HEADER_START[] = {0xe2, 0xde, 3, 4, 3, 0, (uint8_t)RETURN_ADDRESS_OFFSET, 0};

void sframe_write_section(object_file *object, const cfi_table *table, object_section *section,
                          sframe_omission_handler *handle_omission, void *context)
{
    lode_buffer *out = &section->contents;
    section->type = SECTION_TYPE_SFRAME;
    section->flags |= SECTION_FLAG_ALLOCATED;
    section->alignment = 8;
    buffer_append(out, HEADER_START, sizeof HEADER_START);
    size_t counts_offset = out->count;
    uint64_t counts[5] = {}; /* functions, rows, and the size of the rows; then two offsets */
    buffer_fill(out, 0, 4 * COUNT_OF(counts));
    row_builder builder = {.table = table};
    lode_buffer rows = {};
    VECTOR_EACH (function, &table->functions) {
        const char *reason = build_rows(&builder, object, function);
        if (reason) {
            handle_omission(context, function, reason);
            continue;
        }
        uint64_t start = object_get_address(object, function->start);
        uint64_t size = object_get_address(object, function->end) - start;
        elf_append_section_offset(object, section,
                                  object_get_section(object, function->start.section), start, 8);
        VECTOR_LAST(&section->fixups)->kind = FIXUP_RELATIVE;
        buffer_append_little_endian(out, size | rows.count << 32, 8);
        write_rows(&rows, &builder, function, size);
        counts[0]++;
        counts[1] += builder.rows.count;
    }
    counts[2] = rows.count;
    counts[4] = counts[0] * INDEX_ENTRY_SIZE;
    for (size_t index = 0; index < COUNT_OF(counts); index++)
        object_store_field(out, counts_offset + 4 * index, 4, (int64_t)counts[index]);
    buffer_append_string(out, buffer_string(&rows));
    VECTOR_FREE(&rows);
    VECTOR_FREE(&builder.rows);
    VECTOR_FREE(&builder.saved_rows);
}
