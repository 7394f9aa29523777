/* Which prefixes a mnemonic accounts for: those of its opcode, and those whose size it shows. */
#include "disasm/printer.h"

static bool shows_packed_register(const disasm_printer *printer)
{
    for (size_t index = 0; index < printer->operand_count; index++) {
        if (is_register_in(&printer->operands[index], ZYDIS_REGISTER_MM0, ZYDIS_REGISTER_ZMM31))
            return true;
    }
    return false;
}

/* Notes the prefixes that chose the operand size. */
void use_width(disasm_printer *printer)
{
    printer->used |= printer->present & REX_W ? REX_W : KIND_DATA;
}

/* Whether the prefixes determine the size of an operand. */
static bool follows_width(const disasm_printer *printer, const ZydisDecodedOperand *operand,
                          width_rule rule)
{
    const ZydisDecodedInstruction *code = &printer->code;
    bool moves_segment = code->mnemonic == ZYDIS_MNEMONIC_MOV && is_segment_move(code->opcode);
    if (operand->size != get_nominal_width(printer) || code->operand_width == 8)
        return false;
    if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY)
        return is_general_register(operand) && !(operand->reg.value == ZYDIS_REGISTER_DX &&
                                                 operand->encoding == ZYDIS_OPERAND_ENCODING_NONE);
    if (code->mnemonic == ZYDIS_MNEMONIC_MOVQ) /* only where it is MOVD with REX.W: 6E and 7E */
        return (code->opcode | 0x10) == 0x7e && !(printer->present & KIND_REPZ);
    return rule != WIDTH_OF_REGISTER && !moves_segment && !shows_packed_register(printer);
}

static bool shows_width(const disasm_printer *printer, const disasm_syntax *syntax)
{
    const ZydisDecodedInstruction *code = &printer->code;
    bool is_wide = printer->present & REX_W;
    bool is_control = code->opcode_map == ZYDIS_OPCODE_MAP_0F && is_control_move(code->opcode);
    bool is_port = code->meta.category == ZYDIS_CATEGORY_IO;
    if (syntax->suffix == SUFFIX_STACK || syntax->width == WIDTH_FIXED || is_x87(code) ||
        is_control || (is_wide && is_port) || code->encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY)
        return false;
    if (syntax->width == WIDTH_IN_NAME ||
        (!is_wide && code->raw.imm[0].is_relative && code->raw.imm[0].size > 8) ||
        (is_wide && syntax->width == WIDTH_64_IN_NAME) ||
        (is_wide && syntax->suffix == SUFFIX_CONVERT))
        return true;
    for (size_t index = 0; index < printer->operand_count; index++) {
        if (follows_width(printer, &printer->operands[index], syntax->width))
            return true;
    }
    return false;
}

/* Notes the prefixes that are part of the opcode, or that an operand's size shows. */
void note_prefixes(disasm_printer *printer, const disasm_syntax *syntax)
{
    const ZydisDecodedInstruction *code = &printer->code;
    bool names_repeat = is_string_operation(code) || code->meta.category == ZYDIS_CATEGORY_PADLOCK;
    for (size_t index = 0; index < code->raw.prefix_count && !names_repeat; index++) {
        if (code->raw.prefixes[index].type == ZYDIS_PREFIX_TYPE_MANDATORY)
            printer->used |= get_prefix_kind(code->raw.prefixes[index].value, printer->style->bits);
    }
    if (is_one_byte_opcode(code) && code->opcode == OPCODE_JECXZ)
        printer->used |= KIND_ADDRESS;
    if (shows_width(printer, syntax))
        use_width(printer);
}
