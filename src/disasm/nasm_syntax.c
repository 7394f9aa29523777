/* Zydis decodes. The rules here add the keywords that NASM needs to assemble the same operation, in
 * the positions where ndisasm writes them. */
#include "disasm/nasm_syntax.h"

#include "base/bits.h"
#include "base/compiler.h"

#include <Zydis/Zydis.h>
#include <string.h>

enum {
    OPERAND_SIZE_BYTE = 0x66,
    ADDRESS_SIZE_BYTE = 0x67,
    OPCODE_NOP = 0x90,
};

typedef struct {
    ZydisDecodedInstruction code;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    const char *name; /* Zydis's */
    unsigned bits;
    uint64_t address;
    const char *segment; /* an override that no operand has shown yet, or nullptr */
    nasm_instruction *result;
    size_t text_size;
} nasm_printer;

/* ---- Text. printf would take most of the time. ---- */

static void print_strings(nasm_printer *printer, const char *const *strings)
{
    char *text = printer->result->text;
    size_t size = printer->text_size;
    for (; *strings; strings++) {
        for (const char *next = *strings; *next && size + 1 < NASM_TEXT_CAPACITY; next++)
            text[size++] = *next;
    }
    text[size] = '\0';
    printer->text_size = size;
}

#define PRINT(printer, ...) print_strings(printer, (const char *const[]){__VA_ARGS__, nullptr})

static inline void print_number(nasm_printer *printer, const char *prefix, uint64_t number,
                                unsigned radix)
{
    char digits[24];
    char *start = digits + sizeof digits;
    *--start = '\0';
    do
        *--start = "0123456789abcdef"[number % radix];
    while (number /= radix);
    PRINT(printer, prefix, start);
}

static void print_hexadecimal(nasm_printer *printer, uint64_t number)
{
    print_number(printer, "0x", number, 16);
}

static void print_signed(nasm_printer *printer, int64_t number)
{
    PRINT(printer, number < 0 ? "-" : "+");
    print_hexadecimal(printer, number < 0 ? -(uint64_t)number : (uint64_t)number);
}

static bool has_mnemonic_of(const nasm_printer *printer, const ZydisMnemonic *mnemonics)
{
    while (*mnemonics != ZYDIS_MNEMONIC_INVALID && *mnemonics != printer->code.mnemonic)
        mnemonics++;
    return *mnemonics != ZYDIS_MNEMONIC_INVALID;
}

#define IS_ONE_OF(printer, ...) \
    has_mnemonic_of(printer, (const ZydisMnemonic[]){__VA_ARGS__, ZYDIS_MNEMONIC_INVALID})

static uint64_t truncate_value(uint64_t value, unsigned bits)
{
    return bits < 64 ? value & ((UINT64_C(1) << bits) - 1) : value;
}

/* With a space after it. Empty if NASM has none. */
static const char *get_size_keyword(unsigned bits)
{
    static const char keywords[][7] = {"byte ",  "word ",  "dword ", "qword ",
                                       "oword ", "yword ", "zword "};
    if (bits == 80)
        return "tword ";
    return bits >= 8 && bits <= 512 && !(bits & (bits - 1)) ? keywords[__builtin_ctz(bits / 8)]
                                                            : "";
}

static const char *get_prefix_name(uint8_t byte, unsigned bits)
{
    static const char names[256][6] = {
        [0x26] = "es", [0x2e] = "cs",   [0x36] = "ss",   [0x3e] = "ds",    [0x64] = "fs",
        [0x65] = "gs", [0x9b] = "wait", [0xf0] = "lock", [0xf2] = "repne", [0xf3] = "rep"};
    if (byte == OPERAND_SIZE_BYTE)
        return bits == 16 ? "o32" : "o16";
    if (byte == ADDRESS_SIZE_BYTE)
        return bits == 32 ? "a16" : "a32";
    return names[byte][0] ? names[byte] : nullptr;
}

/* ---- The mnemonic ---- */

