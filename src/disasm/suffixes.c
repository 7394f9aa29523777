/* Mnemonic suffixes, which give a size that the operands do not determine. */
#include "disasm/printer.h"

/* Whether the registers leave open how long a vector in memory is. */
bool has_ambiguous_vector_length(const disasm_printer *printer)
{
    if (disasm_syntaxes[printer->code.mnemonic].suffix != SUFFIX_VECTOR)
        return false;
    return !is_register_in(&printer->operands[0], ZYDIS_REGISTER_YMM0, ZYDIS_REGISTER_ZMM31);
}

char *print_size_letter(char *out, const disasm_printer *printer, unsigned bits)
{
    const char *letters = printer->style->is_intel ? "bwdq" : "bwlq";
    *out++ = letters[__builtin_ctz(bits) - 3];
    return out;
}

static char *print_stack_suffix(char *out, disasm_printer *printer)
{
    const ZydisDecodedInstruction *code = &printer->code;
    const disasm_style *style = printer->style;
    bool is_short = code->meta.branch_type == ZYDIS_BRANCH_TYPE_SHORT;
    bool is_resized =
        code->operand_width != style->bits && printer->present & KIND_DATA && !is_short;
    if (is_resized)
        printer->used |= KIND_DATA;
    bool is_told = shows_general_register(printer) || (style->is_intel && printer->memory);
    if (is_resized && !is_told)
        return print_size_letter(out, printer, code->operand_width);
    return out;
}

char *print_far_suffix(char *out, disasm_printer *printer)
{
    bool is_return =
        printer->operand_count == 0 || printer->operands[0].type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
    unsigned width = get_nominal_width(printer);
    if (width == 64 && !is_return && !printer->style->has_intel_branches)
        width = printer->present & KIND_DATA ? 16 : 32;
    printer->used |= width == 64 ? REX_W : KIND_DATA;
    if (printer->memory)
        printer->operands[0].size = (uint16_t)(width + 16);
    if (printer->style->is_intel && !is_return)
        return out;
    if (width == 64 || printer->present & KIND_DATA)
        return print_size_letter(out, printer, width);
    return out;
}

/* The rules that apply to both syntaxes. */
char *print_shared_suffix(char *out, disasm_printer *printer, suffix_rule rule)
{
    const disasm_style *style = printer->style;
    bool is_wide = printer->code.operand_width == 64;
    switch (rule) {
    case SUFFIX_STACK:
        return print_stack_suffix(out, printer);
    case SUFFIX_FAR:
        return print_far_suffix(out, printer);
    case SUFFIX_RETURN:
        printer->used |= REX_W;
        return style->bits == 64
                   ? print_size_letter(out, printer, printer->present & REX_W ? 64 : 32)
                   : out;
    case SUFFIX_TABLE:
        if (style->bits == 64)
            return out;
        use_width(printer);
        return print_size_letter(out, printer, get_nominal_width(printer));
    case SUFFIX_WIDE:
        printer->used |= REX_W;
        return is_wide ? PRINT(out, "q") : out;
    case SUFFIX_X87_STATE:
        printer->used |= KIND_DATA;
        if (!(printer->present & KIND_DATA))
            return out;
        if (style->bits == 16)
            return print_size_letter(out, printer, 32);
        return style->is_intel ? PRINT(out, "w") : PRINT(out, "s");
    default:
        return out;
    }
}

static char *print_x87_suffix(char *out, unsigned bits, bool is_integer)
{
    if (is_integer)
        return print_text(out, bits == 16 ? "s" : bits == 32 ? "l" : "ll");
    return print_text(out, bits == 32 ? "s" : bits == 64 ? "l" : "t");
}

char *print_att_suffix(char *out, disasm_printer *printer, suffix_rule rule)
{
    const ZydisDecodedInstruction *code = &printer->code;
    const ZydisDecodedOperand *memory = printer->memory;
    const ZydisDecodedOperand *operands = printer->operands;

    switch (rule) {
    case SUFFIX_INTEGER:
    case SUFFIX_SHIFT:
        for (size_t index = 0; rule == SUFFIX_INTEGER && index < printer->operand_count; index++) {
            if (operands[index].type == ZYDIS_OPERAND_TYPE_REGISTER)
                memory = NULL;
        }
        return memory ? print_size_letter(out, printer, memory->size) : out;
    case SUFFIX_LOOP:
        printer->used |= KIND_ADDRESS;
        return printer->present & KIND_ADDRESS
                   ? print_size_letter(out, printer, code->address_width)
                   : out;
    case SUFFIX_EXTEND:
        out = print_size_letter(out, printer, operands[1].size);
        return print_size_letter(out, printer, operands[0].size);
    case SUFFIX_SOURCE:
    case SUFFIX_CONVERT:
        if (!memory || (rule == SUFFIX_CONVERT && printer->style->bits != 64))
            return out;
        return print_size_letter(out, printer, operands[printer->operand_count - 1].size);
    case SUFFIX_FLOAT:
    case SUFFIX_X87_INTEGER:
        return memory ? print_x87_suffix(out, memory->size, rule == SUFFIX_X87_INTEGER) : out;
    case SUFFIX_VECTOR:
        if (memory && !code->avx.broadcast.mode && has_ambiguous_vector_length(printer))
            *out++ = "xyz"[code->avx.vector_length / 256];
        return out;
    default:
        return print_shared_suffix(out, printer, rule);
    }
}
