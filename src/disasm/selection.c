/* Zydis lists what an instruction reads and writes. objdump shows some operands that Zydis hides,
 * hides some that it shows, and gives a few another width. */
#include "disasm/printer.h"

bool shows_hidden_operands(const ZydisDecodedInstruction *code)
{
    return is_string_operation(code) || code->mnemonic == ZYDIS_MNEMONIC_XLAT;
}

static ZydisDecodedOperand make_register_operand(ZydisRegister name)
{
    return (ZydisDecodedOperand){.type = ZYDIS_OPERAND_TYPE_REGISTER, .reg.value = name};
}

static void append_register(disasm_printer *printer, ZydisRegister name)
{
    printer->operands[printer->operand_count++] = make_register_operand(name);
}

static void remove_operand(disasm_printer *printer, size_t index)
{
    printer->operand_count--;
    memmove(&printer->operands[index], &printer->operands[index + 1],
            (printer->operand_count - index) * sizeof printer->operands[0]);
}

static ZydisRegister get_general_register(unsigned number, unsigned bits)
{
    ZydisRegister first = bits == 64   ? ZYDIS_REGISTER_RAX
                          : bits == 32 ? ZYDIS_REGISTER_EAX
                                       : ZYDIS_REGISTER_AX;
    return first + number;
}

static void resize_register(ZydisDecodedOperand *operand, unsigned bits)
{
    if (!is_general_register(operand))
        return;
    operand->reg.value =
        get_general_register((unsigned)ZydisRegisterGetId(operand->reg.value), bits);
    operand->size = (uint16_t)bits;
}

/* The operand width that the prefixes select, even if the instruction ignores it. */
unsigned get_nominal_width(const disasm_printer *printer)
{
    if (printer->present & REX_W)
        return 64;
    return (printer->style->bits == 16) == !(printer->present & KIND_DATA) ? 16 : 32;
}

/* The top of the stack is named only beside another register, and not by FCOM and its kin. */
static void select_x87_operands(disasm_printer *printer)
{
    const ZydisDecodedInstruction *code = &printer->code;
    if (code->raw.modrm.mod != 3) {
        if (printer->operands[0].type != ZYDIS_OPERAND_TYPE_MEMORY)
            printer->operands[0] = printer->operands[1];
        printer->operand_count = 1;
        return;
    }
    bool is_single =
        code->opcode == 0xd9 || code->opcode == 0xdd || code->mnemonic == ZYDIS_MNEMONIC_FCOM ||
        code->mnemonic == ZYDIS_MNEMONIC_FCOMP || code->mnemonic == ZYDIS_MNEMONIC_FFREEP;
    if (is_single && printer->operand_count == 2)
        remove_operand(printer, printer->operands[0].encoding == ZYDIS_OPERAND_ENCODING_MODRM_RM);
}

/* 90 is an exchange of the accumulator with itself, which shows once it has a size. */
static void select_nop_operands(disasm_printer *printer)
{
    if (!is_one_byte_opcode(&printer->code)) {
        if (printer->operand_count == 2)
            remove_operand(printer,
                           printer->operands[0].encoding == ZYDIS_OPERAND_ENCODING_MODRM_RM);
        printer->operands[0].size = (uint16_t)get_nominal_width(printer);
        resize_register(&printer->operands[0], get_nominal_width(printer));
    } else if (printer->present & KIND_DATA) {
        printer->code.mnemonic = ZYDIS_MNEMONIC_XCHG;
        printer->used |= KIND_DATA | REX_W;
        append_register(printer, get_general_register(0, get_nominal_width(printer)));
        append_register(printer, get_general_register(0, get_nominal_width(printer)));
    }
}

static void select_monitor_operands(disasm_printer *printer)
{
    printer->operand_count = 0;
    if (printer->style->is_intel)
        return;
    append_register(printer, ZYDIS_REGISTER_EDX);
    append_register(printer, ZYDIS_REGISTER_ECX);
    append_register(printer, get_general_register(0, printer->code.address_width));
    printer->used |= KIND_ADDRESS;
}

