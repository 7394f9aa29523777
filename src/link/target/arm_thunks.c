/* Arm's thunks (veneers), for branches that are out of range or cannot change state.
 *
 * Which code is possible depends on the architecture, and the choice is GNU ld's, since firmware
 * must get the same addresses. Where the processor has the Arm state, a thunk is Arm code; for a
 * Thumb branch that cannot change state, "bx pc" comes before it. */
#include "link/target/arm.h"

typedef enum : uint32_t {
    THUNK_NONE,
    THUNK_LOAD_PC,
    THUNK_BX, /* Armv4T's LDR does not change state */
    THUNK_BRANCH,
    THUNK_ADD_PC,
    THUNK_ADD_BX,
    THUNK_TLSDESC, /* calls the descriptor at the offset r0 from the return address */
    THUNK_THUMB1,
    THUNK_THUMB1_PIC,
    THUNK_THUMB1_PURE, /* pure code cannot be read, and so has no literal */
    THUNK_THUMB2,
    THUNK_THUMB2_PURE,
    THUNK_BODY_COUNT,
    THUNK_BODY_MASK = 0xf,
    THUNK_FROM_THUMB = 0x10, /* "bx pc" comes first */
    THUNK_TO_THUMB = 0x20,
} thunk_kind;

enum : uint32_t {
    SHF_PURE_CODE = 0x20000000,
    SHORT_REACH = 23,   /* in bits, of a call in Thumb-1 */
    BX_PC = 0xe7fd4778, /* and a branch to it, which is never reached */
};

typedef struct {
    uint8_t size;
    uint8_t literal_offset; /* 0 if there is none */
    uint8_t literal_base;   /* of a relative literal: the offset that it counts from */
    uint32_t code[5];
} thunk_body;

static const thunk_body bodies[THUNK_BODY_COUNT] = {
    /* ldr pc, [pc, #-4] */
    [THUNK_LOAD_PC] = {8, 4, 0, {0xe51ff004}},
    /* ldr ip, [pc]; bx ip */
    [THUNK_BX] = {12, 8, 0, {0xe59fc000, 0xe12fff1c}},
    /* b destination */
    [THUNK_BRANCH] = {4, 0, 0, {0xea000000}},
    /* ldr ip, [pc]; add pc, pc, ip */
    [THUNK_ADD_PC] = {12, 8, 12, {0xe59fc000, 0xe08ff00c}},
    /* ldr ip, [pc, #4]; add ip, pc, ip; bx ip */
    [THUNK_ADD_BX] = {16, 12, 12, {0xe59fc004, 0xe08fc00c, 0xe12fff1c}},
    /* add r0, lr, r0; ldr r1, [r0, #4]; bx r1 */
    [THUNK_TLSDESC] = {12, 0, 0, {0xe08e0000, 0xe5901004, 0xe12fff11}},
    /* push {r0}; ldr r0, [pc, #8]; mov ip, r0; pop {r0}; bx ip; nop */
    [THUNK_THUMB1] = {16, 12, 0, {0x4802b401, 0xbc014684, 0xbf004760}},
    /* push {r0}; ldr r0, [pc, #8]; mov ip, pc; add ip, r0; pop {r0}; bx ip */
    [THUNK_THUMB1_PIC] = {16, 12, 8, {0x4802b401, 0x448446fc, 0x4760bc01}},
    /* push {r0, r1}; movs r0, #N; 3 times (lsls r0, #8; adds r0, #N); str r0, [sp, #4]; pop {r0,
       pc} */
    [THUNK_THUMB1_PURE] = {20, 0, 0, {0x2000b403, 0x30000200, 0x30000200, 0x30000200, 0xbd019001}},
    /* ldr.w pc, [pc] */
    [THUNK_THUMB2] = {8, 4, 0, {0xf000f85f}},
    /* movw ip, #N; movt ip, #N; bx ip */
    [THUNK_THUMB2_PURE] = {10, 0, 0, {0x0c00f240, 0x0c00f2c0, 0x4760}},
};

/* ---- Choosing ---- */

typedef struct {
    bool is_from_thumb;
    bool is_to_thumb;
    bool can_change_state;
    int64_t addend;    /* without the offset of the PC */
    uint64_t distance; /* from the PC */
} branch_request;

static uint64_t get_pc(bool is_thumb, uint64_t address)
{
    return address + (is_thumb ? 4 : 8);
}

ALWAYS_INLINE uint64_t get_destination(const linker *link, const link_symbol *symbol,
                                       int64_t addend)
{
    return get_branch_target(link, symbol, addend) & ~UINT64_C(1);
}

/* A label that is not a function says nothing, so the instruction stays what it is. */
ALWAYS_INLINE bool is_thumb_destination(const relocation_context *reloc, bool is_from_thumb)
{
    const link_symbol *symbol = reloc->symbol;
    if (reloc->link->features & ARM_IS_THUMB_ONLY)
        return true;
    if (symbol->is_preemptible || symbol->type == STT_GNU_IFUNC ||
        reloc->type->value_kind == VALUE_TLSDESC_CALL)
        return false;
    if (symbol->type == STT_FUNC || symbol->section == SECTION_NONE)
        return symbol->value & 1;
    uint32_t instruction = load32(reloc->section->data + reloc->entry.offset);
    bool is_blx = is_from_thumb
                      ? reloc->entry.type == ELF_R_ARM_THM_CALL && !(instruction >> 28 & 1)
                      : instruction >> 28 == 0xf;
    return is_from_thumb != is_blx;
}

