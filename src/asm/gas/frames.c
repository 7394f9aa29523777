#include "asm/gas/frames.h"

#include "asm/gas/directives.h"
#include "asm/gas/expression.h"
#include "asm/gas/input.h"
#include "asm/gas/messages.h"
#include "asm/gas/registers.h"
#include "asm/gas/scanner.h"
#include "asm/gas/sections.h"
#include "format/dwarf.h"
#include "object/sframe.h"

#include <elf.h>

/* A section's open function. It is reused for the next one. */
struct gas_frame {
    cfi_function function;
    VECTOR(cfi_instruction) instructions;
    int64_t cfa_offset;
    VECTOR(int64_t) saved_cfa_offsets;
    bool is_open;
};

/* ---- Registers ---- */

/* The psABIs' numbers; -1 if the register has none. */
static int64_t get_dwarf_number(x86_register reg, bool is_64)
{
    static const uint8_t general_numbers[] = {0, 2, 1, 3, 7, 6, 4, 5};
    int64_t number = X86_NUMBER_OF(reg);
    switch (X86_CLASS_OF(reg)) {
    case X86_CLASS_NONE:
        return is_64 ? 16 : 8;
    case X86_CLASS_GPR32:
        return is_64 ? -1 : number;
    case X86_CLASS_GPR64:
        return !is_64 ? -1
                      : (number < 8 ? general_numbers[number] : number + (number < 16 ? 0 : 114));
    case X86_CLASS_XMM:
    case X86_CLASS_YMM:
    case X86_CLASS_ZMM:
        return !is_64 ? 21 + number : number + (number < 16 ? 17 : 51);
    case X86_CLASS_X87:
        return number + (is_64 ? 33 : 11);
    case X86_CLASS_MMX:
        return number + (is_64 ? 41 : 29);
    case X86_CLASS_SEGMENT:
        return number + (is_64 ? 50 : 40);
    case X86_CLASS_MASK:
        return number + (is_64 ? 118 : 93);
    default:
        return -1;
    }
}

/* The registers that no instruction names. */
static bool consume_special_register(gas_state *gas, bool is_64, uint32_t *number)
{
    static const struct {
        char name[8];
        uint8_t numbers[2]; /* for i386 and x86-64 */
    } registers[] = {
        {"eflags", {9, 49}},  {"rflags", {0, 49}}, {"fs.base", {0, 58}},
        {"gs.base", {0, 59}}, {"tr", {48, 62}},    {"ldtr", {49, 63}},
        {"mxcsr", {39, 64}},  {"fcw", {37, 65}},   {"fsw", {38, 66}},
    };
    for (size_t index = 0; index < COUNT_OF(registers); index++) {
        *number = registers[index].numbers[is_64];
        if (*number && gas_consume_keyword(gas, registers[index].name))
            return true;
    }
    return false;
}

/* register = ["%"] name | number */
static bool parse_register(gas_state *gas, uint32_t *number)
{
    bool is_64 = gas->target.machine == EM_X86_64;
    gas_value value = {};
    gas_peek(gas);
    const char *start = gas->cursor;
    if (!gas_has_class(*start, CHARACTER_DIGIT)) {
        gas_consume(gas, '%');
        value.reg = gas_consume_register(gas);
        if (!value.reg && consume_special_register(gas, is_64, number))
            return true;
    }
    if (!value.reg) {
        gas->cursor = start;
        if (!gas_parse_value(gas, &value) || !gas_require_constant(gas, start, &value.terms))
            return false;
    }
    int64_t result = value.reg ? get_dwarf_number(value.reg, is_64) : value.terms.addend;
    *number = (uint32_t)result;
    return result == *number ||
           gas_error(gas, start, "this register has no DWARF number on this target");
}

/* ---- Rules ---- */

