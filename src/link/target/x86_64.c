/* x86-64: its relocation types, the code sequences that may be rewritten, and its PLT. */
#include "elf/relocation_types.h"
#include "link/target/x86.h"
#include "x86/nops.h"

#define TYPE(name, value, base, size, range) \
    [ELF_R_X86_64_##                         \
        name] = {VALUE_##value, BASE_##base, size, RANGE_##range, .bit_count = 8 * (size)}

static constexpr size_t TYPE_COUNT = ELF_R_X86_64_CODE_6_GOTPC32_TLSDESC + 1;

static const relocation_type types[TYPE_COUNT + 1] = {
    TYPE(NONE, NONE, ZERO, 0, ANY),
    TYPE(64, SYMBOL, ZERO, 8, ANY),
    TYPE(32, SYMBOL, ZERO, 4, UNSIGNED),
    TYPE(32S, SYMBOL, ZERO, 4, SIGNED),
    TYPE(16, SYMBOL, ZERO, 2, EITHER),
    TYPE(8, SYMBOL, ZERO, 1, EITHER),
    TYPE(PC64, SYMBOL, PC, 8, ANY),
    TYPE(PC32, SYMBOL, PC, 4, SIGNED),
    TYPE(PC16, SYMBOL, PC, 2, EITHER),
    TYPE(PC8, SYMBOL, PC, 1, SIGNED),
    TYPE(GOTOFF64, SYMBOL, GOT, 8, ANY),
    TYPE(PLT32, PLT, PC, 4, SIGNED),
    TYPE(PLTOFF64, PLT, GOT, 8, ANY),
    TYPE(GOT32, GOT_ENTRY, GOT, 4, SIGNED),
    TYPE(GOT64, GOT_ENTRY, GOT, 8, ANY),
    TYPE(GOTPLT64, GOT_ENTRY, GOT, 8, ANY),
    TYPE(GOTPCREL, GOT_ENTRY, PC, 4, SIGNED),
    TYPE(GOTPCRELX, GOT_ENTRY, PC, 4, SIGNED),
    TYPE(REX_GOTPCRELX, GOT_ENTRY, PC, 4, SIGNED),
    TYPE(CODE_4_GOTPCRELX, GOT_ENTRY, PC, 4, SIGNED),
    TYPE(CODE_5_GOTPCRELX, GOT_ENTRY, PC, 4, SIGNED),
    TYPE(CODE_6_GOTPCRELX, GOT_ENTRY, PC, 4, SIGNED),
    TYPE(GOTPCREL64, GOT_ENTRY, PC, 8, ANY),
    TYPE(GOTPC32, GOT_BASE, PC, 4, SIGNED),
    TYPE(GOTPC64, GOT_BASE, PC, 8, ANY),
    TYPE(SIZE32, SIZE, ZERO, 4, UNSIGNED),
    TYPE(SIZE64, SIZE, ZERO, 8, ANY),
    TYPE(TLSGD, TLSGD, PC, 4, SIGNED),
    TYPE(TLSLD, TLSLD, PC, 4, SIGNED),
    TYPE(DTPOFF32, DTPOFF, ZERO, 4, SIGNED),
    TYPE(DTPOFF64, DTPOFF, ZERO, 8, ANY),
    TYPE(GOTPC32_TLSDESC, TLSDESC, PC, 4, SIGNED),
    TYPE(CODE_4_GOTPC32_TLSDESC, TLSDESC, PC, 4, SIGNED),
    TYPE(CODE_5_GOTPC32_TLSDESC, TLSDESC, PC, 4, SIGNED),
    TYPE(CODE_6_GOTPC32_TLSDESC, TLSDESC, PC, 4, SIGNED),
    TYPE(TLSDESC_CALL, TLSDESC_CALL, ZERO, 0, ANY),
    TYPE(GOTTPOFF, GOTTP, PC, 4, SIGNED),
    TYPE(CODE_4_GOTTPOFF, GOTTP, PC, 4, SIGNED),
    TYPE(CODE_5_GOTTPOFF, GOTTP, PC, 4, SIGNED),
    TYPE(CODE_6_GOTTPOFF, GOTTP, PC, 4, SIGNED),
    TYPE(TPOFF32, TPOFF, ZERO, 4, SIGNED),
    TYPE(TPOFF64, TPOFF, ZERO, 8, ANY),
};

enum {
    ADD = 0x03,
    MOV = 0x8b,
    LEA = 0x8d,
    CALL = 0xe8,
    REX_W = 0x48,
    REX_R = 0x04,
    REX2 = 0xd5, /* APX. Its payload has these bits: */
    REX2_MAP_1 = 0x80,
    REX2_R = 0x44, /* the register field's extension */
    REX2_W = 0x08,
};

#define LOAD_THREAD_POINTER "\x64\x48\x8b\x04\x25\0\0\0\0" /* mov rax, [fs:0] */
#define ENDBR64 "\xf3\x0f\x1e\xfa"

/* "OPCODE reg64, [rip + field]" */
static bool is_wide_load(const relocation_context *reloc, int opcode)
{
    return (relocation_get_byte(reloc, -3) & ~REX_R) == REX_W &&
           relocation_get_byte(reloc, -2) == opcode &&
           (relocation_get_byte(reloc, -1) & 0xc7) == 0x05;
}

/* The same with a REX2 prefix, and any operand size unless `payload_bits` has REX2_W. */
static bool is_rex2_load(const relocation_context *reloc, int opcode, int payload_bits)
{
    return relocation_get_byte(reloc, -4) == REX2 &&
           (relocation_get_byte(reloc, -3) & (REX2_MAP_1 | payload_bits)) == payload_bits &&
           relocation_get_byte(reloc, -2) == opcode &&
           (relocation_get_byte(reloc, -1) & 0xc7) == 0x05;
}

/* The large model's "lea rdi, [rip + field]; mov rax, __tls_get_addr; add rax, GOT; call rax" */
static bool is_large_tls_call(const relocation_context *reloc)
{
    return relocation_has_code(reloc, -3, STRING("\x48\x8d\x3d")) &&
           relocation_has_code(reloc, 4, STRING("\x48\xb8")) && relocation_is_followed(reloc, 6) &&
           (relocation_get_byte(reloc, 14) & ~REX_R) == REX_W &&
           relocation_get_byte(reloc, 15) == 0x01 &&
           (relocation_get_byte(reloc, 16) & 0xc7) == 0xc0 &&
           relocation_has_code(reloc, 17, STRING("\xff\xd0"));
}

static bool can_relax(const relocation_context *reloc)
{
    switch (reloc->entry.type) {
    case ELF_R_X86_64_GOTPCRELX:
    case ELF_R_X86_64_REX_GOTPCRELX:
        return reloc->entry.addend == -4 && (relocation_get_byte(reloc, -2) == MOV ||
                                             relocation_has_code(reloc, -2, STRING("\xff\x15")) ||
                                             relocation_has_code(reloc, -2, STRING("\xff\x25")));
    case ELF_R_X86_64_CODE_4_GOTPCRELX:
        return reloc->entry.addend == -4 && is_rex2_load(reloc, MOV, 0);
    case ELF_R_X86_64_CODE_4_GOTTPOFF:
        return is_rex2_load(reloc, MOV, REX2_W) || is_rex2_load(reloc, ADD, REX2_W);
    case ELF_R_X86_64_CODE_4_GOTPC32_TLSDESC:
        return is_rex2_load(reloc, LEA, REX2_W);
    case ELF_R_X86_64_TLSGD:
        return is_large_tls_call(reloc) ||
               (relocation_has_code(reloc, -4, STRING("\x66\x48\x8d\x3d")) &&
                relocation_is_followed(reloc, 8));
    case ELF_R_X86_64_TLSLD:
        if (relocation_has_code(reloc, 4, STRING("\x48\xb8")))
            return is_large_tls_call(reloc);
        return relocation_has_code(reloc, -3, STRING("\x48\x8d\x3d")) &&
               relocation_is_followed(reloc, relocation_get_byte(reloc, 4) == CALL ? 5 : 6);
    case ELF_R_X86_64_GOTTPOFF:
        return is_wide_load(reloc, MOV) || is_wide_load(reloc, ADD);
    case ELF_R_X86_64_GOTPC32_TLSDESC:
        return is_wide_load(reloc, LEA);
    case ELF_R_X86_64_TLSDESC_CALL:
        return relocation_has_code(reloc, 0, STRING("\xff\x10"));
    default:
        return false;
    }
}

static void relax_code(const section_patch *patch, const relocation_context *reloc,
                       relocation_action action, uint64_t value)
{
    uint8_t *loc = patch->out + reloc->output_offset;
    uint64_t distance = x86_get_displacement(patch, reloc, value);
    bool is_local = action == ACTION_TO_LOCAL_EXEC;
    if (!is_local)
        check_range(patch, reloc, distance);
    if (reloc->entry.type == ELF_R_X86_64_TLSGD) {
        /* lea rax, [rax + value], or add rax, [rip + slot] */
        uint8_t *out = is_large_tls_call(reloc) ? store_code(loc - 3, STRING(NOP_6)) : loc - 4;
        out = store_code(store_code(out, STRING(LOAD_THREAD_POINTER)),
                         is_local ? STRING("\x48\x8d\x80") : STRING("\x48\x03\x05"));
        store(out, is_local ? value : distance - (uint64_t)(out - loc), 4);
    } else if (reloc->entry.type == ELF_R_X86_64_TLSLD && is_large_tls_call(reloc)) {
        store_code(loc - 3, STRING(NOP_6 "\x66" NOP_6 LOAD_THREAD_POINTER));
    } else if (reloc->entry.type == ELF_R_X86_64_TLSLD) {
        lode_string code = STRING("\x66\x66\x66\x66" LOAD_THREAD_POINTER);
        store_code(loc - 3, string_skip(code, loc[4] == CALL));
    } else if (reloc->entry.type == ELF_R_X86_64_TLSDESC_CALL) {
        store_code(loc, STRING(NOP_2));
    } else if (is_local) {
        /* The register moves to the r/m field. A REX prefix has the low four bits of REX2's. */
        bool has_rex2 = reloc->entry.type == ELF_R_X86_64_CODE_4_GOTTPOFF ||
                        reloc->entry.type == ELF_R_X86_64_CODE_4_GOTPC32_TLSDESC;
        unsigned register_bits = loc[-3] & (has_rex2 ? REX2_R : REX_R);
        loc[-3] = (uint8_t)((has_rex2 ? REX2_W : REX_W) | register_bits >> 2);
        x86_store_immediate(loc, value);
    } else if (loc[-2] == 0xff) {
        x86_store_direct_branch(patch, reloc, value);
    } else {
        loc[-2] = action == ACTION_RELAX_GOT ? LEA : MOV;
        store(loc, distance, 4);
    }
}

static elf_relocation get_relaxed_relocation(const relocation_context *reloc,
                                             relocation_action action)
{
    elf_relocation entry = reloc->entry;
    if (action == ACTION_RELAX_GOT) {
        entry.type = ELF_R_X86_64_PC32;
        entry.offset -= x86_get_branch_shift(reloc);
        return entry;
    }
    if (entry.type == ELF_R_X86_64_TLSLD || entry.type == ELF_R_X86_64_TLSDESC_CALL)
        return (elf_relocation){.offset = entry.offset};
    if (entry.type == ELF_R_X86_64_TLSGD)
        entry.offset += is_large_tls_call(reloc) ? 15 : 8;
    if (action == ACTION_TO_INITIAL_EXEC) {
        entry.type = entry.type == ELF_R_X86_64_CODE_4_GOTPC32_TLSDESC
                         ? ELF_R_X86_64_CODE_4_GOTTPOFF
                         : ELF_R_X86_64_GOTTPOFF;
        return entry;
    }
    if (reloc->type->value_kind != VALUE_DTPOFF)
        entry.addend = 0;
    entry.type = reloc->type->size == 8 ? ELF_R_X86_64_TPOFF64 : ELF_R_X86_64_TPOFF32;
    return entry;
}

/* push [GOT + 8]; jmp [GOT + 16] */
static void write_plt_header(const linker *link, uint8_t *out)
{
    uint64_t distance =
        get_synthetic_address(link, SYNTHETIC_GOT_PLT) - get_synthetic_address(link, SYNTHETIC_PLT);
    out = store(store_code(out, STRING("\xff\x35")), distance + 8 - 6, 4);
    out = store(store_code(out, STRING("\xff\x25")), distance + 16 - 12, 4);
    store_code(out, STRING("\x0f\x1f\x40\x00"));
}

/* jmp [slot], at `address` */
static uint8_t *store_slot_jump(const linker *link, uint8_t *out, uint64_t address, uint32_t number)
{
    return store(store_code(out, STRING("\xff\x25")),
                 get_got_plt_entry_address(link, number) - (address + 6), 4);
}

/* jmp [slot], or under IBT endbr64; then: push index; jmp header */
static void write_plt_entry(const linker *link, uint8_t *out, uint32_t number)
{
    uint64_t address = get_lazy_plt_address(link, number);
    uint8_t *next = x86_uses_ibt_plt(link) ? store_code(out, STRING(ENDBR64))
                                           : store_slot_jump(link, out, address, number);
    x86_store_lazy_binding_call(link, out, next, address, number - 1);
}

static void write_ibt_plt_entry(const linker *link, uint8_t *out, uint32_t number)
{
    out = store_slot_jump(link, store_code(out, STRING(ENDBR64)),
                          get_plt_entry_address(link, number) + 4, number);
    store_code(out, STRING(NOP_6));
}

static void fill_code(uint8_t *out, uint64_t size)
{
    x86_fill_with_nops(out, size, X86_MAX_NOP_SIZE);
}

static const plt_format *select_plt(const linker *link)
{
    /* DT_X86_64_PLT, DT_X86_64_PLTSZ and DT_X86_64_PLTENT */
    static const plt_marks marks[] = {
        {{DT_LOPROC, DT_LOPROC + 1, DT_LOPROC + 3}, "GLIBC_ABI_DT_X86_64_PLT", .jump_offset = 0},
        {{DT_LOPROC, DT_LOPROC + 1, DT_LOPROC + 3},
         "GLIBC_ABI_DT_X86_64_PLT",
         .jump_offset = sizeof ENDBR64 - 1},
    };
    static const plt_format plain = {X86_PLT_MEMBERS, .lazy_offset = X86_PLT_LAZY_OFFSET,
                                     .marks = &marks[0], .write_header = write_plt_header,
                                     .write_entry = write_plt_entry};
    static const plt_format ibt = {X86_PLT_MEMBERS, .marks = &marks[1],
                                   .write_header = write_plt_header, .write_entry = write_plt_entry,
                                   .write_call_entry = write_ibt_plt_entry};
    return x86_uses_ibt_plt(link) ? &ibt : &plain;
}

DEFINE_APPLY_RELOCATIONS(apply_relocations, RELA_64, choose_action, x86_apply_relocation)

const link_target target_x86_64 = {
    X86_TARGET_MEMBERS,
    .name = "x86-64",
    .format_name = "elf64-x86-64",
    .machine = EM_X86_64,
    .format = {.is_64 = true},
    .has_addends = true,
    .fill_code = fill_code,
    .dwarf_stack_pointer = 7,
    .dwarf_program_counter = 16,
    .interpreter = "/lib64/ld-linux-x86-64.so.2",
    .library_directories = {"=/usr/local/lib", "=/usr/lib/x86_64-linux-gnu", "=/usr/lib64",
                            "=/usr/lib"},
    .sframe = {3, -8, ELF_R_X86_64_PC32, ELF_R_X86_64_PC64},
    .types = types,
    .type_count = TYPE_COUNT,
    .dynamic = {.word = ELF_R_X86_64_64,
                .relative = ELF_R_X86_64_RELATIVE,
                .got = ELF_R_X86_64_GLOB_DAT,
                .plt = ELF_R_X86_64_JUMP_SLOT,
                .copy = ELF_R_X86_64_COPY,
                .irelative = ELF_R_X86_64_IRELATIVE,
                .tls_module = ELF_R_X86_64_DTPMOD64,
                .tls_module_offset = ELF_R_X86_64_DTPOFF64,
                .tls_offset = ELF_R_X86_64_TPOFF64,
                .tls_descriptor = ELF_R_X86_64_TLSDESC},
    .can_relax = can_relax,
    .relax = relax_code,
    .get_relaxed_relocation = get_relaxed_relocation,
    .apply_relocations = apply_relocations,
    .select_plt = select_plt,
};
