/* Converts LLVM's RISC-V syntax to that of GNU objdump, and computes the addresses that objdump
 * shows in comments. */
#include "disasm/llvm/riscv.h"

#include "disasm/llvm/statement.h"

#include <stdio.h>

enum {
    OPCODE_MASK = 0x7f,
    OPCODE_LOAD = 0x03,
    OPCODE_LOAD_FLOAT = 0x07,
    OPCODE_IMMEDIATE = 0x13,
    OPCODE_AUIPC = 0x17,
    OPCODE_IMMEDIATE_32 = 0x1b,
    OPCODE_STORE = 0x23,
    OPCODE_STORE_FLOAT = 0x27,
    OPCODE_LUI = 0x37,
    OPCODE_BRANCH = 0x63,
    OPCODE_JALR = 0x67,
    OPCODE_JAL = 0x6f,

    /* The quadrant and funct3 fields of a compressed instruction */
    COMPRESSED_MASK = 0xe003,
    COMPRESSED_ADDI = 0x0001,
    COMPRESSED_ADDIW_OR_JAL = 0x2001,
    COMPRESSED_LUI = 0x6001,
    COMPRESSED_J = 0xa001,
    COMPRESSED_BEQZ = 0xc001,
    COMPRESSED_BNEZ = 0xe001,

    ENCODING_RET = 0x8067,

    REGISTER_SP = 2,
    REGISTER_GP = 3,
    REGISTER_TP = 4,
};

/* ---- Syntax ---- */

static bool is_branch(const asm_statement *statement, const disasm_style *style)
{
    uint32_t opcode = statement->word & (statement->length == 2 ? COMPRESSED_MASK : OPCODE_MASK);
    return opcode == OPCODE_BRANCH || opcode == OPCODE_JAL || opcode == COMPRESSED_J ||
           opcode == COMPRESSED_BEQZ || opcode == COMPRESSED_BNEZ ||
           (opcode == COMPRESSED_ADDIW_OR_JAL && style->bits == 32);
}

/* Replaces the ABI name that is the operand, or its base register. */
static void convert_to_register_number(operand_text operand)
{
    static const char names[64][5] = {
        "zero", "ra",  "sp",  "gp",   "tp",   "t0",  "t1",  "t2",   "s0",  "s1",  "a0",
        "a1",   "a2",  "a3",  "a4",   "a5",   "a6",  "a7",  "s2",   "s3",  "s4",  "s5",
        "s6",   "s7",  "s8",  "s9",   "s10",  "s11", "t3",  "t4",   "t5",  "t6",  "ft0",
        "ft1",  "ft2", "ft3", "ft4",  "ft5",  "ft6", "ft7", "fs0",  "fs1", "fa0", "fa1",
        "fa2",  "fa3", "fa4", "fa5",  "fa6",  "fa7", "fs2", "fs3",  "fs4", "fs5", "fs6",
        "fs7",  "fs8", "fs9", "fs10", "fs11", "ft8", "ft9", "ft10", "ft11"};
    const char *parenthesis = strchr(operand, '(');
    const char *name = parenthesis ? parenthesis + 1 : operand;
    size_t size = strcspn(name, ")");
    for (size_t number = 0; number < COUNT_OF(names); number++) {
        if (strlen(names[number]) == size && memcmp(name, names[number], size) == 0) {
            set_operand(operand, "%.*s%c%zu%s", (int)(name - operand), operand,
                        number < 32 ? 'x' : 'f', number % 32, name + size);
            return;
        }
    }
}

static void convert_unnamed_csr(asm_statement *statement)
{
    char *operand = statement->operands[statement->mnemonic[3] == 'r'];
    int64_t number;
    if (parse_immediate(operand, &number))
        set_operand(operand, "0x%lx", number);
}

void riscv_convert_statement(asm_statement *statement, const disasm_style *style)
{
    char *operand = get_last_operand(statement);
    const char *mnemonic =
        statement->mnemonic + (has_text_prefix(statement->mnemonic, "c.") ? 2 : 0);
    int64_t value;
    if (is_branch(statement, style))
        convert_branch_operand(statement, 0, 0);
    else if (parse_immediate(operand, &value) &&
             is_name_in_list(mnemonic, " lui auipc slli srli srai slliw srliw sraiw slli.uw rori "
                                       "roriw bclri bexti binvi bseti "))
        set_operand(operand, "0x%lx", value);
    else if (strcmp(operand, "dyn") == 0) /* the default rounding mode */
        statement->operand_count--;
    if (has_text_prefix(mnemonic, "csr"))
        convert_unnamed_csr(statement);
    replace_text(statement->operands[0], ", ", ","); /* in a register list */
    for (size_t index = 0; style->uses_register_numbers && index < statement->operand_count;
         index++)
        convert_to_register_number(statement->operands[index]);
}

