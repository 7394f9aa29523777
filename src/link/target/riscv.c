/* RISC-V, RV64 and RV32: its relocation types and instruction fields.
 *
 * An address takes two instructions. If it is PC-relative, only the first, an AUIPC, has a
 * relocation against the symbol; that of the second refers to a label at the first. And since
 * relaxation moves code, a difference of two labels is a pair of relocations too. */
#include "link/target/riscv.h"

#include "elf/leb128.h"

enum : uint8_t {
    FIELD_DATA,
    FIELD_NONE,
    FIELD_I,
    FIELD_S,
    FIELD_B,
    FIELD_J,
    FIELD_C_BRANCH,
    FIELD_C_JUMP,
    FIELD_C_LUI,
    FIELD_ADD,
    FIELD_SUBTRACT,
    FIELD_SET6,
    FIELD_SUBTRACT6,
    /* These need more than the value: see apply_special_field(). */
    FIELD_U,
    FIELD_CALL,
    FIELD_PAIRED_I,
    FIELD_PAIRED_S,
    FIELD_PAIRED_CALL,
    FIELD_ULEB128,
    FIELD_ALIGN,
    FIELD_CALL_TO_J,
    FIELD_CALL_TO_C_JUMP,
    FIELD_CALL_TO_I,
    FIELD_REBASED_I, /* relative to gp, tp or the zero register */
    FIELD_REBASED_S,
};

