/* AArch64's range-extension thunks, for the 128 MiB that B and BL reach.
 *
 * A thunk ends with an indirect branch. Under BTI, a function whose address is never taken may lack
 * the instruction that permits this; the thunk then goes through a landing pad near the function.
 */
#include "elf/relocation_types.h"
#include "link/target/aarch64.h"

enum : uint32_t {
    BR_X16 = 0xd61f0200,
    LDR_X16_LITERAL = 0x58000090, /* from 16 bytes on */
    ADR_X17 = 0x10000011,
    ADD_X16_X17 = 0x8b110210,
    BTI_J = 0xd503249f,
    BTI_JC = 0xd50324df,
    PACIASP = 0xd503233f,
    PACIBSP = 0xd503237f,
    NEAR_BIT_COUNT = 32,
    BRANCH_REACH = 1 << (AARCH64_BRANCH_BIT_COUNT - 1),
};

/* The thunk is up to one branch's reach from the caller. */
static aarch64_thunk_kind choose_kind(uint64_t distance)
{
    return fits_signed(distance, NEAR_BIT_COUNT) ? AARCH64_THUNK_NEAR : AARCH64_THUNK_FAR;
}

uint64_t aarch64_redirect_branch(const relocation_context *reloc, uint64_t address,
                                 uint64_t distance)
{
    const link_thunk *thunk =
        find_thunk(reloc->link, make_thunk_key(reloc, reloc->section, choose_kind(distance),
                                               reloc->entry.addend));
    return thunk ? get_thunk_address(reloc->link, thunk) - address : distance;
}

/* ---- Finding ---- */

static bool lacks_landing_pad(const relocation_context *reloc)
{
    const linker *link = reloc->link;
    const link_symbol *symbol = reloc->symbol;
    const input_section *code = &link->sections[symbol->section];
    uint64_t offset = symbol->value + (uint64_t)reloc->entry.addend;
    if (!(link->features & AARCH64_FEATURE_BTI) || get_symbol_aux(link, symbol)->plt ||
        !get_thunk_group(link, code) || code->content != CONTENT_BYTES || !code->data ||
        code->size < 4 || offset > code->size - 4)
        return false;
    uint32_t first = load32(code->data + offset);
    return first != AARCH64_BTI_C && first != BTI_J && first != BTI_JC && first != PACIASP &&
           first != PACIBSP;
}

static uint64_t find_thunks(const linker *link, const input_section *section,
                            thunk_requests *requests)
{
    relocation_context reloc;
    relocation_open(&reloc, link, section);
    uint64_t address = get_section_address(link, section);
    uint64_t slack = UINT64_MAX;
    for (size_t index = 0; index < reloc.table.count; index++) {
        uint32_t type = read_input_relocation_as(RELA_64, &reloc.table, index).type;
        if ((type != ELF_R_AARCH64_CALL26 && type != ELF_R_AARCH64_JUMP26) ||
            !relocation_load_as(RELA_64, &reloc, index) || is_unresolved_weak(reloc.symbol) ||
            is_symbol_dead(&reloc))
            continue;
        int64_t addend = reloc.entry.addend;
        uint64_t distance =
            get_branch_target(link, reloc.symbol, addend) - (address + reloc.entry.offset);
        slack = min_u64(slack, min_u64(get_slack(distance, AARCH64_BRANCH_BIT_COUNT),
                                       get_slack(distance, NEAR_BIT_COUNT)));
        if (fits_signed(distance, AARCH64_BRANCH_BIT_COUNT))
            continue;
        VECTOR_PUSH(requests, make_thunk_key(&reloc, section, choose_kind(distance), addend));
        if (lacks_landing_pad(&reloc))
            VECTOR_PUSH(requests, make_thunk_key(&reloc, &link->sections[reloc.symbol->section],
                                                 AARCH64_LANDING_PAD, addend));
    }
    return slack;
}

static bool needs_patches(const linker *link)
{
    return link->options->target.fixes_erratum_835769 || link->options->target.fixes_erratum_843419;
}

/* ---- Writing ---- */

static thunk_format get_format(uint32_t kind)
{
    switch (kind) {
    case AARCH64_THUNK_NEAR:
        return (thunk_format){12, .alignment = 4, .mapping_symbols = {{0, 'x'}}};
    case AARCH64_THUNK_FAR:
        return (thunk_format){24, .alignment = 8, .mapping_symbols = {{0, 'x'}, {16, 'd'}}};
    default:
        return (thunk_format){8, .alignment = 4, .mapping_symbols = {{0, 'x'}},
                              .patch_name = kind == AARCH64_PATCH_835769 ? "__erratum_835769_veneer"
                                            : kind == AARCH64_PATCH_843419
                                                ? "__erratum_843419_veneer"
                                                : nullptr};
    }
}

static uint64_t get_destination(const linker *link, thunk_key key)
{
    link_symbol scratch;
    const link_symbol *symbol = get_thunk_symbol(link, key, &scratch);
    const link_thunk *landing_pad = nullptr;
    if (key.kind != AARCH64_LANDING_PAD) {
        key.kind = AARCH64_LANDING_PAD;
        key.group = get_thunk_group(link, &link->sections[symbol->section]);
        landing_pad = find_thunk(link, key);
    }
    return landing_pad ? get_thunk_address(link, landing_pad)
                       : get_branch_target(link, symbol, key.addend);
}

static void write_thunk(const linker *link, const link_thunk *thunk, uint8_t *out)
{
    if (thunk->key.kind >= AARCH64_PATCH_835769) {
        aarch64_write_patch(link, thunk, out);
        return;
    }
    uint64_t address = get_thunk_address(link, thunk);
    uint64_t destination = get_destination(link, thunk->key);
    if (thunk->key.kind == AARCH64_LANDING_PAD) {
        store(store(out, AARCH64_BTI_C, 4),
              aarch64_encode_branch(AARCH64_B, destination - (address + 4)), 4);
    } else if (thunk->key.kind == AARCH64_THUNK_NEAR) {
        out = store(out, aarch64_encode_adrp(AARCH64_ADRP_X16, address, destination), 4);
        store(store(out, aarch64_encode_low_bits(AARCH64_ADD_X16, destination, 0), 4), BR_X16, 4);
    } else {
        out = store(store(store(out, LDR_X16_LITERAL, 4), ADR_X17, 4), ADD_X16_X17, 4);
        store(store(out, BR_X16, 4), destination - (address + 4), 8);
    }
}

const thunk_support aarch64_thunks = {
    .group_size = BRANCH_REACH - (4 << 20),
    .script_group_size = BRANCH_REACH - (1 << 20),
    .min_reach = BRANCH_REACH,
    .pads_under_script = true,
    .find_thunks = find_thunks,
    .get_format = get_format,
    .write_thunk = write_thunk,
    .needs_patches = needs_patches,
    .find_patches = aarch64_find_errata,
    .branch_to_patch = aarch64_branch_to_patch,
};
