/* What the parts of the disassembler share while they work on one instruction.
 *
 * objdump names every prefix that has no effect, so that no byte goes unseen. The mnemonic and the
 * operands are therefore written first, and note the prefixes that they account for. */
#pragma once

#include "disasm/disasm.h"
#include "disasm/syntax_table.h"

#include <Zydis/Zydis.h>
#include <string.h>

enum {
    PREFIX_ES = 0x26,
    PREFIX_CS = 0x2e,
    PREFIX_SS = 0x36,
    PREFIX_DS = 0x3e,
    PREFIX_FS = 0x64,
    PREFIX_GS = 0x65,
    PREFIX_DATA = 0x66,
    PREFIX_ADDRESS = 0x67,
    PREFIX_WAIT = 0x9b,
    PREFIX_LOCK = 0xf0,
    PREFIX_REPNZ = 0xf2,
    PREFIX_REPZ = 0xf3,
};

/* Opcodes with special handling, in the one-byte map unless the name has another map. */
enum {
    OPCODE_ESCAPE = 0x0f,
    OPCODE_EVEX = 0x62,
    OPCODE_STORE_SEGMENT = 0x8c,
    OPCODE_LOAD_SEGMENT = 0x8e,
    OPCODE_XOP = 0x8f,
    OPCODE_VEX_LONG = 0xc4,
    OPCODE_VEX_SHORT = 0xc5,
    OPCODE_REX2 = 0xd5,
    OPCODE_JECXZ = 0xe3,
    OPCODE_SHORT_JUMP = 0xeb,
    OPCODE_INDIRECT = 0xff, /* calls and jumps, among others */
    OPCODE_0F_SYSTEM = 0x01,
    OPCODE_0F_PREFETCH = 0x18,
};

/* A ModRM byte of at least this value selects a register. Outside long mode, that distinguishes VEX
 * from LES or LDS. */
enum {
    MODRM_REGISTER = 0xc0
};

/* Kinds of prefix, as a set. The low bits are those of a REX prefix. */
enum {
    REX_B = 1,
    REX_X = 2,
    REX_R = 4,
    REX_W = 8,
    REX_PRESENT = 0x40,
    REX_BITS = 0x4f,
    KIND_SEGMENT = 1 << 8,
    KIND_DATA = 1 << 9,
    KIND_ADDRESS = 1 << 10,
    KIND_REPZ = 1 << 11,
    KIND_REPNZ = 1 << 12,
    KIND_LOCK = 1 << 13,
    KIND_WAIT = 1 << 14,
};

typedef struct {
    const disasm_style *style;
    const uint8_t *bytes;
    uint64_t address;
    disasm_instruction *result;

    size_t prefix_count;
    unsigned present; /* kinds of prefix */
    unsigned used;    /* those that the text accounts for */
    uint8_t segment;  /* the prefix that takes effect, or 0 */

    bool is_valid;
    const char *name; /* set if `code` was decoded from a substitute opcode */
    ZydisDecodedInstruction code;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    size_t operand_count;              /* of those that are shown, in Intel's order */
    const ZydisDecodedOperand *memory; /* the first of them that is in memory, or NULL */
} disasm_printer;

/* ---- Text. Each function returns the new end, and may write a few bytes past it. ---- */

#define PRINT(out, literal) ((char *)mempcpy(out, "" literal, sizeof(literal) - 1))

static inline char *print_text(char *out, const char *text)
{
    while (*text)
        *out++ = *text++;
    return out;
}

static inline char *print_hex(char *out, uint64_t value)
{
    size_t count = (size_t)(67 - __builtin_clzll(value | 1)) / 4;
    out = PRINT(out, "0x");
    for (size_t index = count; index-- > 0; value >>= 4)
        out[index] = "0123456789abcdef"[value & 15];
    return out + count;
}

static inline uint64_t get_low_bits(uint64_t value, unsigned count)
{
    return count < 64 ? value & ((UINT64_C(1) << count) - 1) : value;
}

/* ---- Questions about the instruction ---- */