ALWAYS_INLINE branch_request describe_branch(const relocation_context *reloc, uint64_t address)
{
    uint32_t type = reloc->entry.type;
    branch_request branch = {.is_from_thumb = reloc->type->field != ARM_FIELD_BRANCH};
    branch.is_to_thumb = is_thumb_destination(reloc, branch.is_from_thumb);
    branch.can_change_state = (reloc->link->features & ARM_HAS_BLX) &&
                              (type == ELF_R_ARM_CALL || type == ELF_R_ARM_THM_CALL ||
                               reloc->type->value_kind == VALUE_TLSDESC_CALL);
    branch.addend = (int64_t)get_pc(branch.is_from_thumb, (uint64_t)reloc->entry.addend);
    branch.distance = get_destination(reloc->link, reloc->symbol, branch.addend) -
                      get_pc(branch.is_from_thumb, address);
    return branch;
}

static bool is_pic(const linker *link)
{
    return link->is_position_independent || link->options->target.forces_pic_thunks;
}

static thunk_kind choose_thumb_only_body(const relocation_context *reloc)
{
    uint32_t features = reloc->link->features;
    if (reloc->section->flags & SHF_PURE_CODE)
        return features & ARM_HAS_MOVW ? THUNK_THUMB2_PURE : THUNK_THUMB1_PURE;
    return is_pic(reloc->link)         ? THUNK_THUMB1_PIC
           : features & ARM_HAS_THUMB2 ? THUNK_THUMB2
                                       : THUNK_THUMB1;
}

static thunk_kind choose_arm_body(const linker *link, branch_request branch, bool has_prefix)
{
    if (is_pic(link))
        return branch.is_to_thumb ? THUNK_ADD_BX : THUNK_ADD_PC;
    if (branch.is_to_thumb)
        return has_prefix || !(link->features & ARM_HAS_BLX) ? THUNK_BX : THUNK_LOAD_PC;
    return has_prefix && fits_signed(branch.distance, SHORT_REACH) ? THUNK_BRANCH : THUNK_LOAD_PC;
}

static unsigned get_reach(const relocation_context *reloc)
{
    bool is_short = reloc->type->field == THUMB_FIELD_BRANCH24 &&
                    !(reloc->link->features & ARM_HAS_LONG_THUMB_BL);
    return is_short ? SHORT_REACH : reloc->type->bit_count;
}

ALWAYS_INLINE bool can_reach(const relocation_context *reloc, branch_request branch)
{
    bool is_rounded = branch.is_from_thumb && !branch.is_to_thumb; /* BLX rounds the PC down */
    return (branch.is_from_thumb == branch.is_to_thumb || branch.can_change_state) &&
           fits_signed(branch.distance + (is_rounded ? 2 : 0), get_reach(reloc));
}

/* The kind is THUNK_NONE if the branch needs no thunk. */
ALWAYS_INLINE thunk_key choose_thunk(const relocation_context *reloc, branch_request branch)
{
    const linker *link = reloc->link;
    uint32_t prefix = branch.is_from_thumb && !branch.can_change_state ? THUNK_FROM_THUMB : 0;
    if (reloc->type->value_kind == VALUE_TLSDESC_CALL)
        return (thunk_key){.group = get_thunk_group(link, reloc->section),
                           .kind = THUNK_TLSDESC | prefix};
    if (LIKELY(can_reach(reloc, branch)))
        return (thunk_key){};
    uint32_t kind = branch.is_from_thumb && (link->features & ARM_IS_THUMB_ONLY)
                        ? choose_thumb_only_body(reloc)
                        : choose_arm_body(link, branch, prefix) | prefix;
    return make_thunk_key(reloc, reloc->section, kind | (branch.is_to_thumb ? THUNK_TO_THUMB : 0),
                          branch.addend);
}

static bool starts_in_thumb(uint32_t kind)
{
    return (kind & THUNK_FROM_THUMB) || (kind & THUNK_BODY_MASK) >= THUNK_THUMB1;
}

arm_branch arm_resolve_branch(const relocation_context *reloc, uint64_t address)
{
    branch_request request = describe_branch(reloc, address);
    arm_branch branch = {request.distance, request.is_to_thumb, true};
    thunk_key key = choose_thunk(reloc, request);
    if (UNLIKELY(key.kind)) {
        const link_thunk *thunk = find_thunk(reloc->link, key);
        if (!thunk)
            return (arm_branch){};
        branch.distance =
            get_thunk_address(reloc->link, thunk) - get_pc(request.is_from_thumb, address);
        branch.is_thumb = starts_in_thumb(key.kind);
    }
    if (request.is_from_thumb && !branch.is_thumb)
        branch.distance += address & 2;
    return branch;
}

