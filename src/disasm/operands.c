/* The list of operands, with registers, numbers, and AVX-512's masks and rounding. */
#include "disasm/printer.h"

char *print_register(char *out, const disasm_printer *printer, ZydisRegister name)
{
    if (!printer->style->is_intel) {
        *out++ = '%';
        if (name >= ZYDIS_REGISTER_DR0 && name <= ZYDIS_REGISTER_DR15)
            return print_text(PRINT(out, "db"), ZydisRegisterGetString(name) + 2);
    }
    return print_text(out, name ? ZydisRegisterGetString(name) : "?");
}

static void note_register_prefixes(disasm_printer *printer, const ZydisDecodedOperand *operand)
{
    if (is_register_in(operand, ZYDIS_REGISTER_SPL, ZYDIS_REGISTER_DIL))
        printer->used |= REX_PRESENT;
    if (is_register_in(operand, ZYDIS_REGISTER_MM0, ZYDIS_REGISTER_MM7) ||
        is_register_in(operand, ZYDIS_REGISTER_ES, ZYDIS_REGISTER_GS))
        return;
    if (operand->encoding == ZYDIS_OPERAND_ENCODING_MODRM_REG)
        printer->used |= REX_R;
    else if (operand->encoding != ZYDIS_OPERAND_ENCODING_NONE)
        printer->used |= REX_B;
}

static char *print_register_operand(char *out, disasm_printer *printer,
                                    const ZydisDecodedOperand *operand)
{
    bool is_intel = printer->style->is_intel;
    ZydisInstructionCategory category = printer->code.meta.category;
    if (is_register_in(operand, ZYDIS_REGISTER_ST0, ZYDIS_REGISTER_ST7)) {
        out = is_intel ? PRINT(out, "st") : PRINT(out, "%st");
        if (operand->encoding != ZYDIS_OPERAND_ENCODING_MODRM_RM)
            return out;
        *out++ = '(';
        *out++ = (char)('0' + operand->reg.value - ZYDIS_REGISTER_ST0);
        return PRINT(out, ")");
    }
    if (!is_intel && operand->reg.value == ZYDIS_REGISTER_DX &&
        (category == ZYDIS_CATEGORY_IO || category == ZYDIS_CATEGORY_IOSTRINGOP))
        return PRINT(out, "(%dx)");
    note_register_prefixes(printer, operand);
    return print_register(out, printer, operand->reg.value);
}

static char *print_number(char *out, const disasm_printer *printer, uint64_t value)
{
    return print_hex(printer->style->is_intel ? out : PRINT(out, "$"), value);
}

static void set_branch_target(disasm_printer *printer, uint64_t distance)
{
    const ZydisDecodedInstruction *code = &printer->code;
    uint64_t next = printer->address + code->length;
    uint64_t target = next + distance;
    if (code->raw.imm[0].size == 16) {
        /* 16-bit code wraps around within its segment. */
        uint64_t segment = printer->present & KIND_DATA ? 0 : next & ~UINT64_C(0xffff);
        target = segment | get_low_bits(target, 16);
    }
    printer->result->target_kind = DISASM_BRANCH;
    printer->result->target = printer->style->bits == 64 ? target : get_low_bits(target, 32);
}

static char *print_immediate(char *out, disasm_printer *printer, const ZydisDecodedOperand *operand)
{
    uint64_t value = operand->imm.value.u;
    if (operand->imm.is_relative) {
        set_branch_target(printer, value);
        return out;
    }
    if (operand->visibility == ZYDIS_OPERAND_VISIBILITY_IMPLICIT) /* a shift by one */
        return printer->style->is_intel ? PRINT(out, "1") : PRINT(out, "$1");
    unsigned bits = operand->imm.is_signed ? printer->code.operand_width : 64;
    return print_number(out, printer, get_low_bits(value, bits));
}

static char *print_operand(char *out, disasm_printer *printer, const ZydisDecodedOperand *operand)
{
    switch (operand->type) {
    case ZYDIS_OPERAND_TYPE_REGISTER:
        return print_register_operand(out, printer, operand);
    case ZYDIS_OPERAND_TYPE_MEMORY:
        return print_memory(out, printer, operand);
    case ZYDIS_OPERAND_TYPE_POINTER:
        out = print_number(out, printer, operand->ptr.segment);
        *out++ = printer->style->is_intel ? ':' : ',';
        return print_number(out, printer, operand->ptr.offset);
    default:
        return print_immediate(out, printer, operand);
    }
}

/* ---- AVX-512 ---- */

static char *print_mask(char *out, const disasm_printer *printer, unsigned number, bool is_zeroing)
{
    if (number)
        out = PRINT(print_register(PRINT(out, "{"), printer, ZYDIS_REGISTER_K0 + number), "}");
    return is_zeroing ? PRINT(out, "{z}") : out;
}

static char *print_rounding(char *out, const ZydisDecodedInstruction *code)
{
    static const char names[][9] = {"{sae}", "{rn-sae}", "{rd-sae}", "{ru-sae}", "{rz-sae}"};
    return print_text(out, names[code->avx.rounding.mode]);
}

/* The operand that the rounding is written next to, or the count if there is none. */
static size_t find_rounded_operand(const disasm_printer *printer)
{
    size_t index = printer->operand_count;
    if (!printer->code.avx.has_sae && !printer->code.avx.rounding.mode)
        return index;
    index--;
    if (printer->operands[index].type == ZYDIS_OPERAND_TYPE_IMMEDIATE ||
        (!printer->style->is_intel && is_general_register(&printer->operands[index])))
        index--;
    return index;
}

/* ---- The list ---- */

static bool is_indirect_branch(const ZydisDecodedInstruction *code)
{
    return code->opcode == OPCODE_INDIRECT && code->meta.branch_type != ZYDIS_BRANCH_TYPE_NONE;
}

char *print_operands(char *out, disasm_printer *printer)
{
    bool is_intel = printer->style->is_intel;
    bool is_evex = printer->code.encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX;
    size_t count = printer->operand_count;
    size_t rounded = is_evex ? find_rounded_operand(printer) : count;
    if (!is_intel && is_indirect_branch(&printer->code))
        *out++ = '*';
    const char *start = out;
    for (size_t step = 0; step < count; step++) {
        size_t index = is_intel ? step : count - 1 - step;
        if (out != start)
            *out++ = ',';
        if (index == rounded && !is_intel)
            out = PRINT(print_rounding(out, &printer->code), ",");
        out = print_operand(out, printer, &printer->operands[index]);
        if (index == 0 && is_evex)
            out = print_mask(out, printer, printer->code.raw.evex.aaa, printer->code.raw.evex.z);
        if (index == rounded && is_intel)
            out = print_rounding(out, &printer->code);
    }
    return out;
}