static void select_wait_operands(disasm_printer *printer)
{
    printer->operand_count = 0;
    if (printer->style->is_intel)
        return;
    if (printer->code.mnemonic == ZYDIS_MNEMONIC_MWAITX)
        append_register(printer, ZYDIS_REGISTER_EBX);
    append_register(printer, ZYDIS_REGISTER_ECX);
    append_register(printer, ZYDIS_REGISTER_EAX);
}

static void select_segment_move_operands(disasm_printer *printer)
{
    bool is_load = printer->code.opcode == OPCODE_LOAD_SEGMENT;
    unsigned number = printer->bytes[printer->prefix_count + 1] >> 3 & 7;
    resize_register(&printer->operands[is_load], get_nominal_width(printer));
    printer->operands[!is_load] =
        make_register_operand(number < 6 ? ZYDIS_REGISTER_ES + number : ZYDIS_REGISTER_NONE);
}

/* A control or debug register that does not exist was decoded as number 0. */
static void restore_control_register(disasm_printer *printer)
{
    bool is_load = printer->code.opcode & 2;
    printer->operands[!is_load].reg.value += printer->bytes[printer->prefix_count + 2] >> 3 & 7;
}

/* On AMD's processors, the operand-size prefix also shortens returns and indirect branches. */
static void narrow_branch(disasm_printer *printer)
{
    ZydisDecodedInstruction *code = &printer->code;
    if (printer->style->bits != 64 || get_nominal_width(printer) != 16 ||
        printer->style->has_intel_branches || code->meta.branch_type != ZYDIS_BRANCH_TYPE_NEAR)
        return;
    code->operand_width = 16;
    if (code->opcode == OPCODE_INDIRECT) {
        resize_register(&printer->operands[0], 16);
        printer->operands[0].size = 16;
    }
}

static void swap_operands(disasm_printer *printer)
{
    ZydisDecodedOperand first = printer->operands[0];
    printer->operands[0] = printer->operands[1];
    printer->operands[1] = first;
}

/* Instructions that are all opcode, such as VMRUN, have their registers implied. */
static void drop_implied_operands(disasm_printer *printer)
{
    const ZydisDecodedInstruction *code = &printer->code;
    if (code->opcode_map == ZYDIS_OPCODE_MAP_0F && code->opcode == OPCODE_0F_SYSTEM &&
        code->raw.modrm.mod == 3 && printer->operands[0].encoding == ZYDIS_OPERAND_ENCODING_NONE)
        printer->operand_count = 0;
}