static uint64_t find_thunks(const linker *link, const input_section *section,
                            thunk_requests *requests)
{
    relocation_context reloc;
    relocation_open(&reloc, link, section);
    uint64_t address = get_section_address(link, section);
    uint64_t slack = UINT64_MAX;
    for (size_t index = 0; index < reloc.table.count; index++) {
        uint32_t type = read_input_relocation_as(REL_32, &reloc.table, index).type;
        if (get_relocation_type(link->target, type)->field < ARM_FIELD_BRANCH ||
            !relocation_load_as(REL_32, &reloc, index) || is_unresolved_weak(reloc.symbol) ||
            is_symbol_dead(&reloc) ||
            (reloc.type->value_kind == VALUE_TLSDESC_CALL &&
             choose_for_tls(&reloc) != ACTION_PLAIN))
            continue;
        branch_request branch = describe_branch(&reloc, address + reloc.entry.offset);
        thunk_key key = choose_thunk(&reloc, branch);
        slack = min_u64(slack,
                        min_u64(get_slack(branch.distance, get_reach(&reloc)),
                                key.kind ? get_slack(branch.distance, SHORT_REACH) : UINT64_MAX));
        if (key.kind && !find_thunk(link, key))
            VECTOR_PUSH(requests, key);
    }
    return slack;
}

/* ---- Writing ---- */

static thunk_format get_format(uint32_t kind)
{
    if (kind >= ARM_PATCH_TO_THUMB)
        return arm_get_patch_format(kind);
    const thunk_body *body = &bodies[kind & THUNK_BODY_MASK];
    uint8_t start = kind & THUNK_FROM_THUMB ? 4 : 0;
    thunk_format format = {start + body->size, (uint8_t)align_up(start + body->size, 8),
                           .alignment = body->size % 4 ? 2 : 4, .is_thumb = starts_in_thumb(kind)};
    auto symbol = &format.mapping_symbols[0];
    (symbol++)->letter = format.is_thumb ? 't' : 'a';
    if (start)
        *symbol++ = (typeof(*symbol)){start, 'a'};
    if (body->literal_offset)
        *symbol = (typeof(*symbol)){start + body->literal_offset, 'd'};
    return format;
}

static void encode_at(uint8_t *loc, arm_field field, uint64_t value)
{
    relocation_type type = {.field = field};
    bool is_short = field >= THUMB_FIELD_BYTE_0 && field <= THUMB_FIELD_BYTE_3;
    uint32_t instruction = is_short ? load16(loc) : load32(loc);
    arm_encode_field(&type, &instruction, value);
    store(loc, instruction, is_short ? 2 : 4);
}

static void write_thunk(const linker *link, const link_thunk *thunk, uint8_t *out)
{
    uint32_t kind = thunk->key.kind;
    if (kind >= ARM_PATCH_TO_THUMB) {
        arm_write_patch(link, thunk, out);
        return;
    }
    uint64_t address = get_thunk_address(link, thunk);
    if (kind & THUNK_FROM_THUMB) {
        out = store(out, BX_PC, 4);
        address += 4;
    }
    const thunk_body *body = &bodies[kind & THUNK_BODY_MASK];
    for (size_t offset = 0; offset < body->size; offset += 2)
        store(out + offset, body->code[offset / 4] >> 8 * (offset % 4), 2);
    link_symbol scratch;
    uint64_t destination =
        get_destination(link, get_thunk_symbol(link, thunk->key, &scratch), thunk->key.addend) |
        (kind & THUNK_TO_THUMB ? 1 : 0);
    if (body->literal_offset) {
        store(out + body->literal_offset,
              destination - (body->literal_base ? address + body->literal_base : 0), 4);
    } else if (body == &bodies[THUNK_BRANCH]) {
        encode_at(out, ARM_FIELD_BRANCH, destination - get_pc(false, address));
    } else if (body == &bodies[THUNK_THUMB2_PURE]) {
        encode_at(out, THUMB_FIELD_MOVW, destination);
        encode_at(out + 4, THUMB_FIELD_MOVT, destination);
    } else if (body == &bodies[THUNK_THUMB1_PURE]) {
        for (size_t index = 0; index < 4; index++)
            encode_at(out + 2 + 4 * index, (arm_field)(THUMB_FIELD_BYTE_3 - index), destination);
    }
}

static bool needs_patches(const linker *link)
{
    link_choice choice = link->options->target.fixes_cortex_a8;
    return choice == LINK_DEFAULT ? (link->features & ARM_MAY_BE_CORTEX_A8) != 0
                                  : choice == LINK_YES;
}

/* A conditional Thumb branch reaches 1 MiB, and an old Thumb call 4 MiB. */
const thunk_support arm_thunks = {
    .group_size = 768 << 10,
    .script_group_size = 4170000,
    .find_thunks = find_thunks,
    .get_format = get_format,
    .write_thunk = write_thunk,
    .needs_patches = needs_patches,
    .find_patches = arm_find_errata,
    .branch_to_patch = arm_branch_to_patch,
};