static void add_instruction(gas_state *gas, cfi_opcode opcode, uint32_t reg, int64_t operand)
{
    gas_frame *frame = gas->section->frame;
    object_location location = object_get_end(gas->section->output);
    VECTOR_PUSH(&frame->instructions, (cfi_instruction){operand, (uint32_t)location.offset,
                                                        location.fragment, reg, opcode});
    if (opcode == CFI_DEFINE_CFA || opcode == CFI_DEFINE_CFA_OFFSET)
        frame->cfa_offset = operand;
}

/* `base` is added to the offset. DWARF stores all but a positive CFA offset in stack slots. */
static bool parse_offset_rule(gas_state *gas, cfi_opcode opcode, uint64_t base)
{
    uint32_t reg = 0;
    int64_t offset;
    if (opcode != CFI_DEFINE_CFA_OFFSET && !(parse_register(gas, &reg) && gas_expect(gas, ',')))
        return false;
    gas_peek(gas);
    const char *start = gas->cursor;
    if (!gas_parse_constant(gas, &offset))
        return false;
    offset = (int64_t)((uint64_t)offset + base);
    bool is_factored = offset < 0 || opcode == CFI_OFFSET || opcode == CFI_VALUE_OFFSET;
    if (is_factored && offset % gas->frames.table.slot_size)
        return gas_error(gas, start, "the offset %ld is not a multiple of %u", offset,
                         gas->frames.table.slot_size);
    add_instruction(gas, opcode, reg, offset);
    return true;
}

static bool parse_register_rule(gas_state *gas, cfi_opcode opcode)
{
    do {
        uint32_t reg;
        uint32_t other = 0;
        if (!parse_register(gas, &reg) ||
            (opcode == CFI_REGISTER && !(gas_expect(gas, ',') && parse_register(gas, &other))))
            return false;
        add_instruction(gas, opcode, reg, other);
    } while ((opcode == CFI_RESTORE || opcode == CFI_UNDEFINED) && gas_consume(gas, ','));
    return true;
}

/* item = byte | ("uleb128" | "sleb128" | "data2" | "data4" | "data8") "(" constant ")" */
static bool parse_escape_item(gas_state *gas, lode_buffer *out)
{
    static const char forms[][8] = {"uleb128", "data2", "data4", "data8", "sleb128"};
    size_t form = 0;
    bool has_form = gas_has_class(gas_peek(gas), CHARACTER_NAME_START);
    while (has_form && form < COUNT_OF(forms) && !gas_consume_keyword(gas, forms[form]))
        form++;
    int64_t value;
    if (!gas_parse_constant(gas, &value))
        return false;
    if (!has_form || form == COUNT_OF(forms))
        buffer_append_little_endian(out, (uint64_t)value, 1);
    else if (form == 0)
        dwarf_append_unsigned(out, (uint64_t)value);
    else if (form == COUNT_OF(forms) - 1)
        dwarf_append_signed(out, value);
    else
        buffer_append_little_endian(out, (uint64_t)value, (size_t)1 << form);
    return true;
}

static bool parse_escape(gas_state *gas)
{
    lode_buffer *out = &gas->frames.table.escapes;
    size_t start = out->count;
    do {
        if (!parse_escape_item(gas, out))
            return false;
    } while (gas_consume(gas, ','));
    add_instruction(gas, CFI_ESCAPE, (uint32_t)(out->count - start), (int64_t)start);
    return true;
}

/* pointer = encoding ["," expression] */
static bool parse_pointer(gas_state *gas, cfi_pointer *pointer)
{
    int64_t encoding;
    if (!gas_parse_bounded(gas, "encoding", 0, UINT8_MAX, &encoding))
        return false;
    if (encoding != CFI_POINTER_OMITTED &&
        !cfi_get_pointer_size(&gas->frames.table, (uint8_t)encoding))
        return gas_error(gas, gas->statement, "the pointer encoding %#lx is not supported",
                         encoding);
    *pointer = (cfi_pointer){.source = gas_locate_statement(gas), .encoding = (uint8_t)encoding};
    return encoding == CFI_POINTER_OMITTED ||
           (gas_expect(gas, ',') && gas_parse_expression(gas, &pointer->value));
}

