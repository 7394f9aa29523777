/* Memory operands. They show how the address is encoded, not only what it is: a displacement of
 * zero stays, and a SIB byte that was not needed names the index RIZ, which is always zero. */
#include "disasm/printer.h"

typedef struct {
    ZydisRegister base;
    ZydisRegister index;
    bool has_zero_index;
    bool has_displacement;
    unsigned scale; /* 0 if it is not shown */
    int64_t displacement;
} address_parts;

static bool is_relative(const address_parts *parts)
{
    return parts->base == ZYDIS_REGISTER_RIP || parts->base == ZYDIS_REGISTER_EIP;
}

static bool has_registers(const address_parts *parts)
{
    return parts->base || parts->index || parts->has_zero_index;
}

static void add_scaled_index(disasm_printer *printer, address_parts *parts)
{
    const ZydisDecodedInstruction *code = &printer->code;
    printer->used |= REX_X;
    parts->scale = 1U << code->raw.sib.scale;
    if (parts->index)
        return;
    bool is_only_way = parts->base ? code->raw.sib.base == 4
                                   : code->address_width == 64 || printer->style->bits == 16;
    parts->has_zero_index = parts->scale > 1 || !is_only_way;
    if (!parts->base && printer->style->bits == 64 && code->address_width == 32)
        parts->displacement = (uint32_t)parts->displacement;
}

static address_parts split_address(disasm_printer *printer, const ZydisDecodedOperand *operand)
{
    address_parts parts = {
        .base = operand->mem.base,
        .index = operand->mem.index,
        .has_displacement = operand->mem.disp.has_displacement,
        .displacement = operand->mem.disp.value,
    };
    if (printer->code.mnemonic == ZYDIS_MNEMONIC_XLAT)
        parts.index = ZYDIS_REGISTER_NONE;
    if (operand->encoding == ZYDIS_OPERAND_ENCODING_MODRM_RM)
        printer->used |= REX_B;
    if (printer->code.attributes & ZYDIS_ATTRIB_HAS_SIB)
        add_scaled_index(printer, &parts);
    bool is_plain_offset = !(printer->code.attributes & ZYDIS_ATTRIB_HAS_MODRM) && !parts.base;
    bool is_bare_in_16_bits = printer->style->bits == 16 && printer->code.address_width == 32 &&
                              !parts.base && !parts.index;
    if (!is_plain_offset && !is_bare_in_16_bits)
        printer->used |= KIND_ADDRESS;
    return parts;
}

static char *print_segment(char *out, disasm_printer *printer, const ZydisDecodedOperand *operand,
                           const address_parts *parts)
{
    uint8_t prefix = is_untracked_branch(printer) ? 0 : printer->segment;
    bool is_implied = operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN;
    bool has_segments = printer->style->bits != 64;
    ZydisRegister base = parts->base;
    if (is_implied &&
        (base == ZYDIS_REGISTER_RDI || base == ZYDIS_REGISTER_EDI || base == ZYDIS_REGISTER_DI))
        prefix = has_segments ? PREFIX_ES : 0;
    else if (prefix)
        printer->used |= KIND_SEGMENT;
    if (!prefix && (is_implied ? has_segments : printer->style->is_intel && !has_registers(parts)))
        prefix = PREFIX_DS;
    if (!prefix)
        return out;
    if (!printer->style->is_intel)
        *out++ = '%';
    return PRINT(print_prefix_name(out, prefix, printer->style->bits), ":");
}

static char *print_signed(char *out, int64_t value)
{
    return value < 0 ? print_hex(PRINT(out, "-"), -(uint64_t)value)
                     : print_hex(out, (uint64_t)value);
}

static char *print_index(char *out, const disasm_printer *printer, const address_parts *parts)
{
    if (parts->index)
        return print_register(out, printer, parts->index);
    if (!printer->style->is_intel)
        *out++ = '%';
    return printer->code.address_width == 64 ? PRINT(out, "riz") : PRINT(out, "eiz");
}

static char *print_att_address(char *out, const disasm_printer *printer, const address_parts *parts)
{
    if (parts->has_displacement)
        out = print_signed(out, parts->displacement);
    *out++ = '(';
    if (parts->base)
        out = print_register(out, printer, parts->base);
    if (parts->index || parts->has_zero_index) {
        out = print_index(PRINT(out, ","), printer, parts);
        if (parts->scale) {
            *out++ = ',';
            *out++ = (char)('0' + parts->scale);
        }
    }
    return PRINT(out, ")");
}