/* Prints jcc, setcc or cmovcc, if the name is one of those. */
static bool print_conditional(nasm_printer *printer)
{
    static const char conditions[][3] = {"o", "no", "c",  "nc", "z", "nz", "na", "a",
                                         "s", "ns", "pe", "po", "l", "nl", "ng", "g"};
    const ZydisDecodedInstruction *code = &printer->code;
    unsigned row = code->opcode >> 4;
    const char *stem = nullptr;
    if (code->encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY)
        return false;
    if (code->opcode_map == ZYDIS_OPCODE_MAP_DEFAULT
            ? row == 7
            : code->opcode_map == ZYDIS_OPCODE_MAP_0F && row == 8)
        stem = "j";
    else if (code->opcode_map == ZYDIS_OPCODE_MAP_0F && (row == 4 || row == 9))
        stem = row == 4 ? "cmov" : "set";
    if (stem)
        PRINT(printer, stem, conditions[code->opcode % 16]);
    return stem;
}

static void print_mnemonic(nasm_printer *printer)
{
    static const char renamings[][2][16] = {
        {"xlat", "xlatb"},           {"fwait", "wait"},           {"feni8087_nop", "fneni"},
        {"fdisi8087_nop", "fndisi"}, {"fsetpm287_nop", "fsetpm"}, {"pmulhrw", "pmulhrwa"},
        {"pfsqrt", "pfrsqrt"},       {"pfcpit1", "pfrcpit1"},     {"fstpnce", "fstp"}};
    static const char sized_names[][6] = {"pushf", "popf", "pusha", "popa", "iret", "ret"};
    const ZydisDecodedInstruction *code = &printer->code;
    if (print_conditional(printer))
        return;
    for (size_t index = 0; index < COUNT_OF(renamings); index++) {
        if (*printer->name == *renamings[index][0] &&
            strcmp(printer->name, renamings[index][0]) == 0) {
            PRINT(printer, renamings[index][1]);
            return;
        }
    }
    for (size_t index = 0; index < COUNT_OF(sized_names); index++) {
        if (*printer->name != *sized_names[index] ||
            strncmp(printer->name, sized_names[index], strlen(sized_names[index])) != 0)
            continue;
        bool is_far = code->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR && *printer->name == 'r';
        bool is_default =
            code->operand_width ==
            (printer->bits == 64 && (is_far || *printer->name == 'i') ? 32 : printer->bits);
        PRINT(printer, sized_names[index], is_far ? "f" : "",
              is_default ? "" : (const char *[]){"w", "d", "q"}[code->operand_width / 32]);
        return;
    }
    PRINT(printer, printer->name);
}

/* ---- Memory operands ---- */

/* NASM needs no keyword where a register gives the size, or where there is only one. */
static bool needs_size_keyword(const nasm_printer *printer, const ZydisDecodedOperand *memory)
{
    const ZydisDecodedInstruction *code = &printer->code;
    bool has_register = false;
    bool has_vector = false;
    if (memory->mem.type != ZYDIS_MEMOP_TYPE_MEM || code->meta.category == ZYDIS_CATEGORY_SETCC ||
        IS_ONE_OF(printer, ZYDIS_MNEMONIC_LDS, ZYDIS_MNEMONIC_LES, ZYDIS_MNEMONIC_LFS,
                  ZYDIS_MNEMONIC_LGS, ZYDIS_MNEMONIC_LSS, ZYDIS_MNEMONIC_BOUND, ZYDIS_MNEMONIC_SGDT,
                  ZYDIS_MNEMONIC_SIDT, ZYDIS_MNEMONIC_LGDT, ZYDIS_MNEMONIC_LIDT,
                  ZYDIS_MNEMONIC_SLDT, ZYDIS_MNEMONIC_STR, ZYDIS_MNEMONIC_SMSW, ZYDIS_MNEMONIC_LLDT,
                  ZYDIS_MNEMONIC_LTR, ZYDIS_MNEMONIC_VERR, ZYDIS_MNEMONIC_VERW, ZYDIS_MNEMONIC_LMSW,
                  ZYDIS_MNEMONIC_FLDCW, ZYDIS_MNEMONIC_FNSTCW, ZYDIS_MNEMONIC_FNSTSW,
                  ZYDIS_MNEMONIC_INVLPG, ZYDIS_MNEMONIC_CLFLUSH, ZYDIS_MNEMONIC_LAR,
                  ZYDIS_MNEMONIC_LSL, ZYDIS_MNEMONIC_BNDLDX, ZYDIS_MNEMONIC_BNDSTX))
        return false;
    for (const ZydisDecodedOperand *other = printer->operands;
         other < printer->operands + code->operand_count_visible; other++) {
        if (other->type != ZYDIS_OPERAND_TYPE_REGISTER)
            continue;
        ZydisRegisterClass class = ZydisRegisterGetClass(other->reg.value);
        has_vector |= class >= ZYDIS_REGCLASS_MMX && class <= ZYDIS_REGCLASS_ZMM;
        has_register |= other->visibility == ZYDIS_OPERAND_VISIBILITY_EXPLICIT ||
                        other->reg.value != ZYDIS_REGISTER_CL;
    }
    if (code->encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY &&
        code->encoding != ZYDIS_INSTRUCTION_ENCODING_3DNOW)
        return true;
    if (has_vector)
        return *printer->name != 'p' && code->encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY;
    return !has_register || *printer->name == 'f' ||
           IS_ONE_OF(printer, ZYDIS_MNEMONIC_MOVZX, ZYDIS_MNEMONIC_MOVSX, ZYDIS_MNEMONIC_MOVSXD,
                     ZYDIS_MNEMONIC_CRC32, ZYDIS_MNEMONIC_NOP);
}

