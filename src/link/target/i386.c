/* i386: its relocation types, the code sequences that may be rewritten, and its PLT.
 *
 * No instruction addresses data relative to itself, so position-independent code keeps the address
 * of the GOT in a register, and has it in ebx when it calls through the PLT. */
#include "elf/relocation_types.h"
#include "link/target/x86.h"

#define TYPE(name, value, base, size, range) \
    [ELF_R_386_##name] = {VALUE_##value, BASE_##base, size, RANGE_##range, .bit_count = 8 * (size)}

static constexpr size_t TYPE_COUNT = ELF_R_386_GOT32X + 1;

static const relocation_type types[TYPE_COUNT + 1] = {
    TYPE(NONE, NONE, ZERO, 0, ANY),
    TYPE(32, SYMBOL, ZERO, 4, ANY),
    TYPE(16, SYMBOL, ZERO, 2, EITHER),
    TYPE(8, SYMBOL, ZERO, 1, EITHER),
    TYPE(PC32, SYMBOL, PC, 4, ANY),
    TYPE(PC16, SYMBOL, PC, 2, EITHER),
    TYPE(PC8, SYMBOL, PC, 1, SIGNED),
    TYPE(GOTOFF, SYMBOL, GOT, 4, ANY),
    TYPE(PLT32, PLT, PC, 4, ANY),
    TYPE(GOT32, GOT_ENTRY, GOT, 4, ANY),
    TYPE(GOT32X, GOT_ENTRY, GOT, 4, ANY),
    TYPE(GOTPC, GOT_BASE, PC, 4, ANY),
    TYPE(SIZE32, SIZE, ZERO, 4, ANY),
    TYPE(TLS_GD, TLSGD, GOT, 4, ANY),
    TYPE(TLS_LDM, TLSLD, GOT, 4, ANY),
    TYPE(TLS_LDO_32, DTPOFF, ZERO, 4, ANY),
    TYPE(TLS_DTPOFF32, DTPOFF, ZERO, 4, ANY),
    TYPE(TLS_GOTDESC, TLSDESC, GOT, 4, ANY),
    TYPE(TLS_DESC_CALL, TLSDESC_CALL, ZERO, 0, ANY),
    TYPE(TLS_IE, GOTTP, ZERO, 4, ANY),
    TYPE(TLS_GOTIE, GOTTP, GOT, 4, ANY),
    TYPE(TLS_IE_32, NEGATED_GOTTP, GOT, 4, ANY),
    TYPE(TLS_LE, TPOFF, ZERO, 4, ANY),
    TYPE(TLS_LE_32, NEGATED_TPOFF, ZERO, 4, ANY),
};

static const relocation_type absolute_slot = {VALUE_GOT_ENTRY, BASE_ZERO, .size = 4};

enum {
    ADD = 0x03,
    MOV = 0x8b,
    LEA = 0x8d,
    NOP = 0x90,
    MOV_TO_EAX = 0xa1,
    CALL = 0xe8,
    INDIRECT = 0xff, /* a call or a jump, as the register field says */
    FIELD_CALL = 2,
    FIELD_JUMP = 4,
    EBX = 3,
    PLT_THUNK_OFFSET = 12, /* in the header */
};

#define ENDBR32 "\xf3\x0f\x1e\xfb"
#define LOAD_THREAD_POINTER "\x65\xa1\0\0\0\0" /* mov eax, [gs:0] */

/* "[field]" */
static bool has_no_base(const relocation_context *reloc)
{
    return relocation_get_byte(reloc, -2) >= 0 && (relocation_get_byte(reloc, -1) & 0xc7) == 0x05;
}

/* "[register + field]" */
static bool has_base(const relocation_context *reloc)
{
    return (relocation_get_byte(reloc, -1) & 0xc0) == 0x80 &&
           (relocation_get_byte(reloc, -1) & 7) != 4;
}

/* "lea eax, [ebx * 1 + field]" */
static bool has_index(const relocation_context *reloc)
{
    return relocation_has_code(reloc, -3, STRING("\x8d\x04\x1d"));
}

static void read_addend(relocation_context *reloc)
{
    unsigned size = reloc->type->size;
    uint64_t bytes = 0;
    memcpy(&bytes, reloc->section->data + reloc->entry.offset, size);
    uint64_t sign = (UINT64_C(1) << 8 * size) / 2;
    reloc->entry.addend = (int64_t)((le64toh(bytes) ^ sign) - sign);
    if (reloc->type->value_kind == VALUE_GOT_ENTRY && (reloc->section->flags & SHF_EXECINSTR) &&
        has_no_base(reloc))
        reloc->type = &absolute_slot;
}

static bool can_relax(const relocation_context *reloc)
{
    int opcode = relocation_get_byte(reloc, -2);
    int field = relocation_get_byte(reloc, -1) >> 3 & 7;
    bool is_lea = opcode == LEA && has_base(reloc);
    bool is_direct = relocation_get_byte(reloc, 4) == CALL;
    switch (reloc->entry.type) {
    case ELF_R_386_GOT32X:
        return reloc->entry.addend == 0 && (has_base(reloc) || has_no_base(reloc)) &&
               (opcode == MOV ? has_base(reloc)
                              : opcode == INDIRECT && (field == FIELD_CALL || field == FIELD_JUMP));
    case ELF_R_386_TLS_GD:
        if (is_direct)
            return relocation_is_followed(reloc, 5) &&
                   (has_index(reloc) || (is_lea && relocation_get_byte(reloc, 9) == NOP));
        return is_lea && relocation_is_followed(reloc, 6);
    case ELF_R_386_TLS_LDM:
        return is_lea && relocation_is_followed(reloc, is_direct ? 5 : 6);
    case ELF_R_386_TLS_IE:
        return relocation_get_byte(reloc, -1) == MOV_TO_EAX ||
               ((opcode == MOV || opcode == ADD) && has_no_base(reloc));
    case ELF_R_386_TLS_GOTIE:
        return (opcode == MOV || opcode == ADD) && has_base(reloc);
    case ELF_R_386_TLS_GOTDESC:
        return is_lea;
    case ELF_R_386_TLS_DESC_CALL:
        return relocation_has_code(reloc, 0, STRING("\xff\x10"));
    default:
        return false;
    }
}

/* lea eax, [eax + value], or add eax, [register + value] */
static void relax_tlsgd(const relocation_context *reloc, bool is_local, uint8_t *loc,
                        uint64_t value)
{
    unsigned base = has_index(reloc) ? EBX : loc[-1] & 7U;
    uint8_t *out = store_code(loc - (has_index(reloc) ? 3 : 2), STRING(LOAD_THREAD_POINTER));
    out = store(store(out, is_local ? LEA : ADD, 1), 0x80 | (is_local ? 0 : base), 1);
    store(out, value, 4);
}

static void relax_code(const section_patch *patch, const relocation_context *reloc,
                       relocation_action action, uint64_t value)
{
    uint8_t *loc = patch->out + reloc->output_offset;
    bool is_local = action == ACTION_TO_LOCAL_EXEC;
    uint64_t from_got = value - get_synthetic_address(reloc->link, SYNTHETIC_GOT_PLT);
    if (reloc->entry.type == ELF_R_386_TLS_GD) {
        relax_tlsgd(reloc, is_local, loc, is_local ? value : from_got);
    } else if (reloc->entry.type == ELF_R_386_TLS_LDM) {
        store_code(loc - 2, loc[4] == CALL ? STRING(LOAD_THREAD_POINTER "\x90\x8d\x74\x26\0")
                                           : STRING(LOAD_THREAD_POINTER "\x8d\xb6\0\0\0\0"));
    } else if (reloc->entry.type == ELF_R_386_TLS_DESC_CALL) {
        store_code(loc, STRING(NOP_2));
    } else if (reloc->entry.type == ELF_R_386_TLS_IE && loc[-1] == MOV_TO_EAX) {
        store(store_code(loc - 1, STRING("\xb8")), value, 4); /* mov eax, value */
    } else if (is_local) {
        x86_store_immediate(loc, value);
    } else if (loc[-2] == INDIRECT) {
        x86_store_direct_branch(patch, reloc, value);
    } else {
        loc[-2] = action == ACTION_RELAX_GOT ? LEA : MOV;
        store(loc, from_got, 4);
    }
}

static elf_relocation get_relaxed_relocation(const relocation_context *reloc,
                                             relocation_action action)
{
    elf_relocation entry = reloc->entry;
    if (entry.type == ELF_R_386_TLS_LDM || entry.type == ELF_R_386_TLS_DESC_CALL)
        return (elf_relocation){.offset = entry.offset};
    if (entry.type == ELF_R_386_TLS_GD)
        entry.offset += has_index(reloc) ? 5 : 6;
    if (action == ACTION_RELAX_GOT)
        entry.offset -= x86_get_branch_shift(reloc);
    if (action == ACTION_RELAX_GOT)
        entry.type = relocation_get_byte(reloc, -2) == INDIRECT ? ELF_R_386_PC32 : ELF_R_386_GOTOFF;
    else
        entry.type = action == ACTION_TO_LOCAL_EXEC ? ELF_R_386_TLS_LE : ELF_R_386_TLS_GOTIE;
    return entry;
}

/* Pushes or jumps through a word of the GOT, by its address or by its distance from ebx. */
static uint8_t *use_word(const linker *link, uint8_t *out, unsigned field, uint64_t address)
{
    bool uses_ebx = link->is_position_independent;
    out = store(store(out, INDIRECT, 1), field << 3 | (uses_ebx ? 0x80 | EBX : 0x05), 1);
    return store(out, address - (uses_ebx ? get_synthetic_address(link, SYNTHETIC_GOT_PLT) : 0), 4);
}

/* push [GOT + 4]; jmp [GOT + 8]; and then, for entries to call: mov eax, [esp]; ret */
static void write_plt_header(const linker *link, uint8_t *out)
{
    const unsigned field_push = 6;
    uint64_t got = get_synthetic_address(link, SYNTHETIC_GOT_PLT);
    out = use_word(link, use_word(link, out, field_push, got + 4), FIELD_JUMP, got + 8);
    store_code(out, STRING("\x8b\x04\x24\xc3"));
}

/* When an IFUNC's entry is also its address, its callers have not set ebx, and any other
 * register may hold an argument:
 * push eax; call thunk; next: mov eax, [eax + slot - next]; xchg [esp], eax; ret */
static void write_indirect_entry(const linker *link, uint8_t *out, uint32_t number)
{
    uint64_t next = get_lazy_plt_address(link, number) + 6;
    uint64_t thunk = get_synthetic_address(link, SYNTHETIC_PLT) + PLT_THUNK_OFFSET;
    out = store(store_code(out, STRING("\x50\xe8")), thunk - next, 4);
    out = store(store_code(out, STRING("\x8b\x80")), get_got_plt_entry_address(link, number) - next,
                4);
    store_code(out, STRING("\x87\x04\x24\xc3"));
}

/* jmp [slot], or under IBT endbr32; then: push offset; jmp header */
static void write_plt_entry(const linker *link, uint8_t *out, uint32_t number)
{
    if (x86_is_returning_plt_entry(link, number)) {
        write_indirect_entry(link, out, number);
        return;
    }
    uint8_t *next = x86_uses_ibt_plt(link)
                        ? store_code(out, STRING(ENDBR32))
                        : use_word(link, out, FIELD_JUMP, get_got_plt_entry_address(link, number));
    x86_store_lazy_binding_call(link, out, next, get_lazy_plt_address(link, number),
                                (number - 1) * sizeof(Elf32_Rel));
}

/* endbr32; then jmp [slot], or a direct jump to the returning entry in .plt */
static void write_ibt_plt_entry(const linker *link, uint8_t *out, uint32_t number)
{
    out = store_code(out, STRING(ENDBR32));
    if (x86_is_returning_plt_entry(link, number))
        out = store(store_code(out, STRING("\x90\xe9")),
                    get_lazy_plt_address(link, number) - (get_plt_entry_address(link, number) + 10),
                    4);
    else
        out = use_word(link, out, FIELD_JUMP, get_got_plt_entry_address(link, number));
    store_code(out, STRING(NOP_6));
}

/* Early processors have no longer NOP. */
static void fill_code(uint8_t *out, uint64_t size)
{
    x86_fill_with_nops(out, size, 2);
}

static const plt_format *select_plt(const linker *link)
{
    static const plt_format plain = {X86_PLT_MEMBERS, .lazy_offset = X86_PLT_LAZY_OFFSET,
                                     .write_header = write_plt_header,
                                     .write_entry = write_plt_entry};
    static const plt_format ibt = {X86_PLT_MEMBERS, .write_header = write_plt_header,
                                   .write_entry = write_plt_entry,
                                   .write_call_entry = write_ibt_plt_entry};
    return x86_uses_ibt_plt(link) ? &ibt : &plain;
}

DEFINE_APPLY_RELOCATIONS(apply_relocations, REL_32, choose_action, x86_apply_relocation)

const link_target target_i386 = {
    X86_TARGET_MEMBERS,
    .name = "i386",
    .format_name = "elf32-i386",
    .machine = EM_386,
    .fill_code = fill_code,
    .has_plt_base_register = true,
    .dwarf_stack_pointer = 4,
    .dwarf_program_counter = 8,
    .interpreter = "/lib/ld-linux.so.2",
    .library_directories = {"=/usr/local/lib32", "=/usr/lib/i386-linux-gnu", "=/usr/lib32",
                            "=/usr/local/lib", "=/usr/lib"},
    .types = types,
    .type_count = TYPE_COUNT,
    .dynamic = {.word = ELF_R_386_32,
                .relative = ELF_R_386_RELATIVE,
                .got = ELF_R_386_GLOB_DAT,
                .plt = ELF_R_386_JUMP_SLOT,
                .copy = ELF_R_386_COPY,
                .irelative = ELF_R_386_IRELATIVE,
                .tls_module = ELF_R_386_TLS_DTPMOD32,
                .tls_module_offset = ELF_R_386_TLS_DTPOFF32,
                .tls_offset = ELF_R_386_TLS_TPOFF,
                .tls_negated_offset = ELF_R_386_TLS_TPOFF32,
                .tls_descriptor = ELF_R_386_TLS_DESC},
    .read_addend = read_addend,
    .can_relax = can_relax,
    .relax = relax_code,
    .get_relaxed_relocation = get_relaxed_relocation,
    .apply_relocations = apply_relocations,
    .select_plt = select_plt,
};
