/* Cuts bytes into instructions where objdump does, also where they are not valid code. */
#include "base/bits.h"
#include "disasm/cache.h"
#include "disasm/llvm/x86.h"
#include "disasm/printer.h"

enum {
    MNEMONIC_COLUMNS = 6
};

static ZydisDecoder make_decoder(const disasm_style *style)
{
    ZydisDecoder decoder;
    if (style->bits == 64)
        ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    else if (style->bits == 32)
        ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LEGACY_32, ZYDIS_STACK_WIDTH_32);
    else
        ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LEGACY_16, ZYDIS_STACK_WIDTH_16);
    ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_AMD_BRANCHES, !style->has_intel_branches);
    return decoder;
}

/* Knights Corner's instructions, SALC, and the coprocessor's undocumented aliases. */
static bool is_unknown_to_objdump(const ZydisDecodedInstruction *code)
{
    if (is_x87(code) && code->raw.modrm.mod == 3) {
        /* For each opcode from D8 on, a bit for each value of the register field. */
        static const uint8_t aliases[8] = {
            [1] = 0x08, [4] = 0x0c, [5] = 0x02, [6] = 0x04, [7] = 0x0e};
        return aliases[code->opcode & 7] >> code->raw.modrm.reg & 1;
    }
    return code->mnemonic == ZYDIS_MNEMONIC_SALC || code->meta.isa_ext == ZYDIS_ISA_EXT_KNC ||
           code->meta.isa_ext == ZYDIS_ISA_EXT_KNCE || code->meta.isa_ext == ZYDIS_ISA_EXT_KNCV;
}

static ZyanStatus decode_instruction(disasm_printer *printer, const uint8_t *bytes, size_t size)
{
    ZydisDecoder decoder = make_decoder(printer->style);
    ZydisDecoderContext context;
    ZydisDecodedInstruction *code = &printer->code;
    ZyanStatus status = ZydisDecoderDecodeInstruction(&decoder, &context, bytes, size, code);
    if (!ZYAN_SUCCESS(status))
        return status;
    if (is_unknown_to_objdump(code))
        return ZYDIS_STATUS_DECODING_ERROR;
    uint8_t count = shows_hidden_operands(code) ? code->operand_count : code->operand_count_visible;
    printer->operand_count = count;
    return count ? ZydisDecoderDecodeOperands(&decoder, &context, code, printer->operands, count)
                 : status;
}

/* objdump shows an instruction even under prefixes that would make it fault. */
static ZyanStatus decode_without(disasm_printer *printer, size_t size, unsigned kinds)
{
    uint8_t kept[2 * DISASM_MAX_BYTES] = {0};
    size_t count = 0;
    size_t position = 0;
    for (; position < size && count < sizeof kept; position++) {
        uint8_t byte = printer->bytes[position];
        if (position >= printer->prefix_count ||
            !(get_prefix_kind(byte, printer->style->bits) & kinds))
            kept[count++] = byte;
    }
    size_t dropped = position - count;
    ZyanStatus status = decode_instruction(printer, kept, count);
    if (!ZYAN_SUCCESS(status) && status != ZYDIS_STATUS_NO_MORE_DATA) {
        printer->name = replace_unknown_opcode(kept + printer->prefix_count - dropped);
        if (printer->name)
            status = decode_instruction(printer, kept, count);
    }
    printer->code.length += (uint8_t)dropped;
    return status;
}

/* The size of the VEX, XOP or EVEX prefix that follows the legacy prefixes, or 0. */
static size_t get_vector_prefix_size(const disasm_printer *printer, size_t size)
{
    const uint8_t *opcode = printer->bytes + printer->prefix_count;
    if (size - printer->prefix_count < 2)
        return 0;
    if (opcode[0] == OPCODE_XOP)
        return (opcode[1] & 0x1f) >= 8 && (opcode[1] & 0x1f) <= 10 ? 3 : 0;
    if (printer->style->bits != 64 && opcode[1] < MODRM_REGISTER)
        return 0;
    return opcode[0] == OPCODE_VEX_SHORT  ? 2
           : opcode[0] == OPCODE_VEX_LONG ? 3
           : opcode[0] == OPCODE_EVEX     ? 4
                                          : 0;
}

static ZyanStatus decode_leniently(disasm_printer *printer, size_t size)
{
    unsigned ignored = KIND_LOCK | KIND_WAIT;
    if (printer->present && get_vector_prefix_size(printer, size))
        ignored |= KIND_DATA | KIND_REPZ | KIND_REPNZ | REX_BITS;
    if (!(printer->present & ignored) &&
        ZYAN_SUCCESS(decode_instruction(printer, printer->bytes, size)))
        return ZYAN_STATUS_SUCCESS;
    return decode_without(printer, size, ignored);
}