static char *print_intel_address(char *out, const disasm_printer *printer,
                                 const address_parts *parts)
{
    *out++ = '[';
    if (parts->base)
        out = print_register(out, printer, parts->base);
    if (parts->index || parts->has_zero_index) {
        out = print_index(parts->base ? PRINT(out, "+") : out, printer, parts);
        if (parts->scale) {
            *out++ = '*';
            *out++ = (char)('0' + parts->scale);
        }
    }
    if (parts->has_displacement && (parts->displacement >= 0 || is_relative(parts)))
        out = print_hex(PRINT(out, "+"), (uint64_t)parts->displacement);
    else if (parts->has_displacement)
        out = print_signed(out, parts->displacement);
    return PRINT(out, "]");
}

static char *print_absolute_address(char *out, const disasm_printer *printer, int64_t address)
{
    const ZydisDecodedInstruction *code = &printer->code;
    if (code->address_width == 16 && !printer->style->is_intel &&
        code->attributes & ZYDIS_ATTRIB_HAS_MODRM)
        return print_signed(out, address);
    return print_hex(out, get_low_bits((uint64_t)address, code->address_width));
}

/* ---- Sizes ---- */

static const char *get_size_name(unsigned bits)
{
    switch (bits) {
    case 8:
        return "BYTE";
    case 16:
        return "WORD";
    case 32:
        return "DWORD";
    case 48:
        return "FWORD";
    case 64:
        return "QWORD";
    case 80:
        return "TBYTE";
    case 128:
        return "XMMWORD";
    case 256:
        return "YMMWORD";
    case 512:
        return "ZMMWORD";
    default:
        return NULL;
    }
}

static unsigned get_broadcast_count(const ZydisDecodedInstruction *code)
{
    ZydisBroadcastMode mode = code->avx.broadcast.mode;
    if (mode == ZYDIS_BROADCAST_MODE_INVALID || code->avx.broadcast.is_static)
        return 0;
    return 2U << (mode - ZYDIS_BROADCAST_MODE_1_TO_2);
}

static char *print_size(char *out, const disasm_printer *printer,
                        const ZydisDecodedOperand *operand)
{
    const ZydisDecodedInstruction *code = &printer->code;
    const char *name = get_size_name(operand->size);
    bool is_plain_offset =
        !(code->attributes & ZYDIS_ATTRIB_HAS_MODRM) && code->mnemonic == ZYDIS_MNEMONIC_MOV;
    if (!name || is_plain_offset || has_unsized_memory(code))
        return out;
    if (operand->size == 128 &&
        (code->mnemonic == ZYDIS_MNEMONIC_CMPXCHG16B || code->mnemonic == ZYDIS_MNEMONIC_INVEPT ||
         code->mnemonic == ZYDIS_MNEMONIC_INVVPID))
        name = "OWORD";
    out = print_text(out, name);
    return get_broadcast_count(code) ? PRINT(out, " BCST ") : PRINT(out, " PTR ");
}

static char *print_broadcast(char *out, const disasm_printer *printer)
{
    unsigned count = get_broadcast_count(&printer->code);
    if (!count || (printer->style->is_intel && !has_ambiguous_vector_length(printer)))
        return out;
    out = PRINT(out, "{1to");
    if (count > 9)
        *out++ = (char)('0' + count / 10);
    *out++ = (char)('0' + count % 10);
    return PRINT(out, "}");
}

char *print_memory(char *out, disasm_printer *printer, const ZydisDecodedOperand *operand)
{
    address_parts parts = split_address(printer, operand);
    if (is_relative(&parts)) {
        uint64_t target = printer->address + printer->code.length + (uint64_t)parts.displacement;
        printer->result->target_kind = DISASM_DATA;
        printer->result->target_prefix = "        # ";
        printer->result->target = target;
    }
    if (printer->style->is_intel)
        out = print_size(out, printer, operand);
    out = print_segment(out, printer, operand, &parts);
    if (!has_registers(&parts))
        out = print_absolute_address(out, printer, parts.displacement);
    else if (printer->style->is_intel)
        out = print_intel_address(out, printer, &parts);
    else
        out = print_att_address(out, printer, &parts);
    return print_broadcast(out, printer);
}