void riscv_describe_invalid(asm_statement *statement, const uint8_t *bytes)
{
    uint64_t encoding = 0;
    for (size_t index = statement->length; index-- > 0;)
        encoding = encoding << 8 | bytes[index];
    set_mnemonic(statement, ".insn\t%u, 0x%0*lx", statement->length,
                 encoding >> 16 ? 2 * statement->length : 4, encoding);
}

/* ---- Addresses ----
 *
 * An address is an LUI or AUIPC and a later instruction with the low 12 bits, or an offset from gp,
 * tp or zero. Like objdump, this follows the instructions in file order, not the control flow, and
 * uses each upper part once. */

static void set_register(riscv_address_tracker *tracker, uint32_t number, uint64_t value)
{
    tracker->known_registers |= 1U << number;
    tracker->values[number] = number ? value : 0;
}

static void complete_address(riscv_address_tracker *tracker, const disasm_style *style,
                             uint32_t base, int64_t offset, disasm_instruction *instruction)
{
    if (tracker->known_registers >> base & 1)
        instruction->target = tracker->values[base];
    else if (base == REGISTER_GP && style->has_global_pointer)
        instruction->target = style->global_pointer;
    else if (base == REGISTER_TP || base == 0)
        instruction->target = 0;
    else
        return;
    tracker->known_registers &= ~(1U << base);
    instruction->target += (uint64_t)offset;
    instruction->target_kind = DISASM_DATA;
    instruction->target_prefix = " # ";
}

static void truncate_target_to_32_bits(disasm_instruction *instruction)
{
    instruction->target = (uint64_t)(int32_t)instruction->target;
}

static void track_compressed(riscv_address_tracker *tracker, const disasm_style *style,
                             uint32_t word, disasm_instruction *instruction)
{
    uint32_t opcode = word & COMPRESSED_MASK;
    uint32_t destination = word >> 7 & 31;
    int64_t immediate = (int64_t)(word >> 2 & 31) - (word >> 12 & 1) * 32;
    bool is_addiw = opcode == COMPRESSED_ADDIW_OR_JAL && style->bits == 64 && immediate;
    if (opcode == COMPRESSED_LUI && destination != REGISTER_SP)
        set_register(tracker, destination, (uint64_t)immediate << 12);
    else if ((opcode == COMPRESSED_ADDI || is_addiw) && destination)
        complete_address(tracker, style, destination, immediate, instruction);
    if (is_addiw)
        truncate_target_to_32_bits(instruction);
}

void riscv_track_address(riscv_address_tracker *tracker, const disasm_style *style, uint32_t word,
                         uint64_t address, disasm_instruction *instruction)
{
    if (instruction->length == 2) {
        track_compressed(tracker, style, word, instruction);
        return;
    }
    uint32_t opcode = word & OPCODE_MASK;
    uint32_t destination = word >> 7 & 31;
    uint32_t function = word >> 12 & 7;
    uint32_t base = word >> 15 & 31;
    int64_t immediate = (int32_t)word >> 20;
    bool is_scalar_float = function >= 1 && function <= 4; /* the others are vector accesses */
    bool is_addition = (opcode == OPCODE_IMMEDIATE || opcode == OPCODE_IMMEDIATE_32) && !function &&
                       base && immediate;
    if (opcode == OPCODE_LUI || opcode == OPCODE_AUIPC)
        set_register(tracker, destination,
                     (uint64_t)(int32_t)(word & 0xfffff000) +
                         (opcode == OPCODE_AUIPC ? address : 0));
    else if (opcode == OPCODE_STORE || (opcode == OPCODE_STORE_FLOAT && is_scalar_float))
        complete_address(tracker, style, base, (immediate & ~31) | destination, instruction);
    else if (opcode == OPCODE_LOAD || (opcode == OPCODE_LOAD_FLOAT && is_scalar_float) ||
             is_addition || (opcode == OPCODE_JALR && word != ENCODING_RET))
        complete_address(tracker, style, base, immediate, instruction);
    if (opcode == OPCODE_IMMEDIATE_32)
        truncate_target_to_32_bits(instruction);
}