static bool change_state(gas_state *gas, gas_frame *frame, cfi_opcode opcode)
{
    if (opcode == CFI_REMEMBER_STATE)
        VECTOR_PUSH(&frame->saved_cfa_offsets, frame->cfa_offset);
    else if (frame->saved_cfa_offsets.count)
        frame->cfa_offset = frame->saved_cfa_offsets.items[--frame->saved_cfa_offsets.count];
    else
        return gas_error(gas, gas->statement, "this has no matching '.cfi_remember_state'");
    add_instruction(gas, opcode, 0, 0);
    return true;
}

static gas_frame *find_open_frame(gas_state *gas)
{
    gas_frame *frame = gas->section->frame;
    if (frame && frame->is_open)
        return frame;
    gas_error(gas, gas->statement, "there is no open '.cfi_startproc' in this section");
    return nullptr;
}

bool gas_run_cfi(gas_state *gas, int operation)
{
    gas_frame *frame = find_open_frame(gas);
    if (!frame)
        return false;
    switch (operation) {
    case CFI_DEFINE_CFA:
    case CFI_DEFINE_CFA_OFFSET:
    case CFI_OFFSET:
    case CFI_VALUE_OFFSET:
        return parse_offset_rule(gas, (cfi_opcode)operation, 0);
    case FRAME_ADJUST_CFA_OFFSET:
        return parse_offset_rule(gas, CFI_DEFINE_CFA_OFFSET, (uint64_t)frame->cfa_offset);
    case FRAME_RELATIVE_OFFSET:
        return parse_offset_rule(gas, CFI_OFFSET, -(uint64_t)frame->cfa_offset);
    case CFI_REMEMBER_STATE:
    case CFI_RESTORE_STATE:
        return change_state(gas, frame, (cfi_opcode)operation);
    case CFI_ESCAPE:
        return parse_escape(gas);
    case FRAME_RETURN_COLUMN:
        return parse_register(gas, &frame->function.return_column) &&
               (frame->function.return_column <= UINT8_MAX || gas->frames.table.cie_version > 1 ||
                gas_error(gas, gas->statement,
                          "in a CIE of version 1, the return column must be below 256"));
    case FRAME_SIGNAL:
        frame->function.is_signal_frame = true;
        return true;
    case FRAME_PERSONALITY:
        return parse_pointer(gas, &frame->function.personality);
    case FRAME_LSDA:
        return parse_pointer(gas, &frame->function.lsda);
    default:
        return parse_register_rule(gas, (cfi_opcode)operation);
    }
}

/* ---- Functions ---- */

/* startproc = ".cfi_startproc" ["simple"] */
bool gas_run_cfi_startproc(gas_state *gas, int)
{
    if (!gas->section->frame) {
        gas->section->frame = ARENA_NEW(&gas->arena, gas_frame);
        VECTOR_PUSH(&gas->frames.all, gas->section->frame);
    }
    gas_frame *frame = gas->section->frame;
    if (frame->is_open || gas->section->is_absolute) {
        gas_error(gas, gas->statement,
                  frame->is_open ? "the previous function has no '.cfi_endproc'"
                                 : "the absolute section cannot contain a function");
        gas_note_at(gas, frame->function.source, "it starts here");
        return false;
    }
    bool is_64 = gas->target.machine == EM_X86_64;
    frame->function = (cfi_function){
        .start = object_get_end(gas->section->output),
        .return_column = (uint32_t)get_dwarf_number(REGISTER_RIP, is_64),
        .source = gas_locate_statement(gas),
        .personality.encoding = CFI_POINTER_OMITTED,
        .lsda.encoding = CFI_POINTER_OMITTED,
    };
    frame->is_open = true;
    frame->instructions.count = frame->saved_cfa_offsets.count = 0;
    frame->cfa_offset = 0;
    if (gas_consume_keyword(gas, "simple"))
        return true;
    /* On entry, the stack pointer points at the return address. */
    add_instruction(gas, CFI_DEFINE_CFA, is_64 ? 7 : 4, gas->frames.table.slot_size);
    add_instruction(gas, CFI_OFFSET, frame->function.return_column, -gas->frames.table.slot_size);
    return true;
}