static void print_displacement(nasm_printer *printer, const ZydisDecodedOperandMem *memory,
                               bool has_registers)
{
    if (!has_registers)
        print_hexadecimal(
            printer, truncate_value((uint64_t)memory->disp.value, printer->code.address_width));
    else if (memory->disp.has_displacement)
        print_signed(printer, memory->disp.value);
}

static void print_address(nasm_printer *printer, const ZydisDecodedOperand *operand)
{
    const ZydisDecodedInstruction *code = &printer->code;
    ZydisDecodedOperandMem memory = operand->mem;
    bool is_relative = memory.base == ZYDIS_REGISTER_RIP || memory.base == ZYDIS_REGISTER_EIP;
    bool is_offset = !(code->attributes & ZYDIS_ATTRIB_HAS_MODRM);
    if (is_relative) {
        memory.base = ZYDIS_REGISTER_NONE;
        memory.disp.value =
            (int64_t)((uint64_t)memory.disp.value + printer->address + code->length);
    }
    bool has_registers = memory.base || memory.index;
    bool shows_size = !has_registers &&
                      (code->address_width != printer->bits || (is_offset && printer->bits == 64));
    const char *size = shows_size ? get_size_keyword(code->address_width) : "";
    PRINT(printer, "[", is_offset ? "" : size, is_relative ? "rel " : "");
    if (printer->segment)
        PRINT(printer, printer->segment, ":");
    printer->segment = nullptr;
    PRINT(printer, is_offset ? size : "");
    if (memory.base)
        PRINT(printer, ZydisRegisterGetString(memory.base), memory.index ? "+" : "");
    if (memory.index)
        PRINT(printer, ZydisRegisterGetString(memory.index));
    if (memory.scale > 1)
        print_number(printer, "*", memory.scale, 10);
    print_displacement(printer, &memory, has_registers);
    PRINT(printer, "]");
}

static unsigned get_broadcast_count(const ZydisDecodedInstruction *code)
{
    static const uint8_t counts[ZYDIS_BROADCAST_MODE_MAX_VALUE + 1] = {
        [ZYDIS_BROADCAST_MODE_1_TO_2] = 2,
        [ZYDIS_BROADCAST_MODE_1_TO_4] = 4,
        [ZYDIS_BROADCAST_MODE_1_TO_8] = 8,
        [ZYDIS_BROADCAST_MODE_1_TO_16] = 16,
        [ZYDIS_BROADCAST_MODE_1_TO_32] = 32};
    return code->avx.broadcast.is_static ? 0 : counts[code->avx.broadcast.mode];
}

static void print_memory(nasm_printer *printer, const ZydisDecodedOperand *operand)
{
    const ZydisDecodedInstruction *code = &printer->code;
    bool is_far = code->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR;
    if (code->meta.branch_type == ZYDIS_BRANCH_TYPE_NONE)
        PRINT(printer, needs_size_keyword(printer, operand) ? get_size_keyword(operand->size) : "");
    else if (code->operand_width != printer->bits)
        PRINT(printer, get_size_keyword(code->operand_width));
    PRINT(printer, is_far ? "far " : "");
    print_address(printer, operand);
    if (get_broadcast_count(code)) {
        print_number(printer, "{1to", get_broadcast_count(code), 10);
        PRINT(printer, "}");
    }
}

