/* Arm, in its A, R and M profiles: the relocation types, interworking, and TLS descriptors.
 *
 * Bit 0 of a function's address says that it is Thumb code. A call becomes BL or BLX according to
 * its destination; any other branch that must change state goes through a thunk. */
#include "link/target/arm.h"

#include "link/section/input_sections.h"

#define ROW(value, base, size, field, range, bit_count) \
    {VALUE_##value, BASE_##base, size, RANGE_##range, bit_count, field, 0}
#define TYPE(name, ...) [ELF_R_ARM_##name] = ROW(__VA_ARGS__)
#define WORD(name, value, base) TYPE(name, value, base, 4, ARM_FIELD_DATA, ANY, 0)
#define CODE(name, base, size, field) TYPE(name, SYMBOL, base, size, field, ANY, 0)
#define BRANCH(name, size, field, bit_count) TYPE(name, PLT, PC, size, field, SIGNED, bit_count)

/* `bit_count` is the number of the group. */
#define GROUP(name, field, group) TYPE(name, SYMBOL, PC, 4, ARM_FIELD_##field, ANY, group)
#define GROUPS(field) \
    GROUP(field##_PC_G0, field, 0), GROUP(field##_PC_G1, field, 1), GROUP(field##_PC_G2, field, 2)

static constexpr size_t TYPE_COUNT = ELF_R_ARM_THM_ALU_ABS_G3_NC + 1;

static const relocation_type types[TYPE_COUNT + 1] = {
    TYPE(NONE, NONE, ZERO, 0, ARM_FIELD_DATA, ANY, 0),
    TYPE(V4BX, NONE, ZERO, 0, ARM_FIELD_DATA, ANY, 0),
    WORD(ABS32, SYMBOL, ZERO),
    WORD(REL32, SYMBOL, PC),
    WORD(TARGET1, SYMBOL, ZERO),
    WORD(TARGET2, GOT_ENTRY, PC),
    TYPE(ABS16, SYMBOL, ZERO, 2, ARM_FIELD_DATA, EITHER, 16),
    TYPE(ABS8, SYMBOL, ZERO, 1, ARM_FIELD_DATA, EITHER, 8),
    TYPE(PREL31, PLT, PC, 4, ARM_FIELD_PREL31, SIGNED, 31),
    WORD(GOTOFF32, SYMBOL, GOT),
    WORD(BASE_PREL, GOT_BASE, PC),
    WORD(GOT_BREL, GOT_ENTRY, GOT),
    WORD(GOT_PREL, GOT_ENTRY, PC),
    WORD(GOT_ABS, GOT_ENTRY, ZERO),
    BRANCH(PC24, 4, ARM_FIELD_BRANCH, 26),
    BRANCH(PLT32, 4, ARM_FIELD_BRANCH, 26),
    BRANCH(CALL, 4, ARM_FIELD_BRANCH, 26),
    BRANCH(JUMP24, 4, ARM_FIELD_BRANCH, 26),
    BRANCH(THM_CALL, 4, THUMB_FIELD_BRANCH24, 25),
    BRANCH(THM_JUMP24, 4, THUMB_FIELD_BRANCH24, 25),
    BRANCH(THM_JUMP19, 4, THUMB_FIELD_BRANCH19, 21),
    BRANCH(THM_JUMP11, 2, THUMB_FIELD_JUMP11, 12),
    BRANCH(THM_JUMP8, 2, THUMB_FIELD_JUMP8, 9),
    TYPE(THM_JUMP6, PLT, PC, 2, THUMB_FIELD_JUMP6, UNSIGNED, 7),
    CODE(MOVW_ABS_NC, ZERO, 4, ARM_FIELD_MOVW),
    CODE(MOVT_ABS, ZERO, 4, ARM_FIELD_MOVT),
    CODE(MOVW_PREL_NC, PC, 4, ARM_FIELD_MOVW),
    CODE(MOVT_PREL, PC, 4, ARM_FIELD_MOVT),
    CODE(THM_MOVW_ABS_NC, ZERO, 4, THUMB_FIELD_MOVW),
    CODE(THM_MOVT_ABS, ZERO, 4, THUMB_FIELD_MOVT),
    CODE(THM_MOVW_PREL_NC, PC, 4, THUMB_FIELD_MOVW),
    CODE(THM_MOVT_PREL, PC, 4, THUMB_FIELD_MOVT),
    CODE(THM_ALU_ABS_G0_NC, ZERO, 2, THUMB_FIELD_BYTE_0),
    CODE(THM_ALU_ABS_G1_NC, ZERO, 2, THUMB_FIELD_BYTE_1),
    CODE(THM_ALU_ABS_G2_NC, ZERO, 2, THUMB_FIELD_BYTE_2),
    CODE(THM_ALU_ABS_G3_NC, ZERO, 2, THUMB_FIELD_BYTE_3),
    CODE(THM_ALU_PREL_11_0, PC_WORD, 4, THUMB_FIELD_ADR),
    CODE(THM_PC12, PC_WORD, 4, THUMB_FIELD_PC12),
    [ELF_R_ARM_THM_PC8] = {VALUE_SYMBOL, BASE_PC_WORD, 2, RANGE_UNSIGNED, 10, THUMB_FIELD_PC8, 3},
    GROUP(ALU_PC_G0_NC, UNCHECKED_ALU, 0),
    GROUP(ALU_PC_G1_NC, UNCHECKED_ALU, 1),
    GROUPS(ALU),
    GROUPS(LDR),
    GROUPS(LDRS),
    GROUPS(LDC),
    WORD(TLS_GD32, TLSGD, PC),
    WORD(TLS_LDM32, TLSLD, PC),
    WORD(TLS_LDO32, DTPOFF, ZERO),
    WORD(TLS_DTPOFF32, DTPOFF, ZERO),
    WORD(TLS_IE32, GOTTP, PC),
    WORD(TLS_LE32, TPOFF, ZERO),
    WORD(TLS_GOTDESC, TLSDESC, PC),
    TYPE(TLS_CALL, TLSDESC_CALL, PC, 4, ARM_FIELD_BRANCH, SIGNED, 26),
    TYPE(THM_TLS_CALL, TLSDESC_CALL, PC, 4, THUMB_FIELD_BRANCH24, SIGNED, 25),
};

enum : uint32_t {
    ARM_BL = 0xeb000000,
    ARM_BLX = 0xfa000000,
    ARM_CONDITION_MASK = 0xf0000000,
    ARM_NOP = 0x0320f000,
    ARM_MOV_R0_R0 = 0x01a00000,
    ARM_ALWAYS = 0xe0000000,
    ARM_LDR_R0_PC_R0 = 0xe79f0000,
    THUMB_BL_BIT = 1 << 28, /* clear in BLX */
    THUMB_NOP_W = 0x8000f3af,
    THUMB_SKIP_NOP = 0xbf00e000,      /* b .+4; nop */
    THUMB_ADD_R0_PC_LDR = 0x68004478, /* add r0, pc; ldr r0, [r0] */
};

/* ---- Addends ---- */

static uint32_t load_field(const relocation_type *type, const uint8_t *loc)
{
    return type->size == 4 ? load32(loc) : type->size == 2 ? load16(loc) : type->size ? *loc : 0;
}

/* The platform decides what these two types stand for, in constructor and exception tables. */
static const relocation_type *resolve_platform_type(const linker *link, uint32_t number)
{
    const link_target_options *options = &link->options->target;
    if (number == ELF_R_ARM_TARGET1)
        return &types[options->has_relative_target1 ? ELF_R_ARM_REL32 : ELF_R_ARM_ABS32];
    link_target2 kind = options->target2                 ? options->target2
                        : link->emulation->is_bare_metal ? LINK_TARGET2_RELATIVE
                                                         : LINK_TARGET2_GOT;
    return &types[kind == LINK_TARGET2_RELATIVE ? ELF_R_ARM_REL32
                  : kind == LINK_TARGET2_GOT    ? ELF_R_ARM_GOT_PREL
                                                : ELF_R_ARM_ABS32];
}

static void read_addend(relocation_context *reloc)
{
    if (reloc->entry.type == ELF_R_ARM_TARGET1 || reloc->entry.type == ELF_R_ARM_TARGET2)
        reloc->type = resolve_platform_type(reloc->link, reloc->entry.type);
    const relocation_type *type = reloc->type;
    uint32_t contents = load_field(type, reloc->section->data + reloc->entry.offset);
    reloc->entry.addend = type->field  ? arm_decode_field(type->field, contents)
                          : type->size ? sign_extend(contents, 8U * type->size)
                                       : 0;
}

/* An instruction for a part of a value holds the whole addend. */
static bool write_addend(const relocation_type *type, uint8_t *loc, int64_t addend)
{
    relocation_type whole = *type;
    whole.bit_count = 0;
    whole.field = type->field == ARM_FIELD_MOVT     ? ARM_FIELD_MOVW
                  : type->field == THUMB_FIELD_MOVT ? THUMB_FIELD_MOVW
                  : type->field >= THUMB_FIELD_BYTE_0 && type->field <= THUMB_FIELD_BYTE_3
                      ? THUMB_FIELD_BYTE_0
                      : type->field;
    uint32_t instruction = load_field(type, loc);
    arm_encode_field(&whole, &instruction, (uint64_t)addend);
    store(loc, instruction, type->size);
    return arm_decode_field(type->field, instruction) == addend;
}

/* ---- Applying ---- */

static void apply_field(const section_patch *patch, const relocation_context *reloc,
                        uint32_t instruction, uint64_t value)
{
    const relocation_type *type = reloc->type;
    if (reloc->symbol->type == STT_FUNC &&
        (type->field == THUMB_FIELD_PC8 || type->field == THUMB_FIELD_PC12))
        value &= ~UINT64_C(1); /* a load ignores the state */
    check_range(patch, reloc, value);
    if (UNLIKELY(value & type->alignment_mask))
        report_misaligned(patch, reloc, value);
    if (UNLIKELY(!arm_encode_field(type, &instruction, value)))
        report_unencodable(patch, reloc, (uint64_t)(int32_t)value);
    store(patch->out + reloc->output_offset, instruction, type->size);
}

static uint32_t get_nop(const relocation_context *reloc, uint32_t instruction)
{
    uint32_t features = reloc->link->features;
    if (reloc->type->field != ARM_FIELD_BRANCH)
        return features & ARM_HAS_THUMB2 ? THUMB_NOP_W : THUMB_SKIP_NOP;
    return (uint32_t)min_u64(instruction & ARM_CONDITION_MASK, ARM_ALWAYS) |
           (features & ARM_HAS_NOP ? ARM_NOP : ARM_MOV_R0_R0);
}

/* A call to an undefined weak function does nothing. */
static void apply_branch(const section_patch *patch, const relocation_context *reloc)
{
    uint8_t *loc = patch->out + reloc->output_offset;
    uint32_t instruction = load32(loc);
    if (UNLIKELY(is_unresolved_weak(reloc->symbol))) {
        store(loc, get_nop(reloc, instruction), 4);
        return;
    }
    arm_branch branch = arm_resolve_branch(reloc, get_relocation_address(patch, reloc));
    if (reloc->type->field == ARM_FIELD_BRANCH && branch.is_thumb)
        instruction = ARM_BLX | extract_bits(branch.distance, 1, 1) << 24;
    else if (reloc->type->field == ARM_FIELD_BRANCH && instruction >= ARM_CONDITION_MASK)
        instruction = ARM_BL;
    else if (reloc->entry.type == ELF_R_ARM_THM_CALL || reloc->entry.type == ELF_R_ARM_THM_TLS_CALL)
        instruction = branch.is_thumb ? instruction | THUMB_BL_BIT : instruction & ~THUMB_BL_BIT;
    relocation_type short_call = *reloc->type;
    relocation_context limited;
    if (UNLIKELY(!(reloc->link->features & ARM_HAS_LONG_THUMB_BL)) &&
        reloc->type->field == THUMB_FIELD_BRANCH24) {
        short_call.bit_count = 23;
        limited = *reloc;
        limited.type = &short_call;
        reloc = &limited;
    }
    if (UNLIKELY(!branch.is_possible))
        report_relocation(patch->report, reloc,
                          "needs a veneer, which code outside an executable section cannot have");
    apply_field(patch, reloc, instruction, branch.distance);
}

/* The addend of R_ARM_TLS_GOTDESC is the distance from the call, plus 1 in Thumb code. The word
 * must count from the return address; once relaxed, from the PC that the call's replacement reads.
 */
static uint64_t get_descriptor_word(const section_patch *patch, const relocation_context *reloc,
                                    uint64_t target, bool is_relaxed)
{
    bool is_thumb = reloc->entry.addend & 1;
    uint64_t bias = is_relaxed ? (is_thumb ? 5 : 8) : (is_thumb ? 6 : 4);
    return target + (uint64_t)reloc->entry.addend - get_relocation_address(patch, reloc) - bias;
}

static bool can_relax(const relocation_context *reloc)
{
    return reloc->type->value_kind == VALUE_TLSDESC ||
           reloc->type->value_kind == VALUE_TLSDESC_CALL;
}

static void relax_code(const section_patch *patch, const relocation_context *reloc,
                       relocation_action action, uint64_t value)
{
    uint8_t *loc = patch->out + reloc->output_offset;
    bool is_local = action == ACTION_TO_LOCAL_EXEC;
    if (reloc->entry.type == ELF_R_ARM_TLS_GOTDESC)
        store(loc, is_local ? value : get_descriptor_word(patch, reloc, value, true), 4);
    else if (is_local)
        store(loc, get_nop(reloc, ARM_ALWAYS), 4);
    else
        store(loc, reloc->entry.type == ELF_R_ARM_TLS_CALL ? ARM_LDR_R0_PC_R0 : THUMB_ADD_R0_PC_LDR,
              4);
}

static elf_relocation get_relaxed_relocation(const relocation_context *reloc,
                                             relocation_action action)
{
    elf_relocation entry = reloc->entry;
    if (entry.type != ELF_R_ARM_TLS_GOTDESC)
        return (elf_relocation){.offset = entry.offset};
    entry.type = action == ACTION_TO_LOCAL_EXEC ? ELF_R_ARM_TLS_LE32 : ELF_R_ARM_TLS_IE32;
    return entry;
}

ALWAYS_INLINE void apply_one(void *context, const relocation_context *reloc,
                             relocation_action action)
{
    const section_patch *patch = context;
    uint8_t *loc = patch->out + reloc->output_offset;
    if (is_symbol_dead(reloc) || action >= ACTION_DYNAMIC_SYMBOLIC ||
        (!reloc->type->field && LIKELY(reloc->type->value_kind != VALUE_TLSDESC)))
        apply_relocation(patch, reloc, action, nullptr);
    else if (reloc->type->field >= ARM_FIELD_BRANCH)
        apply_branch(patch, reloc);
    else if (reloc->type->field)
        apply_field(patch, reloc, load_field(reloc->type, loc),
                    compute_relocation_value(patch, reloc));
    else
        store(loc, get_descriptor_word(patch, reloc, get_indirect_value(reloc), false), 4);
}

DEFINE_APPLY_RELOCATIONS(apply_relocations, REL_32, choose_action, apply_one)

/* Start-up code clears .bss a word at a time, and leaves .persistent and .noinit alone. */
static const char bare_metal_end[] =
    ".data : { __data_start = .; *(.data .data.* .gnu.linkonce.d.*) }\n"
    "_edata = .; PROVIDE(edata = .);\n"
    ".persistent : { . = ALIGN(4); PROVIDE(__persistent_start = .); *(.persistent .persistent.*)\n"
    "  . = ALIGN(4); PROVIDE(__persistent_end = .); }\n"
    ". = .; __bss_start = .; __bss_start__ = .;\n"
    ".bss : { *(.bss .bss.* .gnu.linkonce.b.*) *(COMMON) . = ALIGN(. != 0 ? 4 : 1); }\n"
    "__bss_end__ = .; _bss_end__ = .;\n"
    ".noinit (NOLOAD) : { . = ALIGN(4); PROVIDE(__noinit_start = .); *(.noinit .noinit.*)\n"
    "  . = ALIGN(4); PROVIDE(__noinit_end = .); }\n"
    ". = ALIGN(4); __end__ = .; _end = .; PROVIDE(end = .);\n"
    ".stack 0x80000 : { _stack = .; *(.stack) }\n"
    ".comment 0 : { *(.comment) }\n";

const link_target target_arm = {
    .name = "Arm",
    .format_name = "elf32-littlearm",
    .architecture = "arm",
    .machine = EM_ARM,
    .has_thumb_bit = true,
    .has_cross_ld = true,
    .max_page_size = 0x1000,
    .interpreter = "/lib/ld-linux-armhf.so.3",
    .library_directories = {"=/usr/local/lib/arm-linux-gnueabihf", "=/usr/lib/arm-linux-gnueabihf",
                            "=/usr/arm-linux-gnueabihf/lib", "=/usr/lib"},
    .script = {.after_constants =
                   ".ARM.extab : { *(.ARM.extab* .gnu.linkonce.armextab.*) }\n"
                   ".ARM.exidx : { PROVIDE_HIDDEN(__exidx_start = .);\n"
                   "  *(.ARM.exidx* .gnu.linkonce.armexidx.*) PROVIDE_HIDDEN(__exidx_end = .); }\n",
               .before_bss = NEWLIB_BSS_START_SCRIPT,
               .at_end = NEWLIB_END_SCRIPT,
               .bare_metal_end = bare_metal_end},
    .got = {SYNTHETIC_GOT_PLT, .plt_reserved_count = 3, .counts_from_output = true},
    .tls = {.tcb_size = 8},
    .attributes = {.name = ".ARM.attributes", .section_type = SHT_ARM_ATTRIBUTES},
    .has_exidx = true,
    .types = types,
    .type_count = TYPE_COUNT,
    .dynamic = {.word = ELF_R_ARM_ABS32,
                .relative = ELF_R_ARM_RELATIVE,
                .got = ELF_R_ARM_GLOB_DAT,
                .plt = ELF_R_ARM_JUMP_SLOT,
                .copy = ELF_R_ARM_COPY,
                .irelative = ELF_R_ARM_IRELATIVE,
                .tls_module = ELF_R_ARM_TLS_DTPMOD32,
                .tls_module_offset = ELF_R_ARM_TLS_DTPOFF32,
                .tls_offset = ELF_R_ARM_TLS_TPOFF32,
                .tls_descriptor = ELF_R_ARM_TLS_DESC},
    .apply_relocations = apply_relocations,
    .read_addend = read_addend,
    .write_addend = write_addend,
    .can_relax = can_relax,
    .relax = relax_code,
    .get_relaxed_relocation = get_relaxed_relocation,
    .merge_attributes = arm_merge_attributes,
    .select_plt = arm_select_plt,
    .thunks = &arm_thunks,
};