bool has_vex_equivalent(const disasm_printer *printer)
{
    const struct ZydisDecodedInstructionRawEvex *evex = &printer->code.raw.evex;
    const uint8_t *rest = printer->bytes + printer->prefix_count + 4;
    ZydisDecoder decoder = make_decoder(printer->style);
    if (is_register_in(&printer->operands[0], ZYDIS_REGISTER_K0, ZYDIS_REGISTER_K7))
        return false;
    /* Often the W bit selects the element size in EVEX only. */
    for (int flip = 0; flip < 2; flip++) {
        uint8_t bytes[DISASM_MAX_BYTES] = {
            OPCODE_VEX_LONG, (uint8_t)(0xe0 | evex->mmm),
            (uint8_t)((evex->W ^ flip) << 7 | 0x78 | evex->L << 2 | evex->pp), rest[0], rest[1]};
        if (printer->code.raw.imm[0].size && (rest[0] & 0xfc) == 0x70)
            bytes[4] |= 0xc0; /* only EVEX shifts memory by a constant, yet objdump marks it */
        ZydisDecodedInstruction vex_equivalent;
        if (ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, bytes, sizeof bytes,
                                                       &vex_equivalent)) &&
            vex_equivalent.mnemonic == printer->code.mnemonic)
            return vex_equivalent.meta.isa_ext != ZYDIS_ISA_EXT_AVX_VNNI;
    }
    return false;
}

/* ---- What is no instruction ---- */

static char *print_lone_prefixes(char *out, disasm_printer *printer)
{
    size_t count = 0;
    for (size_t position = 0; position < printer->prefix_count; position++) {
        if (printer->bytes[position] == PREFIX_WAIT)
            continue;
        if (count++)
            *out++ = ' ';
        out = print_prefix_name(out, printer->bytes[position], printer->style->bits);
    }
    printer->result->length = (uint8_t)count;
    return out;
}

static char *print_first_byte(char *out, disasm_printer *printer)
{
    printer->result->length = 1;
    if (printer->prefix_count)
        return print_prefix_name(out, printer->bytes[0], printer->style->bits);
    out = PRINT(out, ".byte ");
    return printer->bytes[0] ? print_hex(out, printer->bytes[0]) : PRINT(out, "0");
}

/* FWAIT belongs to the next instruction only if that is the coprocessor's. */
static char *print_wait(char *out, disasm_printer *printer)
{
    const uint8_t *wait = memrchr(printer->bytes, PREFIX_WAIT, printer->prefix_count);
    size_t count = 0;
    for (const uint8_t *byte = printer->bytes; byte < wait; byte++) {
        if (*byte == PREFIX_WAIT)
            continue;
        out = PRINT(print_prefix_name(out, *byte, printer->style->bits), " ");
        count++;
    }
    printer->result->length = (uint8_t)(count + 1);
    return PRINT(out, "fwait");
}

/* How many bytes it takes to see that there is no such instruction. */
static size_t get_bad_opcode_size(const disasm_printer *printer, size_t size)
{
    const uint8_t *opcode = printer->bytes + printer->prefix_count;
    size_t vector_size = get_vector_prefix_size(printer, size);
    if (opcode[0] == OPCODE_VEX_LONG && vector_size &&
        ((opcode[1] & 0x1f) < 1 || (opcode[1] & 0x1f) > 3))
        return 1;
    if (opcode[0] == OPCODE_EVEX && vector_size) {
        /* Map 4 and two of the prefix's bits are APX's, and so only for 64-bit code. */
        unsigned map = opcode[1] & 7;
        bool has_apx = printer->style->bits == 64;
        if (map == 0 || (map == 4 && !has_apx))
            return 1;
        if (!has_apx && size - printer->prefix_count > 2 && (opcode[1] & 8 || !(opcode[2] & 4)))
            return 3;
    }
    if (vector_size)
        return vector_size + 1;
    if (is_x87_opcode(opcode[0]))
        return 2;
    if (opcode[0] != OPCODE_ESCAPE || size - printer->prefix_count < 2 ||
        opcode[1] == OPCODE_ESCAPE)
        return 1;
    return opcode[1] == 0x38 || opcode[1] == 0x3a ? 3 : 2;
}

/* The mod and reg fields after the opcode FF */
enum {
    FAR_CALL_BY_REGISTER = 3 << 3 | 3,
    FAR_JUMP_BY_REGISTER = 3 << 3 | 5,
};

static char *print_bad(char *out, disasm_printer *printer, size_t size)
{
    size_t length = printer->prefix_count + get_bad_opcode_size(printer, size);
    size_t vector_size = get_vector_prefix_size(printer, size);
    bool is_evex = vector_size == 4;
    size_t least_size = is_evex ? max_u64(length, printer->prefix_count + 4) + 1
                                : printer->prefix_count + vector_size;
    if (length > size || least_size > size)
        return print_first_byte(out, printer);
    printer->result->length = (uint8_t)(length < DISASM_MAX_BYTES ? length : DISASM_MAX_BYTES);
    memset(&printer->code, 0, sizeof printer->code);
    if (vector_size)
        printer->used = REX_BITS;
    const uint8_t *opcode = printer->bytes + printer->prefix_count;
    bool has_opcode = vector_size && length > printer->prefix_count + vector_size;
    bool has_unused_register = !is_evex || (~opcode[2] & 0x78); /* in the field vvvv */
    if (has_opcode && has_unused_register)
        return PRINT(out, "(bad)");
    out = print_unused_prefixes(out, printer);
    unsigned far_branch = opcode[0] == 0xff && length < size ? opcode[1] >> 3 : 0;
    if (far_branch == FAR_CALL_BY_REGISTER)
        out = printer->style->is_intel ? PRINT(out, "call   ") : PRINT(out, "lcall  ");
    else if (far_branch == FAR_JUMP_BY_REGISTER)
        out = printer->style->is_intel ? PRINT(out, "jmp    ") : PRINT(out, "ljmp   ");
    return PRINT(out, "(bad)");
}