#define ROW(value, base, size, field, range, bit_count, alignment) \
    {VALUE_##value, BASE_##base, size, RANGE_##range, bit_count, FIELD_##field, (alignment) - 1}
#define TYPE(name, value, base, size, field, range, bit_count) \
    [ELF_R_RISCV_##name] = ROW(value, base, size, field, range, bit_count, 1)
#define UNCHECKED(name, value, size, field) TYPE(name, value, ZERO, size, field, ANY, 0)
#define HIGH(name, value, base) TYPE(name, value, base, 4, U, SIGNED, 32)
#define BRANCH(name, size, field, bit_count) \
    [ELF_R_RISCV_##name] = ROW(PLT, PC, size, field, SIGNED, bit_count, 2)

static constexpr size_t TYPE_COUNT = ELF_R_RISCV_TLSDESC_CALL + 1;

static const relocation_type types[TYPE_COUNT + 1] = {
    UNCHECKED(NONE, NONE, 0, DATA),
    UNCHECKED(RELAX, NONE, 0, DATA),
    UNCHECKED(ALIGN, NONE, 0, ALIGN),
    TYPE(32, SYMBOL, ZERO, 4, DATA, EITHER, 32),
    UNCHECKED(64, SYMBOL, 8, DATA),
    TYPE(32_PCREL, SYMBOL, PC, 4, DATA, SIGNED, 32),
    TYPE(PLT32, PLT, PC, 4, DATA, SIGNED, 32),
    TYPE(GOT32_PCREL, GOT_ENTRY, PC, 4, DATA, SIGNED, 32),
    BRANCH(BRANCH, 4, B, 13),
    BRANCH(JAL, 4, J, 21),
    BRANCH(RVC_BRANCH, 2, C_BRANCH, 9),
    BRANCH(RVC_JUMP, 2, C_JUMP, 12),
    TYPE(CALL, PLT, PC, 8, CALL, SIGNED, 32),
    TYPE(CALL_PLT, PLT, PC, 8, CALL, SIGNED, 32),
    HIGH(HI20, SYMBOL, ZERO),
    UNCHECKED(LO12_I, SYMBOL, 4, I),
    UNCHECKED(LO12_S, SYMBOL, 4, S),
    HIGH(PCREL_HI20, SYMBOL, PC),
    HIGH(GOT_HI20, GOT_ENTRY, PC),
    HIGH(TLS_GOT_HI20, GOTTP, PC),
    HIGH(TLS_GD_HI20, TLSGD, PC),
    HIGH(TLSDESC_HI20, TLSDESC, PC),
    UNCHECKED(PCREL_LO12_I, LABEL, 4, PAIRED_I),
    UNCHECKED(PCREL_LO12_S, LABEL, 4, PAIRED_S),
    UNCHECKED(TLSDESC_LOAD_LO12, LABEL, 4, PAIRED_I),
    UNCHECKED(TLSDESC_ADD_LO12, LABEL, 4, PAIRED_I),
    UNCHECKED(TLSDESC_CALL, LABEL, 4, PAIRED_CALL),
    HIGH(TPREL_HI20, TPOFF, ZERO),
    UNCHECKED(TPREL_LO12_I, TPOFF, 4, I),
    UNCHECKED(TPREL_LO12_S, TPOFF, 4, S),
    UNCHECKED(TPREL_ADD, TPOFF, 4, NONE),
    UNCHECKED(TLS_DTPREL32, DTPOFF, 4, DATA),
    UNCHECKED(TLS_DTPREL64, DTPOFF, 8, DATA),
    UNCHECKED(ADD8, LABEL, 1, ADD),
    UNCHECKED(ADD16, LABEL, 2, ADD),
    UNCHECKED(ADD32, LABEL, 4, ADD),
    UNCHECKED(ADD64, LABEL, 8, ADD),
    UNCHECKED(SUB6, LABEL, 1, SUBTRACT6),
    UNCHECKED(SUB8, LABEL, 1, SUBTRACT),
    UNCHECKED(SUB16, LABEL, 2, SUBTRACT),
    UNCHECKED(SUB32, LABEL, 4, SUBTRACT),
    UNCHECKED(SUB64, LABEL, 8, SUBTRACT),
    UNCHECKED(SET6, LABEL, 1, SET6),
    UNCHECKED(SET8, LABEL, 1, DATA),
    UNCHECKED(SET16, LABEL, 2, DATA),
    UNCHECKED(SET32, LABEL, 4, DATA),
    UNCHECKED(SET_ULEB128, LABEL, 1, ULEB128),
    UNCHECKED(SUB_ULEB128, LABEL, 1, NONE),
};

static const relocation_type relaxed_types[RELAXED_COUNT] = {
    [RELAXED_DELETED] = ROW(NONE, ZERO, 0, DATA, ANY, 0, 1),
    [RELAXED_JAL] = ROW(PLT, PC, 4, CALL_TO_J, SIGNED, 21, 2),
    [RELAXED_C_JUMP] = ROW(PLT, PC, 2, CALL_TO_C_JUMP, SIGNED, 12, 2),
    [RELAXED_JALR] = ROW(PLT, ZERO, 4, CALL_TO_I, SIGNED, 12, 1),
    [RELAXED_C_LUI] = ROW(SYMBOL, ZERO, 2, C_LUI, SIGNED, 18, 1),
    [RELAXED_GPREL_I] = ROW(SYMBOL, ZERO, 4, REBASED_I, SIGNED, 12, 1),
    [RELAXED_GPREL_S] = ROW(SYMBOL, ZERO, 4, REBASED_S, SIGNED, 12, 1),
    [RELAXED_TPREL_I] = ROW(TPOFF, ZERO, 4, REBASED_I, SIGNED, 12, 1),
    [RELAXED_TPREL_S] = ROW(TPOFF, ZERO, 4, REBASED_S, SIGNED, 12, 1),
    [RELAXED_KEPT_AUIPC] = ROW(SYMBOL, PC, 4, U, SIGNED, 32, 1),
};

enum : uint32_t {
    OPCODE_MASK = 0x7f,
    OPCODE_LUI = 0x37,
    OPCODE_JAL = 0x6f,
    OPCODE_JALR = 0x67,
    OPCODE_LW = 0x2003,
    OPCODE_LD = 0x3003,
    DESTINATION_MASK = 0xf80,
    BASE_MASK = 0xf8000,
    C_NOP = 0x0001,
    C_JAL = 0x2001,
    C_LI = 0x4001,
    C_LUI = 0x6001,
    C_J = 0xa001,
};

/* ---- Fields ---- */

static uint32_t encode_s(uint32_t instruction, uint64_t value)
{
    return (instruction & 0x01fff07f) | extract_bits(value, 5, 7) << 25 |
           extract_bits(value, 0, 5) << 7;
}

static uint32_t encode_b(uint32_t instruction, uint64_t value)
{
    return (instruction & 0x01fff07f) | extract_bits(value, 12, 1) << 31 |
           extract_bits(value, 5, 6) << 25 | extract_bits(value, 1, 4) << 8 |
           extract_bits(value, 11, 1) << 7;
}

static uint32_t encode_j(uint32_t instruction, uint64_t value)
{
    return (instruction & 0xfff) | extract_bits(value, 20, 1) << 31 |
           extract_bits(value, 1, 10) << 21 | extract_bits(value, 11, 1) << 20 |
           extract_bits(value, 12, 8) << 12;
}

static uint32_t encode_c_branch(uint32_t instruction, uint64_t value)
{
    return (instruction & 0xe383) | extract_bits(value, 8, 1) << 12 |
           extract_bits(value, 3, 2) << 10 | extract_bits(value, 6, 2) << 5 |
           extract_bits(value, 1, 2) << 3 | extract_bits(value, 5, 1) << 2;
}

static uint32_t encode_c_jump(uint32_t instruction, uint64_t value)
{
    return (instruction & 0xe003) | extract_bits(value, 11, 1) << 12 |
           extract_bits(value, 4, 1) << 11 | extract_bits(value, 8, 2) << 9 |
           extract_bits(value, 10, 1) << 8 | extract_bits(value, 6, 1) << 7 |
           extract_bits(value, 7, 1) << 6 | extract_bits(value, 1, 3) << 3 |
           extract_bits(value, 5, 1) << 2;
}

/* From the first half of a LUI. C.LUI cannot load 0, to which the address may have moved down. */
static uint32_t encode_c_lui(uint32_t instruction, uint64_t value)
{
    uint32_t high = extract_bits(value + RISCV_HIGH_BIAS, 12, 6);
    return (instruction & DESTINATION_MASK) | (high ? C_LUI : C_LI) | (high >> 5) << 12 |
           (high & 0x1f) << 2;
}

ALWAYS_INLINE uint64_t encode_field(uint8_t field, uint64_t old, uint64_t value)
{
    uint32_t instruction = (uint32_t)old;
    switch (field) {
    case FIELD_I:
    case FIELD_PAIRED_I:
    case FIELD_REBASED_I:
    case FIELD_CALL_TO_I:
        return riscv_encode_i(instruction, value);
    case FIELD_S:
    case FIELD_PAIRED_S:
    case FIELD_REBASED_S:
        return encode_s(instruction, value);
    case FIELD_B:
        return encode_b(instruction, value);
    case FIELD_J:
    case FIELD_CALL_TO_J:
        return encode_j(instruction, value);
    case FIELD_C_BRANCH:
        return encode_c_branch(instruction, value);
    case FIELD_C_JUMP:
    case FIELD_CALL_TO_C_JUMP:
        return encode_c_jump(instruction, value);
    case FIELD_C_LUI:
        return encode_c_lui(instruction, value);
    case FIELD_ADD:
        return old + value;
    case FIELD_SUBTRACT:
        return old - value;
    case FIELD_SET6:
        return (old & 0xc0) | (value & 0x3f);
    case FIELD_SUBTRACT6:
        return (old & 0xc0) | ((old - value) & 0x3f);
    default:
        return old;
    }
}

ALWAYS_INLINE void write_field(const relocation_type *type, uint8_t *loc, uint64_t value)
{
    if (type->size == 4)
        store(loc, encode_field(type->field, load32(loc), value), 4);
    else if (type->size == 2)
        store(loc, encode_field(type->field, load16(loc), value), 2);
    else if (type->size == 1)
        *loc = (uint8_t)encode_field(type->field, *loc, value);
    else
        store(loc, encode_field(type->field, load32(loc) | (uint64_t)load32(loc + 4) << 32, value),
              8);
}

/* ---- High and low parts ---- */

static bool is_high_part(const relocation_context *low, size_t index)
{
    elf_relocation entry = read_input_relocation(&low->table, index);
    const relocation_type *type = get_relocation_type(low->link->target, entry.type);
    return entry.offset == low->symbol->value && type->field == FIELD_U && type->base == BASE_PC;
}

/* The two are nearly always neighbours, so the search spreads outwards. */
size_t riscv_find_high_part(const relocation_context *low)
{
    if (&low->link->sections[low->symbol->section] != low->section)
        return SIZE_MAX;
    size_t start = low->position;
    for (size_t step = 1; step <= start || start + step < low->table.count; step++) {
        if (step <= start && is_high_part(low, start - step))
            return start - step;
        if (start + step < low->table.count && is_high_part(low, start + step))
            return start + step;
    }
    return SIZE_MAX;
}

typedef struct {
    uint64_t value;
    bool is_absolute; /* an AUIPC must become a LUI */
} high_part;

/* A low address, such as that of an undefined weak symbol, may be out of the code's reach. */
static high_part compute_high_part(const section_patch *patch, const relocation_context *reloc,
                                   relocation_action action)
{
    if (action >= ACTION_TO_LOCAL_EXEC) {
        uint64_t value = get_relaxed_value(reloc, action);
        return action == ACTION_TO_LOCAL_EXEC
                   ? (high_part){value, true}
                   : (high_part){value - get_relocation_address(patch, reloc), false};
    }
    uint64_t value = compute_relocation_value(patch, reloc);
    uint64_t address = value + get_relocation_address(patch, reloc);
    if (UNLIKELY(!fits_signed(value + RISCV_HIGH_BIAS, 32)) && reloc->type->base == BASE_PC &&
        reloc->link->format.is_64 && !reloc->link->is_position_independent &&
        fits_signed(address + RISCV_HIGH_BIAS, 32))
        return (high_part){address, true};
    return (high_part){value, false};
}

static void check_high_part(const section_patch *patch, const relocation_context *reloc,
                            uint64_t value)
{
    if (LIKELY(fits_signed(value + RISCV_HIGH_BIAS, 32)) || !reloc->link->format.is_64)
        return;
    size_t error_count = patch->report->error_count;
    report_range(patch, reloc, value,
                 (value_range){(uint64_t)INT32_MIN - RISCV_HIGH_BIAS, INT32_MAX - RISCV_HIGH_BIAS});
    if (reloc->entry.type == ELF_R_RISCV_HI20 && patch->report->error_count > error_count)
        report_note(patch->report, nullptr, "compile with -mcmodel=medany");
}

static void apply_high_part(const section_patch *patch, const relocation_context *reloc,
                            relocation_action action)
{
    uint8_t *loc = patch->out + reloc->output_offset;
    high_part high = compute_high_part(patch, reloc, action);
    uint32_t instruction = load32(loc);
    check_high_part(patch, reloc, high.value);
    store(loc,
          riscv_encode_u(high.is_absolute ? (instruction & ~OPCODE_MASK) | OPCODE_LUI : instruction,
                         high.value),
          4);
}

/* Makes the instruction address `value` from tp, from the zero register, or from gp. */
static void apply_rebased(const section_patch *patch, const relocation_context *reloc,
                          uint64_t value)
{
    uint8_t *loc = patch->out + reloc->output_offset;
    uint32_t base = reloc->type->value_kind == VALUE_TPOFF ? RISCV_REGISTER_TP
                    : fits_signed(value, 12)               ? RISCV_REGISTER_ZERO
                                                           : RISCV_REGISTER_GP;
    store(loc, (load32(loc) & ~BASE_MASK) | base << 15, 4);
    store_relocation_value(
        patch, reloc,
        value - (base == RISCV_REGISTER_GP ? riscv_get_global_pointer(reloc->link) : 0),
        write_field);
}

/* In an executable, the AUIPC and the ADDI of a TLS descriptor's sequence compute or load the
 * offset from the thread pointer, and its load and call become NOPs. */
static uint32_t relax_descriptor_part(const relocation_context *reloc, uint32_t instruction,
                                      relocation_action action)
{
    if (reloc->entry.type != ELF_R_RISCV_TLSDESC_ADD_LO12)
        return RISCV_NOP;
    if (action == ACTION_TO_LOCAL_EXEC)
        return instruction;
    return (instruction & (DESTINATION_MASK | BASE_MASK)) |
           (reloc->link->format.is_64 ? OPCODE_LD : OPCODE_LW);
}

/* Follows the label of a low part to the relocation of its AUIPC. */
static bool load_high_part(const relocation_context *low, relocation_context *high)
{
    size_t index = riscv_find_high_part(low);
    *high = *low;
    return index != SIZE_MAX && relocation_load(high, index);
}

static void apply_low_part(const section_patch *patch, const relocation_context *reloc)
{
    relocation_context high;
    if (patch->report->error_count >= MAX_ERRORS_PER_REPORT)
        return;
    if (!load_high_part(reloc, &high)) {
        report_relocation(patch->report, reloc,
                          "does not refer to an AUIPC with a relocation in the same section");
        return;
    }
    relocation_action action = choose_shrunk_action(&high);
    uint8_t *loc = patch->out + reloc->output_offset;
    if (high.type == &relaxed_types[RELAXED_DELETED]) {
        high.type = &relaxed_types[reloc->type->field == FIELD_PAIRED_S ? RELAXED_GPREL_S
                                                                        : RELAXED_GPREL_I];
        high.output_offset = reloc->output_offset;
        apply_rebased(
            patch, &high,
            get_symbol_address(high.link, high.symbol, high.entry.addend + reloc->entry.addend));
        return;
    }
    if (is_symbol_dead(&high))
        return;
    if (UNLIKELY(action >= ACTION_TO_LOCAL_EXEC)) {
        store(loc, relax_descriptor_part(reloc, load32(loc), action), 4);
        if (reloc->entry.type != ELF_R_RISCV_TLSDESC_ADD_LO12)
            return;
    }
    uint64_t value = compute_high_part(patch, &high, action).value;
    uint64_t sum = value + (uint64_t)reloc->entry.addend;
    if (UNLIKELY(riscv_encode_u(0, sum) != riscv_encode_u(0, value)))
        report_relocation(patch->report, reloc,
                          "has an addend that changes the high part of the address");
    write_field(reloc->type, loc, sum);
}

/* ---- Other fields ---- */

/* A call to an undefined weak function goes to address 0. */
static void apply_call(const section_patch *patch, const relocation_context *reloc)
{
    uint8_t *loc = patch->out + reloc->output_offset;
    bool is_null = is_unresolved_weak(reloc->symbol);
    uint64_t value = is_null ? 0 : compute_relocation_value(patch, reloc);
    check_high_part(patch, reloc, value);
    store(loc, riscv_encode_u(load32(loc), value), 4);
    store(loc + 4, riscv_encode_i(load32(loc + 4) & ~(is_null ? BASE_MASK : 0), value), 4);
}

static void apply_relaxed_call(const section_patch *patch, const relocation_context *reloc)
{
    uint32_t link_register =
        load32(reloc->section->data + reloc->entry.offset + 4) & DESTINATION_MASK;
    uint8_t field = reloc->type->field;
    store(patch->out + reloc->output_offset,
          field == FIELD_CALL_TO_C_JUMP
              ? (link_register ? C_JAL : C_J)
              : link_register | (field == FIELD_CALL_TO_J ? OPCODE_JAL : OPCODE_JALR),
          reloc->type->size);
    store_relocation_value(patch, reloc, compute_relocation_value(patch, reloc), write_field);
}

/* The number keeps the size that the assembler has given it. */
static void apply_uleb128(const section_patch *patch, const relocation_context *reloc)
{
    relocation_context subtrahend = *reloc;
    uint64_t value;
    size_t size =
        leb128_decode(reloc->section->data + reloc->entry.offset,
                      min_u64(reloc->input_size - reloc->entry.offset, 10), false, &value);
    if (!size || reloc->position + 1 == reloc->table.count ||
        !relocation_load(&subtrahend, reloc->position + 1) ||
        subtrahend.entry.type != ELF_R_RISCV_SUB_ULEB128 ||
        subtrahend.entry.offset != reloc->entry.offset ||
        reloc->section->content != CONTENT_BYTES) {
        report_relocation(
            patch->report, reloc,
            "needs a ULEB128 number in a data section, and R_RISCV_SUB_ULEB128 after it");
        return;
    }
    value = compute_relocation_value(patch, reloc) - compute_relocation_value(patch, &subtrahend);
    for (size_t index = 0; index < size; index++, value >>= 7)
        patch->out[reloc->output_offset + index] =
            (uint8_t)((value & 0x7f) | (index + 1 < size ? 0x80 : 0));
    if (value && !is_symbol_dead(&subtrahend))
        report_relocation(patch->report, reloc,
                          "is out of range: the difference does not fit in the ULEB128 number");
}

/* Trimming the padding may have cut a NOP in half. */
static void rewrite_padding(const section_patch *patch, const relocation_context *reloc)
{
    if (reloc->section->content != CONTENT_SHRUNK)
        return;
    uint64_t size = get_output_offset(reloc->link, reloc->section,
                                      reloc->entry.offset + (uint64_t)reloc->entry.addend) -
                    reloc->output_offset;
    if (size == (uint64_t)reloc->entry.addend)
        return;
    uint8_t *out = patch->out + reloc->output_offset;
    for (; size >= 4; size -= 4)
        out = store(out, RISCV_NOP, 4);
    if (size >= 2)
        store(out, C_NOP, 2);
}

ALWAYS_INLINE void apply_special_field(const section_patch *patch, const relocation_context *reloc,
                                       relocation_action action)
{
    uint8_t field = reloc->type->field;
    if (field == FIELD_U)
        apply_high_part(patch, reloc, action);
    else if (field == FIELD_CALL)
        apply_call(patch, reloc);
    else if (field <= FIELD_PAIRED_CALL)
        apply_low_part(patch, reloc);
    else if (field == FIELD_ULEB128)
        apply_uleb128(patch, reloc);
    else if (field == FIELD_ALIGN)
        rewrite_padding(patch, reloc);
    else if (field <= FIELD_CALL_TO_I)
        apply_relaxed_call(patch, reloc);
    else
        apply_rebased(patch, reloc, compute_relocation_value(patch, reloc));
}

ALWAYS_INLINE void apply_one(void *patch, const relocation_context *reloc, relocation_action action)
{
    if (reloc->type->field >= FIELD_U && !is_symbol_dead(reloc))
        apply_special_field(patch, reloc, action);
    else if (reloc->type->size)
        apply_relocation(patch, reloc, action, write_field);
}

DEFINE_APPLY_RELOCATIONS(apply_relocations_64, RELA_64, choose_shrunk_action, apply_one)
DEFINE_APPLY_RELOCATIONS(apply_relocations_32, RELA_32, choose_shrunk_action, apply_one)

static bool can_relax(const relocation_context *reloc)
{
    return reloc->type->value_kind == VALUE_TLSDESC;
}

/* The psABI has no types for an address relative to gp, nor for a relaxed TLS descriptor. */
static elf_relocation get_relaxed_relocation(const relocation_context *reloc,
                                             relocation_action action)
{
    static const uint8_t numbers[RELAXED_COUNT] = {
        [RELAXED_JAL] = ELF_R_RISCV_JAL,
        [RELAXED_C_JUMP] = ELF_R_RISCV_RVC_JUMP,
        [RELAXED_JALR] = ELF_R_RISCV_LO12_I,
        [RELAXED_C_LUI] = ELF_R_RISCV_RVC_LUI,
        [RELAXED_GPREL_I] = ELF_R_RISCV_GPREL_I,
        [RELAXED_GPREL_S] = ELF_R_RISCV_GPREL_S,
        [RELAXED_TPREL_I] = ELF_R_RISCV_TPREL_I,
        [RELAXED_TPREL_S] = ELF_R_RISCV_TPREL_S,
        [RELAXED_KEPT_AUIPC] = ELF_R_RISCV_PCREL_HI20,
    };
    elf_relocation entry = reloc->entry;
    entry.type = action == ACTION_TO_LOCAL_EXEC     ? ELF_R_RISCV_TPREL_HI20
                 : action == ACTION_TO_INITIAL_EXEC ? ELF_R_RISCV_TLS_GOT_HI20
                                                    : numbers[reloc->type - relaxed_types];
    return entry.type ? entry : (elf_relocation){.offset = entry.offset};
}

/* gp reaches 2 KiB either way, and is set to cover the small data and as much else as it can. */
#define DEFAULT_SCRIPT                                                                    \
    {.before_data = "PROVIDE(__DATA_BEGIN__ = .);\n",                                     \
     .after_data =                                                                        \
         ".sdata : { PROVIDE(__SDATA_BEGIN__ = .);\n"                                     \
         "  *(.srodata.cst16) *(.srodata.cst8) *(.srodata.cst4) *(.srodata .srodata.*)\n" \
         "  *(.sdata .sdata.* .gnu.linkonce.s.*) }\n",                                    \
     .before_bss = ".sbss : { *(.sbss .sbss.* .gnu.linkonce.sb.*) }\n",                   \
     .at_end = "PROVIDE(__BSS_END__ = .);\n"                                              \
               "PROVIDE(__global_pointer$ = MIN(__SDATA_BEGIN__ + 0x800,\n"               \
               "  MAX(__DATA_BEGIN__ + 0x800, __BSS_END__ - 0x800)));\n"}

#define TARGET_MEMBERS(bits)                                                                       \
    .name = "RISC-V RV" #bits, .format_name = "elf" #bits "-littleriscv", .architecture = "riscv", \
    .machine = EM_RISCV, .format = {.is_64 = (bits) == 64}, .has_addends = true,                   \
    .has_cross_ld = true, .variant_call_tag = DT_LOPROC + 1, .max_page_size = 0x1000,              \
    .script = DEFAULT_SCRIPT,                                                                      \
    .got = {SYNTHETIC_GOT, .reserved_count = 1, .plt_reserved_count = 2,                           \
            .marks_resolver_slot = true},                                                          \
    .tls = {.dtv_bias = 0x800},                                                                    \
    .attributes = {".riscv.attributes", SHT_LOPROC + 3, .segment_type = PT_LOPROC + 3},            \
    .marker_type = ELF_R_RISCV_RELAX, .types = types, .type_count = TYPE_COUNT,                    \
    .relaxed_types = relaxed_types,                                                                \
    .dynamic = {.word = ELF_R_RISCV_##bits,                                                        \
                .relative = ELF_R_RISCV_RELATIVE,                                                  \
                .got = ELF_R_RISCV_##bits,                                                         \
                .plt = ELF_R_RISCV_JUMP_SLOT,                                                      \
                .copy = ELF_R_RISCV_COPY,                                                          \
                .irelative = ELF_R_RISCV_IRELATIVE,                                                \
                .tls_module = ELF_R_RISCV_TLS_DTPMOD##bits,                                        \
                .tls_module_offset = ELF_R_RISCV_TLS_DTPREL##bits,                                 \
                .tls_offset = ELF_R_RISCV_TLS_TPREL##bits,                                         \
                .tls_descriptor = ELF_R_RISCV_TLSDESC},                                            \
    .apply_relocations = apply_relocations_##bits, .can_relax = can_relax,                         \
    .get_relaxed_relocation = get_relaxed_relocation, .relax_section = riscv_relax_section,        \
    .trim_alignment = riscv_trim_alignment, .merge_attributes = riscv_merge_attributes,            \
    .select_plt = riscv_select_plt

const link_target target_riscv64 = {
    TARGET_MEMBERS(64),
    .interpreter = "/lib/ld-linux-riscv64-lp64d.so.1",
    .library_directories = {"=/usr/local/lib/riscv64-linux-gnu", "=/usr/lib/riscv64-linux-gnu",
                            "=/usr/riscv64-linux-gnu/lib", "=/usr/lib64", "=/usr/lib"},
};

const link_target target_riscv32 = {
    TARGET_MEMBERS(32),
    .interpreter = "/lib/ld-linux-riscv32-ilp32d.so.1",
    .library_directories = {"=/usr/local/lib", "=/usr/lib32", "=/usr/lib"},
};