bool gas_run_cfi_endproc(gas_state *gas, int)
{
    gas_frame *frame = find_open_frame(gas);
    if (!frame)
        return false;
    cfi_table *table = &gas->frames.table;
    frame->is_open = false;
    frame->function.end = object_get_end(gas->section->output);
    frame->function.first_instruction = (uint32_t)table->instructions.count;
    frame->function.instruction_count = (uint32_t)frame->instructions.count;
    VECTOR_PUSH(&table->functions, frame->function);
    VECTOR_EACH (instruction, &frame->instructions)
        VECTOR_PUSH(&table->instructions, *instruction);
    return true;
}

/* sections = ".cfi_sections" [name {"," name}]. After the first function, it can only add. */
bool gas_run_cfi_sections(gas_state *gas, int)
{
    gas_frames *frames = &gas->frames;
    if (!frames->all.count)
        frames->has_eh_frame = frames->has_debug_frame = frames->has_sframe = false;
    for (bool has_more = !gas_is_at_end(gas); has_more; has_more = gas_consume(gas, ',')) {
        if (gas_consume_keyword(gas, ".eh_frame"))
            frames->has_eh_frame = true;
        else if (gas_consume_keyword(gas, ".debug_frame"))
            frames->has_debug_frame = true;
        else if (gas_consume_keyword(gas, ".sframe"))
            frames->has_sframe = true;
        else
            return gas_expected(gas, "'.eh_frame', '.debug_frame' or '.sframe'");
    }
    return true;
}

void gas_close_frames(gas_state *gas)
{
    VECTOR_EACH (frame, &gas->frames.all) {
        if ((*frame)->is_open)
            gas_error_at(gas, (*frame)->function.source, "this function has no '.cfi_endproc'");
    }
}

static void warn_of_omitted_function(void *context, const cfi_function *function,
                                     const char *reason)
{
    gas_warn_at(context, function->source, "this function gets no SFrame entry: %s", reason);
}

static void write_sframe(gas_state *gas)
{
    if (gas->target.machine != EM_X86_64 || gas->target.word_size != 8) {
        gas_error_at(gas, gas->frames.table.functions.items[0].source,
                     "SFrame is defined only for x86-64 with 64-bit pointers");
        return;
    }
    sframe_write_section(&gas->object, &gas->frames.table,
                         gas_obtain_output_section(gas, ".sframe"), warn_of_omitted_function, gas);
}

void gas_write_frames(gas_state *gas)
{
    gas_frames *frames = &gas->frames;
    if (!frames->table.functions.count)
        return;
    if (frames->has_eh_frame) {
        object_section *section = gas_obtain_output_section(gas, ".eh_frame");
        section->flags |= SHF_ALLOC;
        cfi_write_frames(&gas->object, &frames->table, section, true);
    }
    if (frames->has_sframe || gas->options->generates_sframe)
        write_sframe(gas);
    if (frames->has_debug_frame)
        cfi_write_frames(&gas->object, &frames->table,
                         gas_obtain_output_section(gas, ".debug_frame"), false);
}

void gas_free_frames(gas_frames *frames)
{
    VECTOR_EACH (frame, &frames->all) {
        VECTOR_FREE(&(*frame)->instructions);
        VECTOR_FREE(&(*frame)->saved_cfa_offsets);
    }
    VECTOR_FREE(&frames->all);
    cfi_free(&frames->table);
}