/* ---- An instruction ---- */

static char *print_instruction(char *out, disasm_printer *printer)
{
    char mnemonic[32];
    char operands[128];
    select_operands(printer);
    size_t mnemonic_size = (size_t)(print_mnemonic(mnemonic, printer) - mnemonic);
    size_t operands_size = (size_t)(print_operands(operands, printer) - operands);
    printer->result->length = printer->code.length;
    if (printer->code.encoding > ZYDIS_INSTRUCTION_ENCODING_3DNOW)
        printer->used &= ~(unsigned)REX_BITS; /* VEX has its own */

    char *start = out;
    out = print_unused_prefixes(out, printer);
    memcpy(out, mnemonic, sizeof mnemonic);
    out += mnemonic_size;
    if (!operands_size && printer->result->target_kind == DISASM_NO_TARGET)
        return out;
    memset(out, ' ', MNEMONIC_COLUMNS + 2);
    out = (out < start + MNEMONIC_COLUMNS ? start + MNEMONIC_COLUMNS : out) + 1;
    memcpy(out, operands, sizeof operands);
    return out + operands_size;
}

/* Whether the bytes are in an opcode space that has grown since Zydis 4.0. Other invalid bytes,
 * which are mostly data, do not load LLVM. */
static bool may_be_newer_encoding(const disasm_printer *printer, size_t size)
{
    const uint8_t *opcode = printer->bytes + printer->prefix_count;
    if (size - printer->prefix_count < 3 || printer->style->bits == 16)
        return false;
    if (opcode[0] == OPCODE_ESCAPE)
        return opcode[1] == 0x38 ||
               (opcode[1] == OPCODE_0F_SYSTEM && opcode[2] >= MODRM_REGISTER) ||
               (opcode[1] == 0 && printer->present & KIND_REPNZ);
    if (opcode[0] == OPCODE_REX2)
        return printer->style->bits == 64 && !(printer->present & REX_BITS);
    return (opcode[0] == OPCODE_VEX_LONG || opcode[0] == OPCODE_EVEX) &&
           get_vector_prefix_size(printer, size);
}

static char *print_next(char *out, disasm_printer *printer, size_t size)
{
    if (!scan_prefixes(printer, size))
        return print_lone_prefixes(out, printer);
    if (printer->prefix_count == size)
        return print_first_byte(out, printer);
    if (printer->present & KIND_WAIT && !is_x87_opcode(printer->bytes[printer->prefix_count]))
        return print_wait(out, printer);
    ZyanStatus status = decode_leniently(printer, size);
    if (status == ZYDIS_STATUS_NO_MORE_DATA)
        return print_first_byte(out, printer);
    if (!ZYAN_SUCCESS(status) && printer->style->llvm && may_be_newer_encoding(printer, size) &&
        x86_decode_with_llvm(printer->style, printer->bytes, size, printer->address,
                             printer->result))
        return out + printer->result->text_size;
    if (!ZYAN_SUCCESS(status) || printer->code.length > DISASM_MAX_BYTES)
        return print_bad(out, printer, size);
    printer->is_valid = true;
    return print_instruction(out, printer);
}

void disasm_decode(const disasm_style *style, const uint8_t *bytes, size_t size, uint64_t address,
                   disasm_instruction *result)
{
    result->suffix_size = 0;
    bool has_cache = style->cache && size > DISASM_MAX_BYTES;
    if (has_cache && disasm_cache_find(style, bytes, address, result))
        return;

    /* Field by field: Zydis clears its own large records. */
    disasm_printer printer;
    printer.style = style;
    printer.bytes = bytes;
    printer.address = address;
    printer.result = result;
    printer.name = NULL;
    printer.is_valid = false;
    printer.prefix_count = printer.present = printer.used = printer.segment = 0;
    result->target_kind = DISASM_NO_TARGET;
    result->text_size = (uint8_t)(print_next(result->text, &printer, size) - result->text);

    /* An address that is relative to RIP seldom comes twice, and a 16-bit target may wrap. */
    if (!has_cache || !printer.is_valid || result->target_kind == DISASM_DATA)
        return;
    size_t distance_size =
        result->target_kind == DISASM_BRANCH ? printer.code.raw.imm[0].size / 8 : 0;
    if (distance_size != 2)
        disasm_cache_insert(style, bytes, result->length - distance_size, result);
}