/* ---- Other operands ---- */

static void print_target(nasm_printer *printer, const ZydisDecodedOperand *operand)
{
    const ZydisDecodedInstruction *code = &printer->code;
    bool is_short = code->raw.imm[0].size == 8;
    bool is_conditional = code->meta.category == ZYDIS_CATEGORY_COND_BR && *printer->name == 'j';
    if (is_short && code->mnemonic == ZYDIS_MNEMONIC_JMP)
        PRINT(printer, "short ");
    else if (!is_short && code->operand_width != printer->bits && printer->bits != 64)
        PRINT(printer, get_size_keyword(code->operand_width));
    else if (!is_short && is_conditional)
        PRINT(printer, "near ");
    printer->result->is_branch = true;
    printer->result->target =
        truncate_value(printer->address + code->length + operand->imm.value.u,
                       is_short || printer->bits == 64 ? printer->bits : code->operand_width);
    print_hexadecimal(printer, printer->result->target);
}

static void print_immediate(nasm_printer *printer, const ZydisDecodedOperand *operand)
{
    const ZydisDecodedInstruction *code = &printer->code;
    bool is_basic = code->opcode_map == ZYDIS_OPCODE_MAP_DEFAULT;
    int64_t value = operand->imm.value.s;
    if (operand->visibility != ZYDIS_OPERAND_VISIBILITY_EXPLICIT) {
        PRINT(printer, "1");
    } else if (is_basic && (code->opcode == 0x83 || code->opcode == 0x6a || code->opcode == 0x6b)) {
        PRINT(printer, "byte ");
        print_signed(printer, value);
    } else {
        unsigned bits =
            operand->imm.is_signed && operand->size == 32 ? code->operand_width : operand->size;
        if (IS_ONE_OF(printer, ZYDIS_MNEMONIC_PUSH, ZYDIS_MNEMONIC_ROL, ZYDIS_MNEMONIC_ROR,
                      ZYDIS_MNEMONIC_RCL, ZYDIS_MNEMONIC_RCR, ZYDIS_MNEMONIC_SHL,
                      ZYDIS_MNEMONIC_SHR, ZYDIS_MNEMONIC_SAR, ZYDIS_MNEMONIC_BT, ZYDIS_MNEMONIC_BTS,
                      ZYDIS_MNEMONIC_BTR, ZYDIS_MNEMONIC_BTC, ZYDIS_MNEMONIC_IMUL))
            PRINT(printer,
                  get_size_keyword(code->mnemonic == ZYDIS_MNEMONIC_PUSH ? code->operand_width
                                                                         : operand->size));
        print_hexadecimal(printer, truncate_value((uint64_t)value, bits));
    }
}

static void print_operand(nasm_printer *printer, const ZydisDecodedOperand *operand)
{
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
        PRINT(printer, ZydisRegisterGetString(operand->reg.value));
    } else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
        print_memory(printer, operand);
    } else if (operand->type == ZYDIS_OPERAND_TYPE_POINTER) {
        unsigned bits = printer->code.operand_width;
        PRINT(printer, bits == printer->bits ? "" : get_size_keyword(bits));
        print_hexadecimal(printer, operand->ptr.segment);
        print_number(printer, ":0x", operand->ptr.offset, 16);
    } else if (operand->imm.is_relative) {
        print_target(printer, operand);
    } else {
        print_immediate(printer, operand);
    }
}

/* NASM leaves out st0, and writes "to" where the other register is the destination. */
static void print_float_registers(nasm_printer *printer)
{
    bool has_other_destination = printer->code.opcode == 0xdc &&
                                 printer->code.operand_count_visible == 2 &&
                                 !IS_ONE_OF(printer, ZYDIS_MNEMONIC_FCOM, ZYDIS_MNEMONIC_FCOMP);
    print_number(printer, has_other_destination ? " to st" : " st", printer->code.raw.modrm.rm, 10);
}

