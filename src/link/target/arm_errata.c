/* The workaround for erratum 657417 of the Cortex-A8, on by default for Armv7-A as in GNU ld.
 *
 * A 32-bit Thumb branch can go astray if it straddles two 4 KiB pages, its destination is in the
 * first, and it follows a 32-bit instruction that is not a branch. It then goes to a patch in a
 * later page, which branches to the destination. */
#include "link/section/mapping_symbols.h"
#include "link/target/arm.h"

enum : uint32_t {
    OPCODE_MASK = 0xd000f800,
    THUMB_B_CONDITIONAL = 0x8000f000,
    THUMB_B = 0x9000f000,
    THUMB_BLX = 0xc000f000,
    THUMB_BL = 0xd000f000,
    THUMB_SKIP_IF = 0xd001, /* b<condition> .+6 */
    ARM_B = 0xea000000,
    FIRST_NON_CONDITION = 14,
};

static bool is_branch(uint32_t instruction)
{
    uint32_t opcode = instruction & OPCODE_MASK;
    return opcode == THUMB_B || opcode == THUMB_BL || opcode == THUMB_BLX ||
           (opcode == THUMB_B_CONDITIONAL && extract_bits(instruction, 6, 4) < FIRST_NON_CONDITION);
}

static uint64_t get_branch_base(uint32_t instruction, uint64_t address)
{
    return (address + 4) & ~((instruction & OPCODE_MASK) == THUMB_BLX ? UINT64_C(3) : 0);
}

static uint64_t decode_destination(uint32_t instruction, uint64_t address)
{
    bool is_conditional = (instruction & OPCODE_MASK) == THUMB_B_CONDITIONAL;
    return get_branch_base(instruction, address) +
           (uint64_t)arm_decode_field(is_conditional ? THUMB_FIELD_BRANCH19 : THUMB_FIELD_BRANCH24,
                                      instruction);
}

/* Thumb code can be decoded only from its start. */
static bool follows_wide_instruction(mapping_table *mapping, uint64_t offset)
{
    mapping_span span = find_mapping_span(mapping, offset);
    const uint8_t *code = mapping->section->data;
    uint64_t next = span.start;
    uint64_t last_size = 0;
    for (; span.letter == 't' && next < offset; next += last_size)
        last_size = load16(code + next) >= 0xe800 ? 4 : 2;
    return next == offset && last_size == 4 && !is_branch(load32(code + offset - 4));
}

void arm_find_errata(const linker *link, const input_section *section, thunk_requests *requests)
{
    mapping_table mapping = {link, .section = section};
    uint64_t start = get_section_address(link, section);
    for (uint64_t offset = (ERRATUM_PAGE_SIZE - 2 - start) % ERRATUM_PAGE_SIZE;
         offset + 4 <= section->size; offset += ERRATUM_PAGE_SIZE) {
        if (!is_branch(load32(section->data + offset)))
            continue;
        uint32_t branch = get_relocated_instruction(link, section, offset);
        uint32_t opcode = branch & OPCODE_MASK;
        if (get_page_address(decode_destination(branch, start + offset)) ==
                get_page_address(start + offset) &&
            follows_wide_instruction(&mapping, offset))
            VECTOR_PUSH(requests,
                        make_patch_key(link, section,
                                       opcode == THUMB_B_CONDITIONAL ? ARM_PATCH_CONDITIONAL
                                       : opcode == THUMB_BLX         ? ARM_PATCH_TO_ARM
                                                                     : ARM_PATCH_TO_THUMB,
                                       offset));
    }
    VECTOR_FREE(&mapping.symbols);
}

thunk_format arm_get_patch_format(uint32_t kind)
{
    bool is_thumb = kind != ARM_PATCH_TO_ARM;
    uint8_t size = kind == ARM_PATCH_CONDITIONAL ? 10 : 4;
    return (thunk_format){size,
                          size,
                          is_thumb ? 2 : 4,
                          is_thumb,
                          "__erratum_657417_veneer",
                          {{0, is_thumb ? 't' : 'a'}}};
}

static uint8_t *store_branch(uint8_t *out, arm_field field, uint32_t instruction, uint64_t distance)
{
    arm_encode_field(&(relocation_type){.field = field}, &instruction, distance);
    return store(out, instruction, 4);
}

void arm_write_patch(const linker *link, const link_thunk *patch, uint8_t *out)
{
    uint64_t address = get_thunk_address(link, patch);
    uint64_t origin = get_patched_address(link, patch);
    uint32_t branch = get_relocated_instruction(link, &link->sections[patch->key.symbol],
                                                (uint64_t)patch->key.addend);
    uint64_t destination = decode_destination(branch, origin);
    if (patch->key.kind == ARM_PATCH_TO_ARM) {
        store_branch(out, ARM_FIELD_BRANCH, ARM_B, destination - (address + 8));
        return;
    }
    if (patch->key.kind == ARM_PATCH_CONDITIONAL) {
        out = store(out, THUMB_SKIP_IF | extract_bits(branch, 6, 4) << 8, 2);
        out = store_branch(out, THUMB_FIELD_BRANCH24, THUMB_B, origin + 4 - (address + 6));
        address += 6;
    }
    store_branch(out, THUMB_FIELD_BRANCH24, THUMB_B, destination - (address + 4));
}

/* A patch is left unused if later moves have taken the destination out of the page. */
void arm_branch_to_patch(const linker *link, const link_thunk *patch, uint8_t *loc,
                         lode_report *report)
{
    uint32_t opcode = load32(loc) & OPCODE_MASK;
    uint64_t origin = get_patched_address(link, patch);
    if ((opcode == THUMB_BLX) != (patch->key.kind == ARM_PATCH_TO_ARM) ||
        get_page_address(decode_destination(load32(loc), origin)) != get_page_address(origin))
        return;
    uint64_t distance = get_thunk_address(link, patch) - get_branch_base(opcode, origin);
    check_patch_distance(link, patch, 25, report);
    store_branch(loc, THUMB_FIELD_BRANCH24, opcode == THUMB_B_CONDITIONAL ? THUMB_B : opcode,
                 distance);
}