static inline bool is_register_in(const ZydisDecodedOperand *operand, ZydisRegister first,
                                  ZydisRegister last)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->reg.value >= first &&
           operand->reg.value <= last;
}

static inline bool is_general_register(const ZydisDecodedOperand *operand)
{
    return is_register_in(operand, ZYDIS_REGISTER_AL, ZYDIS_REGISTER_R15);
}

static inline bool shows_general_register(const disasm_printer *printer)
{
    for (size_t index = 0; index < printer->operand_count; index++) {
        if (is_general_register(&printer->operands[index]))
            return true;
    }
    return false;
}

static inline bool is_one_byte_opcode(const ZydisDecodedInstruction *code)
{
    return code->opcode_map == ZYDIS_OPCODE_MAP_DEFAULT;
}

static inline bool is_x87_opcode(uint8_t opcode)
{
    return opcode >= 0xd8 && opcode <= 0xdf;
}

static inline bool is_segment_move(uint8_t opcode)
{
    return opcode == OPCODE_STORE_SEGMENT || opcode == OPCODE_LOAD_SEGMENT;
}

/* After OPCODE_ESCAPE: to or from a control or debug register. */
static inline bool is_control_move(uint8_t opcode)
{
    return opcode >= 0x20 && opcode <= 0x23;
}

static inline bool is_x87(const ZydisDecodedInstruction *code)
{
    return is_one_byte_opcode(code) && is_x87_opcode(code->opcode);
}

static inline bool is_string_operation(const ZydisDecodedInstruction *code)
{
    return code->meta.category == ZYDIS_CATEGORY_STRINGOP ||
           code->meta.category == ZYDIS_CATEGORY_IOSTRINGOP;
}

static inline bool has_prefix(const disasm_printer *printer, uint8_t byte)
{
    return memchr(printer->bytes, byte, printer->prefix_count) != NULL;
}

static inline bool is_untracked_branch(const disasm_printer *printer)
{
    return printer->code.attributes & ZYDIS_ATTRIB_ACCEPTS_NOTRACK &&
           printer->code.opcode == OPCODE_INDIRECT && has_prefix(printer, PREFIX_DS) &&
           !(printer->style->bits == 64 && printer->present & KIND_DATA);
}

/* ---- The parts ---- */

/* prefixes.c. Scanning returns false if the prefixes stand alone, without an instruction. */
bool scan_prefixes(disasm_printer *printer, size_t size);
unsigned get_prefix_kind(uint8_t byte, unsigned bits);
char *print_prefix_name(char *out, uint8_t byte, unsigned bits);
char *print_unused_prefixes(char *out, const disasm_printer *printer);

/* selection.c: turns Zydis's list of operands into objdump's. */
bool shows_hidden_operands(const ZydisDecodedInstruction *code);
void select_operands(disasm_printer *printer);
unsigned get_nominal_width(const disasm_printer *printer);

/* mnemonic.c. It may take a last operand into the name, as in "cmpeqps". */
char *print_mnemonic(char *out, disasm_printer *printer);

bool has_unsized_memory(const ZydisDecodedInstruction *code);

/* suffixes.c */
char *print_size_letter(char *out, const disasm_printer *printer, unsigned bits);
char *print_far_suffix(char *out, disasm_printer *printer);
char *print_shared_suffix(char *out, disasm_printer *printer, suffix_rule rule);
char *print_att_suffix(char *out, disasm_printer *printer, suffix_rule rule);
bool has_ambiguous_vector_length(const disasm_printer *printer);

/* widths.c */
void note_prefixes(disasm_printer *printer, const disasm_syntax *syntax);
void use_width(disasm_printer *printer);

/* operands.c and memory.c */
char *print_operands(char *out, disasm_printer *printer);
char *print_register(char *out, const disasm_printer *printer, ZydisRegister name);
char *print_memory(char *out, disasm_printer *printer, const ZydisDecodedOperand *operand);

/* substitutes.c. Takes the bytes from the opcode on, and returns the true name or NULL. */
const char *replace_unknown_opcode(uint8_t *bytes);

/* decode.c. Whether an EVEX instruction could have been written with VEX. */
bool has_vex_equivalent(const disasm_printer *printer);
