/* Workarounds for two errata of the Cortex-A53. In both, the last instruction of a sequence moves
 * to a patch, and a branch takes its place. Patching a sequence that is not affected is harmless.
 *
 * 843419: a load or store can use a wrong address in this sequence:
 *   1. ADRP, in one of the last two words of a 4 KiB page;
 *   2. a load or store, other than a load of a pair;
 *   3. optionally, any instruction;
 *   4. a load or store with an unsigned offset from the register that ADRP has set.
 *
 * 835769: a 64-bit multiply-accumulate can give a wrong result directly after a load, store or
 * prefetch, unless it uses the loaded value. */
#include "link/section/mapping_symbols.h"
#include "link/target/aarch64.h"

constexpr uint32_t ZERO_REGISTER = 31;

typedef struct {
    const linker *link;
    const input_section *section;
    thunk_requests *requests;
    mapping_table mapping;
} erratum_search;

static void request_patch(erratum_search *search, aarch64_thunk_kind kind, uint64_t offset)
{
    if (find_mapping_span(&search->mapping, offset).letter == 'x')
        VECTOR_PUSH(search->requests, make_patch_key(search->link, search->section, kind, offset));
}

/* ---- The sequences ---- */

static bool is_load_or_store(uint32_t instruction)
{
    return (instruction & 0x0a000000) == 0x08000000;
}

static bool is_load_pair(uint32_t instruction)
{
    return (instruction & 0x3a400000) == 0x28400000;
}

static bool uses_unsigned_offset(uint32_t instruction, uint32_t base)
{
    return (instruction & 0x3b000000) == 0x39000000 && extract_bits(instruction, 5, 5) == base;
}

static void check_843419(erratum_search *search, uint64_t offset)
{
    const input_section *section = search->section;
    if (offset + 12 > section->size)
        return;
    const uint8_t *code = section->data + offset;
    uint32_t adrp = load32(code);
    if ((adrp & 0x9f000000) != 0x90000000 || !is_load_or_store(load32(code + 4)) ||
        is_load_pair(load32(code + 4)))
        return;
    for (uint64_t last = offset + 8; last <= offset + 12 && last + 4 <= section->size; last += 4) {
        if (uses_unsigned_offset(load32(section->data + last), extract_bits(adrp, 0, 5))) {
            request_patch(search, AARCH64_PATCH_843419, last);
            return;
        }
    }
}

static void find_843419(erratum_search *search)
{
    uint64_t address = get_section_address(search->link, search->section);
    for (uint64_t end = ERRATUM_PAGE_SIZE - address % ERRATUM_PAGE_SIZE;
         end < search->section->size + 8; end += ERRATUM_PAGE_SIZE) {
        if (end >= 8)
            check_843419(search, end - 8);
        if (end >= 4)
            check_843419(search, end - 4);
    }
}

/* MADD, MSUB and their signed and unsigned long forms. MUL is one that adds the zero register. */
static bool is_multiply_accumulate(uint32_t instruction)
{
    uint32_t operation = extract_bits(instruction, 21, 3);
    return instruction >> 24 == 0x9b && (operation == 0 || operation == 1 || operation == 5) &&
           extract_bits(instruction, 10, 5) != ZERO_REGISTER;
}

static bool loads_operand(uint32_t access, uint32_t multiply)
{
    bool is_integer_load = (access & 0x3e400000) == 0x38400000;
    uint32_t loaded = extract_bits(access, 0, 5);
    return is_integer_load && loaded != ZERO_REGISTER &&
           (loaded == extract_bits(multiply, 5, 5) || loaded == extract_bits(multiply, 10, 5) ||
            loaded == extract_bits(multiply, 16, 5));
}

static void find_835769(erratum_search *search)
{
    const input_section *section = search->section;
    for (uint64_t offset = 4; offset + 4 <= section->size; offset += 4) {
        uint32_t multiply = load32(section->data + offset);
        uint32_t access = load32(section->data + offset - 4);
        if (is_multiply_accumulate(multiply) && is_load_or_store(access) &&
            !loads_operand(access, multiply))
            request_patch(search, AARCH64_PATCH_835769, offset);
    }
}

void aarch64_find_errata(const linker *link, const input_section *section, thunk_requests *requests)
{
    erratum_search search = {link, section, requests, {link, .section = section}};
    if (link->options->target.fixes_erratum_843419)
        find_843419(&search);
    if (link->options->target.fixes_erratum_835769)
        find_835769(&search);
    VECTOR_FREE(&search.mapping.symbols);
}

/* ---- Patching ---- */

void aarch64_write_patch(const linker *link, const link_thunk *patch, uint8_t *out)
{
    const input_section *section = &link->sections[patch->key.symbol];
    uint64_t offset = (uint64_t)patch->key.addend;
    /* Its relocation, if any, is not PC-relative. A multiplication has none. */
    out = store(out,
                patch->key.kind == AARCH64_PATCH_843419
                    ? get_relocated_instruction(link, section, offset)
                    : load32(section->data + offset),
                4);
    store(out,
          aarch64_encode_branch(AARCH64_B,
                                get_patched_address(link, patch) - get_thunk_address(link, patch)),
          4);
}

void aarch64_branch_to_patch(const linker *link, const link_thunk *patch, uint8_t *loc,
                             lode_report *report)
{
    check_patch_distance(link, patch, AARCH64_BRANCH_BIT_COUNT, report);
    store(loc,
          aarch64_encode_branch(AARCH64_B,
                                get_thunk_address(link, patch) - get_patched_address(link, patch)),
          4);
}