static void print_rounding(nasm_printer *printer)
{
    static const char modes[][4] = {[ZYDIS_ROUNDING_MODE_RN] = "rn-",
                                    [ZYDIS_ROUNDING_MODE_RD] = "rd-",
                                    [ZYDIS_ROUNDING_MODE_RU] = "ru-",
                                    [ZYDIS_ROUNDING_MODE_RZ] = "rz-"};
    const ZydisDecodedInstructionAvx *avx = &printer->code.avx;
    if (avx->has_sae || avx->rounding.mode)
        PRINT(printer, ",{", modes[avx->rounding.mode], "sae}");
}

static void print_operands(nasm_printer *printer)
{
    const ZydisDecodedInstruction *code = &printer->code;
    const ZydisDecodedOperand *operands = printer->operands;
    size_t count = code->operand_count_visible;
    if (count && operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
        ZydisRegisterGetClass(operands[0].reg.value) == ZYDIS_REGCLASS_X87) {
        print_float_registers(printer);
        return;
    }
    /* Zydis lists the unused reg field of a long NOP. */
    count = code->mnemonic == ZYDIS_MNEMONIC_NOP ? min_u64(count, 1) : count;
    bool is_swapped =
        code->mnemonic == ZYDIS_MNEMONIC_XCHG && !(code->attributes & ZYDIS_ATTRIB_HAS_MODRM);
    bool ends_with_immediate = count && operands[count - 1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
    for (size_t index = 0; index < count; index++) {
        const ZydisDecodedOperand *operand = &operands[is_swapped ? 1 - index : index];
        if (operand->encoding != ZYDIS_OPERAND_ENCODING_MASK) {
            PRINT(printer, index ? "," : " ");
            print_operand(printer, operand);
        } else if (operand->reg.value != ZYDIS_REGISTER_K0) {
            PRINT(printer, "{", ZydisRegisterGetString(operand->reg.value), "}",
                  code->raw.evex.z ? "{z}" : "");
        }
        if (index + 1 + ends_with_immediate == count)
            print_rounding(printer);
    }
}

/* ---- The whole instruction ---- */

static bool decode_instruction(nasm_printer *printer, const uint8_t *bytes, size_t size)
{
    static const ZydisMachineMode modes[] = {
        ZYDIS_MACHINE_MODE_LEGACY_16, ZYDIS_MACHINE_MODE_LEGACY_32, ZYDIS_MACHINE_MODE_LONG_64};
    static const ZydisStackWidth widths[] = {ZYDIS_STACK_WIDTH_16, ZYDIS_STACK_WIDTH_32,
                                             ZYDIS_STACK_WIDTH_64};
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, modes[printer->bits / 32], widths[printer->bits / 32]);
    ZydisDecoderContext context;
    ZydisDecodedInstruction *code = &printer->code;
    if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, &context, bytes, size, code)) ||
        (code->operand_count_visible &&
         ZYAN_FAILED(ZydisDecoderDecodeOperands(&decoder, &context, code, printer->operands,
                                                code->operand_count_visible))))
        return false;
    printer->name = ZydisMnemonicGetString(printer->code.mnemonic);
    return printer->code.encoding != ZYDIS_INSTRUCTION_ENCODING_MVEX;
}

static void print_operation(nasm_printer *printer)
{
    const ZydisDecodedInstruction *code = &printer->code;
    if (code->mnemonic == ZYDIS_MNEMONIC_NOP && code->opcode == OPCODE_NOP &&
        code->raw.prefix_count &&
        code->raw.prefixes[code->raw.prefix_count - 1].value == OPERAND_SIZE_BYTE) {
        PRINT(printer, printer->bits == 16 ? "xchg eax,eax" : "xchg ax,ax");
        return;
    }
    print_mnemonic(printer);
    print_operands(printer);
}

/* Whether the text is the same without any prefix `byte`, which then has to be named. */
static bool is_size_prefix_hidden(const nasm_printer *printer, const uint8_t *bytes, uint8_t byte,
                                  const char *segment)
{
    const ZydisDecodedInstruction *code = &printer->code;
    uint8_t others[ZYDIS_MAX_INSTRUCTION_LENGTH];
    size_t size = 0;
    for (size_t index = 0; index < code->length; index++) {
        if (index >= code->raw.prefix_count || bytes[index] != byte)
            others[size++] = bytes[index];
    }
    if (size == code->length)
        return false;
    nasm_instruction plain;
    nasm_printer other = {.bits = printer->bits,
                          .address = printer->address + code->length - size,
                          .segment = segment,
                          .result = &plain};
    if (!decode_instruction(&other, others, size))
        return false;
    print_operation(&other);
    return strcmp(plain.text, printer->result->text) == 0;
}

