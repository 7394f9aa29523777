/* AArch64: its relocation types and instruction fields, and the relaxation of TLS sequences. */
#include "link/target/aarch64.h"

#include "elf/relocation_types.h"

enum : uint8_t {
    FIELD_DATA,
    FIELD_NONE, /* only marks an instruction */
    FIELD_ADR,
    FIELD_ADRP,
    FIELD_LO12, /* scaled by the alignment */
    FIELD_HI12,
    FIELD_LO15,
    FIELD_IMM14,
    FIELD_IMM19,
    FIELD_IMM26,
    FIELD_MOVW_0, /* 16 bits of the value, counting from the lowest */
    FIELD_MOVW_1,
    FIELD_MOVW_2,
    FIELD_MOVW_3,
    FIELD_SIGNED_0, /* the same, and the sign selects MOVZ or MOVN */
    FIELD_SIGNED_1,
    FIELD_SIGNED_2,
    FIELD_SIGNED_3,
};

#define DATA(name, value, base, size, range) \
    [ELF_R_AARCH64_##                        \
        name] = {VALUE_##value, BASE_##base, size, RANGE_##range, .bit_count = 8 * (size)}
#define CODE(name, value, base, field, range, bit_count, alignment)                       \
    [ELF_R_AARCH64_##name] = {VALUE_##value, BASE_##base,    4, RANGE_##range, bit_count, \
                              FIELD_##field, (alignment) - 1}
#define UNCHECKED(name, value, base, field) CODE(name, value, base, field, ANY, 0, 1)
#define PAGE(name, value) CODE(name, value, PC_PAGE, ADRP, SIGNED, 33, 1)
#define PAGE_OFFSET(name, value, alignment) CODE(name, value, PAGE_OFFSET, LO12, ANY, 0, alignment)
#define ADR(name, value) CODE(name, value, PC, ADR, SIGNED, 21, 1)
#define LITERAL(name, value) CODE(name, value, PC, IMM19, SIGNED, 21, 4)

/* A 32-bit offset of a GOT entry, in two instructions. */
#define GOT_MOVW(prefix, value)                             \
    CODE(prefix##_G1, value, GOT, SIGNED_1, SIGNED, 33, 1), \
        UNCHECKED(prefix##_G0_NC, value, GOT, MOVW_0)

/* The types for a value in up to three move instructions, of which the first is checked. */
#define SIGNED_MOVW(prefix, value, base)                         \
    CODE(prefix##_G0, value, base, SIGNED_0, SIGNED, 17, 1),     \
        UNCHECKED(prefix##_G0_NC, value, base, MOVW_0),          \
        CODE(prefix##_G1, value, base, SIGNED_1, SIGNED, 33, 1), \
        UNCHECKED(prefix##_G1_NC, value, base, MOVW_1),          \
        CODE(prefix##_G2, value, base, SIGNED_2, SIGNED, 49, 1)

#define TLS_LO12(name, value, alignment)                    \
    CODE(name, value, ZERO, LO12, UNSIGNED, 12, alignment), \
        CODE(name##_NC, value, ZERO, LO12, ANY, 0, alignment)

/* The types for an offset from the thread pointer, or from the module's TLS block. */
#define TLS_OFFSET(model, offset, value)                                       \
    SIGNED_MOVW(model##_MOVW_##offset, value, ZERO),                           \
        CODE(model##_ADD_##offset##_HI12, value, ZERO, HI12, UNSIGNED, 24, 1), \
        TLS_LO12(model##_ADD_##offset##_LO12, value, 1),                       \
        TLS_LO12(model##_LDST8_##offset##_LO12, value, 1),                     \
        TLS_LO12(model##_LDST16_##offset##_LO12, value, 2),                    \
        TLS_LO12(model##_LDST32_##offset##_LO12, value, 4),                    \
        TLS_LO12(model##_LDST64_##offset##_LO12, value, 8),                    \
        TLS_LO12(model##_LDST128_##offset##_LO12, value, 16)

static constexpr size_t TYPE_COUNT = ELF_R_AARCH64_TLSLD_LDST128_DTPREL_LO12_NC + 1;

static const relocation_type types[TYPE_COUNT + 1] = {
    DATA(NONE, NONE, ZERO, 0, ANY),
    DATA(NULL, NONE, ZERO, 0, ANY),
    DATA(ABS64, SYMBOL, ZERO, 8, ANY),
    DATA(ABS32, SYMBOL, ZERO, 4, EITHER),
    DATA(ABS16, SYMBOL, ZERO, 2, EITHER),
    DATA(PREL64, SYMBOL, PC, 8, ANY),
    DATA(PREL32, SYMBOL, PC, 4, SIGNED),
    DATA(PREL16, SYMBOL, PC, 2, SIGNED),
    DATA(PLT32, PLT, PC, 4, SIGNED),
    DATA(GOTPCREL32, GOT_ENTRY, PC, 4, SIGNED),
    DATA(GOTREL64, SYMBOL, GOT, 8, ANY),
    DATA(GOTREL32, SYMBOL, GOT, 4, SIGNED),
    CODE(MOVW_UABS_G0, SYMBOL, ZERO, MOVW_0, UNSIGNED, 16, 1),
    CODE(MOVW_UABS_G1, SYMBOL, ZERO, MOVW_1, UNSIGNED, 32, 1),
    CODE(MOVW_UABS_G2, SYMBOL, ZERO, MOVW_2, UNSIGNED, 48, 1),
    UNCHECKED(MOVW_UABS_G0_NC, SYMBOL, ZERO, MOVW_0),
    UNCHECKED(MOVW_UABS_G1_NC, SYMBOL, ZERO, MOVW_1),
    UNCHECKED(MOVW_UABS_G2_NC, SYMBOL, ZERO, MOVW_2),
    UNCHECKED(MOVW_UABS_G3, SYMBOL, ZERO, MOVW_3),
    CODE(MOVW_SABS_G0, SYMBOL, ZERO, SIGNED_0, SIGNED, 17, 1),
    CODE(MOVW_SABS_G1, SYMBOL, ZERO, SIGNED_1, SIGNED, 33, 1),
    CODE(MOVW_SABS_G2, SYMBOL, ZERO, SIGNED_2, SIGNED, 49, 1),
    SIGNED_MOVW(MOVW_PREL, SYMBOL, PC),
    UNCHECKED(MOVW_PREL_G2_NC, SYMBOL, PC, MOVW_2),
    UNCHECKED(MOVW_PREL_G3, SYMBOL, PC, SIGNED_3),
    LITERAL(LD_PREL_LO19, SYMBOL),
    ADR(ADR_PREL_LO21, SYMBOL),
    PAGE(ADR_PREL_PG_HI21, SYMBOL),
    UNCHECKED(ADR_PREL_PG_HI21_NC, SYMBOL, PC_PAGE, ADRP),
    PAGE_OFFSET(ADD_ABS_LO12_NC, SYMBOL, 1),
    PAGE_OFFSET(LDST8_ABS_LO12_NC, SYMBOL, 1),
    PAGE_OFFSET(LDST16_ABS_LO12_NC, SYMBOL, 2),
    PAGE_OFFSET(LDST32_ABS_LO12_NC, SYMBOL, 4),
    PAGE_OFFSET(LDST64_ABS_LO12_NC, SYMBOL, 8),
    PAGE_OFFSET(LDST128_ABS_LO12_NC, SYMBOL, 16),
    CODE(TSTBR14, PLT, PC, IMM14, SIGNED, 16, 4),
    LITERAL(CONDBR19, PLT),
    CODE(JUMP26, PLT, PC, IMM26, SIGNED, 28, 4),
    CODE(CALL26, PLT, PC, IMM26, SIGNED, 28, 4),
    SIGNED_MOVW(MOVW_GOTOFF, GOT_ENTRY, GOT),
    UNCHECKED(MOVW_GOTOFF_G2_NC, GOT_ENTRY, GOT, MOVW_2),
    UNCHECKED(MOVW_GOTOFF_G3, GOT_ENTRY, GOT, SIGNED_3),
    LITERAL(GOT_LD_PREL19, GOT_ENTRY),
    CODE(LD64_GOTOFF_LO15, GOT_ENTRY, GOT, LO15, UNSIGNED, 15, 8),
    CODE(LD64_GOTPAGE_LO15, GOT_ENTRY, GOT_PAGE, LO15, UNSIGNED, 15, 8),
    PAGE(ADR_GOT_PAGE, GOT_ENTRY),
    PAGE_OFFSET(LD64_GOT_LO12_NC, GOT_ENTRY, 8),
    ADR(TLSGD_ADR_PREL21, TLSGD),
    PAGE(TLSGD_ADR_PAGE21, TLSGD),
    PAGE_OFFSET(TLSGD_ADD_LO12_NC, TLSGD, 1),
    GOT_MOVW(TLSGD_MOVW, TLSGD),
    ADR(TLSLD_ADR_PREL21, TLSLD),
    PAGE(TLSLD_ADR_PAGE21, TLSLD),
    PAGE_OFFSET(TLSLD_ADD_LO12_NC, TLSLD, 1),
    GOT_MOVW(TLSLD_MOVW, TLSLD),
    LITERAL(TLSLD_LD_PREL19, TLSLD),
    TLS_OFFSET(TLSLD, DTPREL, DTPOFF),
    GOT_MOVW(TLSIE_MOVW_GOTTPREL, GOTTP),
    PAGE(TLSIE_ADR_GOTTPREL_PAGE21, GOTTP),
    PAGE_OFFSET(TLSIE_LD64_GOTTPREL_LO12_NC, GOTTP, 8),
    LITERAL(TLSIE_LD_GOTTPREL_PREL19, GOTTP),
    TLS_OFFSET(TLSLE, TPREL, TPOFF),
    LITERAL(TLSDESC_LD_PREL19, TLSDESC),
    ADR(TLSDESC_ADR_PREL21, TLSDESC),
    PAGE(TLSDESC_ADR_PAGE21, TLSDESC),
    PAGE_OFFSET(TLSDESC_LD64_LO12, TLSDESC, 8),
    PAGE_OFFSET(TLSDESC_ADD_LO12, TLSDESC, 1),
    GOT_MOVW(TLSDESC_OFF, TLSDESC),
    UNCHECKED(TLSDESC_LDR, TLSDESC_CALL, ZERO, NONE),
    UNCHECKED(TLSDESC_ADD, TLSDESC_CALL, ZERO, NONE),
    UNCHECKED(TLSDESC_CALL, TLSDESC_CALL, ZERO, NONE),
};

enum : uint32_t {
    MOVZ_BIT = 1 << 30,        /* clear in MOVN */
    MOVZ_SHIFTED = 0xd2a00000, /* movz x0, #0, lsl 16 */
    MOVK = 0xf2800000,
    LDR_LITERAL = 0x58000000,
    REGISTER_MASK = 0x1f,
};

/* ---- Fields ---- */

static uint32_t encode_move(uint32_t instruction, uint64_t value, unsigned group)
{
    return (instruction & 0xffe0001f) | extract_bits(value, 16 * group, 16) << 5;
}

ALWAYS_INLINE uint32_t encode_field(const relocation_type *type, uint32_t instruction,
                                    uint64_t value)
{
    switch (type->field) {
    case FIELD_NONE:
        return instruction;
    case FIELD_ADR:
        return aarch64_encode_adr(instruction, value);
    case FIELD_ADRP:
        return aarch64_encode_adr(instruction, value >> 12);
    case FIELD_LO12:
        return aarch64_encode_low_bits(instruction, value,
                                       (unsigned)__builtin_ctz(type->alignment_mask + 1U));
    case FIELD_HI12:
        return aarch64_encode_low_bits(instruction, value >> 12, 0);
    case FIELD_LO15:
        return aarch64_encode_low_bits(instruction, value >> 3, 0);
    case FIELD_IMM14:
        return (instruction & 0xfff8001f) | extract_bits(value, 2, 14) << 5;
    case FIELD_IMM19:
        return (instruction & 0xff00001f) | extract_bits(value, 2, 19) << 5;
    case FIELD_IMM26:
        return aarch64_encode_branch(instruction, value);
    default:
        break;
    }
    if (type->field < FIELD_SIGNED_0)
        return encode_move(instruction, value, type->field - FIELD_MOVW_0);
    return (int64_t)value < 0
               ? encode_move(instruction & ~MOVZ_BIT, ~value, type->field - FIELD_SIGNED_0)
               : encode_move(instruction | MOVZ_BIT, value, type->field - FIELD_SIGNED_0);
}

ALWAYS_INLINE void write_field(const relocation_type *type, uint8_t *loc, uint64_t value)
{
    store(loc, encode_field(type, load32(loc), value), 4);
}

/* ---- TLS relaxation ---- */

/* Whether the relocation at `index` and the next are "adrp xN, ...; ldr xN, [xN, ...]". */
static bool is_initial_exec_pair(const relocation_context *reloc, size_t index)
{
    if (index >= reloc->table.count - 1)
        return false;
    elf_relocation page = read_input_relocation(&reloc->table, index);
    elf_relocation load = read_input_relocation(&reloc->table, index + 1);
    if (page.type != ELF_R_AARCH64_TLSIE_ADR_GOTTPREL_PAGE21 ||
        load.type != ELF_R_AARCH64_TLSIE_LD64_GOTTPREL_LO12_NC || page.symbol != load.symbol ||
        load.offset < 4 || load.offset - 4 != page.offset || load.offset > reloc->input_size - 4)
        return false;
    uint32_t base = load32(reloc->section->data + page.offset) & REGISTER_MASK;
    return extract_bits(load32(reloc->section->data + load.offset), 0, 10) == (base << 5 | base);
}

static bool can_relax(const relocation_context *reloc)
{
    relocation_value_kind kind = reloc->type->value_kind;
    if (kind == VALUE_GOTTP)
        return is_initial_exec_pair(reloc, reloc->position) ||
               is_initial_exec_pair(reloc, reloc->position - 1);
    return kind == VALUE_TLSDESC || kind == VALUE_TLSDESC_CALL;
}

typedef struct {
    uint32_t instruction;
    uint32_t type; /* the relocation that completes it */
} relaxed_instruction;

/* The sequence becomes "movz; movk", and NOPs. */
static relaxed_instruction relax_to_local_exec(uint32_t type, uint32_t instruction)
{
    uint32_t result = types[type].value_kind == VALUE_GOTTP ? instruction & REGISTER_MASK : 0;
    switch (type) {
    case ELF_R_AARCH64_TLSIE_ADR_GOTTPREL_PAGE21:
    case ELF_R_AARCH64_TLSDESC_ADR_PAGE21:
    case ELF_R_AARCH64_TLSDESC_LD_PREL19:
    case ELF_R_AARCH64_TLSDESC_OFF_G1:
        return (relaxed_instruction){MOVZ_SHIFTED | result, ELF_R_AARCH64_TLSLE_MOVW_TPREL_G1};
    case ELF_R_AARCH64_TLSIE_LD64_GOTTPREL_LO12_NC:
    case ELF_R_AARCH64_TLSDESC_LD64_LO12:
    case ELF_R_AARCH64_TLSDESC_ADR_PREL21:
    case ELF_R_AARCH64_TLSDESC_OFF_G0_NC:
        return (relaxed_instruction){MOVK | result, ELF_R_AARCH64_TLSLE_MOVW_TPREL_G0_NC};
    default:
        return (relaxed_instruction){AARCH64_NOP, ELF_R_AARCH64_NONE};
    }
}

/* The sequence loads x0 from the GOT, in the small, tiny or large code model. */
static relaxed_instruction relax_to_initial_exec(uint32_t type, uint32_t instruction)
{
    uint32_t load_x0 = instruction & ~REGISTER_MASK;
    switch (type) {
    case ELF_R_AARCH64_TLSDESC_ADR_PAGE21:
        return (relaxed_instruction){instruction, ELF_R_AARCH64_TLSIE_ADR_GOTTPREL_PAGE21};
    case ELF_R_AARCH64_TLSDESC_LD64_LO12:
        return (relaxed_instruction){load_x0, ELF_R_AARCH64_TLSIE_LD64_GOTTPREL_LO12_NC};
    case ELF_R_AARCH64_TLSDESC_LD_PREL19:
        return (relaxed_instruction){LDR_LITERAL, ELF_R_AARCH64_TLSIE_LD_GOTTPREL_PREL19};
    case ELF_R_AARCH64_TLSDESC_OFF_G1:
        return (relaxed_instruction){instruction, ELF_R_AARCH64_TLSIE_MOVW_GOTTPREL_G1};
    case ELF_R_AARCH64_TLSDESC_OFF_G0_NC:
        return (relaxed_instruction){instruction, ELF_R_AARCH64_TLSIE_MOVW_GOTTPREL_G0_NC};
    case ELF_R_AARCH64_TLSDESC_LDR:
        return (relaxed_instruction){load_x0, ELF_R_AARCH64_NONE};
    default:
        return (relaxed_instruction){AARCH64_NOP, ELF_R_AARCH64_NONE};
    }
}

static relaxed_instruction get_relaxed_instruction(const relocation_context *reloc,
                                                   relocation_action action)
{
    uint32_t instruction = load32(reloc->section->data + reloc->entry.offset);
    return action == ACTION_TO_LOCAL_EXEC ? relax_to_local_exec(reloc->entry.type, instruction)
                                          : relax_to_initial_exec(reloc->entry.type, instruction);
}

static void relax_code(const section_patch *patch, const relocation_context *reloc,
                       relocation_action action, uint64_t value)
{
    relaxed_instruction relaxed = get_relaxed_instruction(reloc, action);
    store(patch->out + reloc->output_offset, relaxed.instruction, 4);
    relocation_context replacement = *reloc;
    replacement.type = &types[relaxed.type];
    store_relocation_value(patch, &replacement, subtract_base(patch, &replacement, value),
                           write_field);
}

static elf_relocation get_relaxed_relocation(const relocation_context *reloc,
                                             relocation_action action)
{
    elf_relocation entry = reloc->entry;
    entry.type = get_relaxed_instruction(reloc, action).type;
    return entry.type ? entry : (elf_relocation){.offset = entry.offset};
}

/* ---- Applying ---- */

/* A call to an undefined weak function does nothing. */
ALWAYS_INLINE void apply_branch(const section_patch *patch, const relocation_context *reloc)
{
    if (UNLIKELY(is_unresolved_weak(reloc->symbol))) {
        store(patch->out + reloc->output_offset, AARCH64_NOP, 4);
        return;
    }
    uint64_t address = get_relocation_address(patch, reloc);
    uint64_t distance =
        get_branch_target(reloc->link, reloc->symbol, reloc->entry.addend) - address;
    if (UNLIKELY(!fits_signed(distance, AARCH64_BRANCH_BIT_COUNT)) &&
        reloc->type->field == FIELD_IMM26)
        distance = aarch64_redirect_branch(reloc, address, distance);
    store_relocation_value(patch, reloc, distance, write_field);
}

/* Where address 0 is out of reach, ADR and ADRP become MOVZ. Code tests the address before a load.
 */
static void apply_to_unresolved_weak(const section_patch *patch, const relocation_context *reloc)
{
    uint8_t *loc = patch->out + reloc->output_offset;
    uint64_t value = compute_relocation_value(patch, reloc);
    if (is_in_range(reloc->type, value))
        store_relocation_value(patch, reloc, value, write_field);
    else if (reloc->type->field == FIELD_IMM19)
        write_field(reloc->type, loc, 0);
    else if ((reloc->type->field == FIELD_ADR || reloc->type->field == FIELD_ADRP) &&
             !reloc->entry.addend)
        store(loc, MOVZ_SHIFTED | (load32(loc) & REGISTER_MASK), 4);
    else
        report_out_of_range(patch, reloc, value);
}

/* In an instruction, the addend would belong to the GOT entry's contents, not to its address. */
static bool has_got_addend(const relocation_context *reloc)
{
    relocation_value_kind kind = reloc->type->value_kind;
    return reloc->entry.addend && reloc->type->field && kind != VALUE_DTPOFF && kind != VALUE_TPOFF;
}

/* RELR has no addends, and so needs the value in place. */
static bool is_left_to_loader(const linker *link)
{
    return link->options->target.leaves_dynamic_relocations && !link->options->uses_relr;
}

ALWAYS_INLINE void apply_one(void *context, const relocation_context *reloc,
                             relocation_action action)
{
    const section_patch *patch = context;
    relocation_value_kind kind = reloc->type->value_kind;
    if (kind == VALUE_PLT && reloc->type->field && !is_symbol_dead(reloc))
        apply_branch(patch, reloc);
    else if (UNLIKELY(is_unresolved_weak(reloc->symbol)) && kind == VALUE_SYMBOL &&
             action == ACTION_PLAIN)
        apply_to_unresolved_weak(patch, reloc);
    else if (UNLIKELY(kind > VALUE_PLT) && has_got_addend(reloc))
        report_relocation(patch->report, reloc, "has an addend, which a GOT entry cannot have");
    else if (action != ACTION_DYNAMIC_RELATIVE || !is_left_to_loader(reloc->link))
        apply_relocation(patch, reloc, action, write_field);
}

DEFINE_APPLY_RELOCATIONS(relocate_section, RELA_64, choose_action, apply_one)

const link_target target_aarch64 = {
    .name = "AArch64",
    .format_name = "elf64-littleaarch64",
    .architecture = "aarch64",
    .machine = EM_AARCH64,
    .format = {.is_64 = true},
    .has_addends = true,
    .has_cross_ld = true,
    .feature_property = GNU_PROPERTY_AARCH64_FEATURE_1_AND,
    .variant_call_tag = DT_AARCH64_VARIANT_PCS,
    .max_page_size = 0x10000,
    .interpreter = "/lib/ld-linux-aarch64.so.1",
    .library_directories = {"=/usr/local/lib/aarch64-linux-gnu", "=/usr/lib/aarch64-linux-gnu",
                            "=/usr/aarch64-linux-gnu/lib", "=/usr/lib64", "=/usr/lib"},
    .script = {.before_bss = NEWLIB_BSS_START_SCRIPT, .at_end = NEWLIB_END_SCRIPT},
    .got = {SYNTHETIC_GOT, .reserved_count = 1, .plt_reserved_count = 3},
    .tls = {.tcb_size = 16},
    .attributes = {.section_type = SHT_LOPROC + 3},
    .sframe = {2, 0, ELF_R_AARCH64_PREL32, ELF_R_AARCH64_PREL64},
    .types = types,
    .type_count = TYPE_COUNT,
    .dynamic = {.word = ELF_R_AARCH64_ABS64,
                .relative = ELF_R_AARCH64_RELATIVE,
                .got = ELF_R_AARCH64_GLOB_DAT,
                .plt = ELF_R_AARCH64_JUMP_SLOT,
                .copy = ELF_R_AARCH64_COPY,
                .irelative = ELF_R_AARCH64_IRELATIVE,
                .tls_module = ELF_R_AARCH64_TLS_DTPMOD64,
                .tls_module_offset = ELF_R_AARCH64_TLS_DTPREL64,
                .tls_offset = ELF_R_AARCH64_TLS_TPREL64,
                .tls_descriptor = ELF_R_AARCH64_TLSDESC},
    .apply_relocations = relocate_section,
    .can_relax = can_relax,
    .relax = relax_code,
    .get_relaxed_relocation = get_relaxed_relocation,
    .finish_properties = aarch64_finish_properties,
    .select_plt = aarch64_select_plt,
    .thunks = &aarch64_thunks,
};