/* Applies the operand widths in which objdump differs from Zydis. */
static void resize_operands(disasm_printer *printer)
{
    const ZydisDecodedInstruction *code = &printer->code;
    ZydisDecodedOperand *operands = printer->operands;
    switch (code->mnemonic) {
    case ZYDIS_MNEMONIC_CLFLUSH:
    case ZYDIS_MNEMONIC_CLFLUSHOPT:
    case ZYDIS_MNEMONIC_CLWB:
        operands[0].size = 8;
        break;
    case ZYDIS_MNEMONIC_LFS:
    case ZYDIS_MNEMONIC_LGS:
    case ZYDIS_MNEMONIC_LSS:
        operands[1].size = operands[1].size < 48 ? operands[1].size : 48;
        break;
    case ZYDIS_MNEMONIC_SENDUIPI:
        resize_register(&operands[0], 64);
        break;
    case ZYDIS_MNEMONIC_MOVMSKPS:
    case ZYDIS_MNEMONIC_MOVMSKPD:
    case ZYDIS_MNEMONIC_PMOVMSKB:
    case ZYDIS_MNEMONIC_VMOVMSKPS:
    case ZYDIS_MNEMONIC_VMOVMSKPD:
    case ZYDIS_MNEMONIC_VPMOVMSKB:
        if (printer->style->bits == 64 &&
            (code->encoding == ZYDIS_INSTRUCTION_ENCODING_VEX ? code->raw.vex.W : code->raw.rex.W))
            resize_register(&operands[0], 64);
        break;
    case ZYDIS_MNEMONIC_LLDT:
    case ZYDIS_MNEMONIC_LTR:
    case ZYDIS_MNEMONIC_VERR:
    case ZYDIS_MNEMONIC_VERW:
        resize_register(&operands[0], get_nominal_width(printer));
        break;
    case ZYDIS_MNEMONIC_ARPL:
    case ZYDIS_MNEMONIC_LAR:
    case ZYDIS_MNEMONIC_LSL:
        resize_register(&operands[0], get_nominal_width(printer));
        resize_register(&operands[1], get_nominal_width(printer));
        break;
    case ZYDIS_MNEMONIC_MOVSXD:
        resize_register(&operands[1], 32);
        operands[1].size = 32;
        break;
    case ZYDIS_MNEMONIC_UD0:
    case ZYDIS_MNEMONIC_UD1:
        resize_register(&operands[0], get_nominal_width(printer));
        resize_register(&operands[1], get_nominal_width(printer));
        operands[1].size = (uint16_t)get_nominal_width(printer);
        break;
    default:
        drop_implied_operands(printer);
    }
}

static void select_by_mnemonic(disasm_printer *printer)
{
    const ZydisDecodedInstruction *code = &printer->code;
    switch (code->mnemonic) {
    case ZYDIS_MNEMONIC_NOP:
        select_nop_operands(printer);
        break;
    case ZYDIS_MNEMONIC_MOV:
        if (is_one_byte_opcode(code) && is_segment_move(code->opcode))
            select_segment_move_operands(printer);
        else if (printer->name)
            restore_control_register(printer);
        break;
    case ZYDIS_MNEMONIC_CALL:
    case ZYDIS_MNEMONIC_JMP:
    case ZYDIS_MNEMONIC_RET:
        narrow_branch(printer);
        break;
    case ZYDIS_MNEMONIC_XLAT:
        printer->operand_count = 1;
        break;
    case ZYDIS_MNEMONIC_BLENDVPS:
    case ZYDIS_MNEMONIC_BLENDVPD:
    case ZYDIS_MNEMONIC_PBLENDVB:
    case ZYDIS_MNEMONIC_SHA256RNDS2:
        append_register(printer, ZYDIS_REGISTER_XMM0);
        break;
    case ZYDIS_MNEMONIC_MONITOR:
    case ZYDIS_MNEMONIC_MONITORX:
        select_monitor_operands(printer);
        break;
    case ZYDIS_MNEMONIC_MWAIT:
    case ZYDIS_MNEMONIC_MWAITX:
        select_wait_operands(printer);
        break;
    case ZYDIS_MNEMONIC_BEXTR:
        if (printer->name)
            swap_operands(printer);
        break;
    case ZYDIS_MNEMONIC_ENTER:
    case ZYDIS_MNEMONIC_BOUND:
        if (!printer->style->is_intel)
            swap_operands(printer);
        break;
    default:
        resize_operands(printer);
    }
}

void select_operands(disasm_printer *printer)
{
    const ZydisDecodedInstruction *code = &printer->code;
    if (is_string_operation(code))
        printer->operand_count = 2;
    else if (is_x87(code))
        select_x87_operands(printer);
    else if (printer->operand_count > 1 &&
             printer->operands[1].encoding == ZYDIS_OPERAND_ENCODING_MASK)
        remove_operand(printer, 1);
    else
        select_by_mnemonic(printer);

    printer->memory = NULL;
    for (size_t index = printer->operand_count; index-- > 0;) {
        if (printer->operands[index].type == ZYDIS_OPERAND_TYPE_MEMORY)
            printer->memory = &printer->operands[index];
    }
}