/* The name of the last f2 or f3 that is not part of the opcode, or nullptr. */
static const char *get_repeat_name(const nasm_printer *printer)
{
    const ZydisDecodedInstruction *code = &printer->code;
    const char *name = nullptr;
    for (size_t index = 0; index < code->raw.prefix_count; index++) {
        if ((code->raw.prefixes[index].value | 1) == 0xf3)
            name = code->raw.prefixes[index].type == ZYDIS_PREFIX_TYPE_MANDATORY
                       ? nullptr
                       : get_prefix_name(code->raw.prefixes[index].value, printer->bits);
    }
    if (code->attributes & (ZYDIS_ATTRIB_HAS_XACQUIRE | ZYDIS_ATTRIB_HAS_XRELEASE))
        return code->attributes & ZYDIS_ATTRIB_HAS_XACQUIRE ? "xacquire" : "xrelease";
    if (code->attributes & (ZYDIS_ATTRIB_HAS_BND | ZYDIS_ATTRIB_HAS_REPE))
        return code->attributes & ZYDIS_ATTRIB_HAS_BND ? "bnd" : "repe";
    if (code->attributes & (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPNE))
        return code->attributes & ZYDIS_ATTRIB_HAS_REP ? "rep" : "repne";
    return name;
}

static const char *get_segment_name(const nasm_printer *printer)
{
    const char *name = nullptr;
    for (size_t index = 0; index < printer->code.raw.prefix_count; index++) {
        const char *prefix =
            get_prefix_name(printer->code.raw.prefixes[index].value, printer->bits);
        name = prefix && prefix[1] == 's' ? prefix : name;
    }
    return name;
}

/* The operation is formatted first, because it decides which prefixes have to be named. */
static void print_instruction(nasm_printer *printer, const uint8_t *bytes)
{
    const char *segment = printer->segment = get_segment_name(printer);
    print_operation(printer);
    if (!printer->code.raw.prefix_count)
        return;
    const char *names[] = {
        printer->segment,
        get_repeat_name(printer),
        printer->code.attributes & ZYDIS_ATTRIB_HAS_LOCK ? "lock" : nullptr,
        is_size_prefix_hidden(printer, bytes, OPERAND_SIZE_BYTE, segment)
            ? get_prefix_name(OPERAND_SIZE_BYTE, printer->bits)
            : nullptr,
        is_size_prefix_hidden(printer, bytes, ADDRESS_SIZE_BYTE, segment)
            ? get_prefix_name(ADDRESS_SIZE_BYTE, printer->bits)
            : nullptr,
    };
    char operation[NASM_TEXT_CAPACITY];
    memcpy(operation, printer->result->text, printer->text_size + 1);
    printer->text_size = 0;
    for (size_t index = 0; index < COUNT_OF(names); index++) {
        if (names[index])
            PRINT(printer, names[index], " ");
    }
    PRINT(printer, operation);
}

static void print_lone_byte(nasm_printer *printer, uint8_t byte)
{
    const char *name = get_prefix_name(byte, printer->bits);
    if (name)
        PRINT(printer, name);
    else if (printer->bits == 64 && byte >> 4 == 4)
        PRINT(printer, "rex", byte & 15 ? "." : "", byte & 8 ? "w" : "", byte & 4 ? "r" : "",
              byte & 2 ? "x" : "", byte & 1 ? "b" : "");
    else
        print_number(printer, byte < 16 ? "db 0x0" : "db 0x", byte, 16);
}

void disasm_format_nasm(unsigned bits, const uint8_t *bytes, size_t size, uint64_t address,
                        nasm_instruction *result)
{
    /* Field by field: Zydis clears its own large records. */
    nasm_printer printer;
    printer.bits = bits;
    printer.address = address;
    printer.result = result;
    printer.text_size = 0;
    result->is_branch = false;
    bool is_valid = decode_instruction(&printer, bytes, size);
    result->length = is_valid ? printer.code.length : 1;
    if (is_valid)
        print_instruction(&printer, bytes);
    else
        print_lone_byte(&printer, *bytes);
}
