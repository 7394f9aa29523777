/* What the files of the AArch64 target share. */
#pragma once

#include "link/relocation/apply.h"
#include "link/synthetic/thunks.h"

enum : uint32_t {
    AARCH64_NOP = 0xd503201f,
    AARCH64_BTI_C = 0xd503245f,
    AARCH64_B = 0x14000000,
    AARCH64_ADRP_X16 = 0x90000010,
    AARCH64_ADD_X16 = 0x91000210, /* add x16, x16, #0 */
    AARCH64_BRANCH_BIT_COUNT = 28,
    AARCH64_FEATURE_BTI = 1,
    AARCH64_FEATURE_GCS = 4,
};

typedef enum : uint32_t {
    AARCH64_THUNK_NEAR = 1, /* within 4 GiB */
    AARCH64_THUNK_FAR,
    AARCH64_LANDING_PAD,
    AARCH64_PATCH_835769,
    AARCH64_PATCH_843419,
} aarch64_thunk_kind;

static inline uint32_t aarch64_encode_adr(uint32_t instruction, uint64_t value)
{
    return (instruction & 0x9f00001f) | extract_bits(value, 0, 2) << 29 |
           extract_bits(value, 2, 19) << 5;
}

static inline uint32_t aarch64_encode_adrp(uint32_t instruction, uint64_t address, uint64_t target)
{
    return aarch64_encode_adr(instruction,
                              (get_page_address(target) - get_page_address(address)) >> 12);
}

/* The offset in the page, for an access of 2^scale bytes. */
static inline uint32_t aarch64_encode_low_bits(uint32_t instruction, uint64_t value, unsigned scale)
{
    return (instruction & 0xffc003ff) | extract_bits(value, scale, 12 - scale) << 10;
}

static inline uint32_t aarch64_encode_branch(uint32_t instruction, uint64_t distance)
{
    return (instruction & 0xfc000000) | extract_bits(distance, 2, 26);
}

/* aarch64_plt.c */
const plt_format *aarch64_select_plt(const linker *link);
void aarch64_finish_properties(linker *link, property_list *properties);

/* aarch64_thunks.c */
extern const thunk_support aarch64_thunks;

/* The distance to the thunk for a branch that is out of range; `distance` if there is none. */
uint64_t aarch64_redirect_branch(const relocation_context *reloc, uint64_t address,
                                 uint64_t distance);

/* aarch64_errata.c */
void aarch64_find_errata(const linker *link, const input_section *section,
                         thunk_requests *requests);
void aarch64_write_patch(const linker *link, const link_thunk *patch, uint8_t *out);
void aarch64_branch_to_patch(const linker *link, const link_thunk *patch, uint8_t *loc,
                             lode_report *report);
