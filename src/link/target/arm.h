/* What the files of the Arm target share. */
#pragma once

#include "elf/relocation_types.h"
#include "link/relocation/apply.h"
#include "link/synthetic/thunks.h"

/* The bits of `link->features`: what the merged build attributes let the linker use. */
enum : uint32_t {
    ARM_IS_THUMB_ONLY = 1 << 0,
    ARM_HAS_BLX = 1 << 1,
    ARM_HAS_THUMB2 = 1 << 2,
    ARM_HAS_LONG_THUMB_BL = 1 << 3, /* it reaches 16 MiB, not 4 */
    ARM_HAS_MOVW = 1 << 4,
    ARM_HAS_NOP = 1 << 5,
    ARM_MAY_BE_CORTEX_A8 = 1 << 6,
};

/* The instruction formats that relocations change. A 32-bit Thumb instruction is handled as one
 * little-endian word, so its first halfword is the low one. */
typedef enum : uint8_t {
    ARM_FIELD_DATA,
    ARM_FIELD_PREL31,
    ARM_FIELD_MOVW,
    ARM_FIELD_MOVT,
    ARM_FIELD_ALU, /* an 8-bit group of the value, for ADD or SUB: see `bit_count` */
    ARM_FIELD_UNCHECKED_ALU,
    ARM_FIELD_LDR, /* what the groups before it leave */
    ARM_FIELD_LDRS,
    ARM_FIELD_LDC,
    THUMB_FIELD_MOVW,
    THUMB_FIELD_MOVT,
    THUMB_FIELD_BYTE_0, /* one byte of the value, for MOVS or ADDS */
    THUMB_FIELD_BYTE_1,
    THUMB_FIELD_BYTE_2,
    THUMB_FIELD_BYTE_3,
    THUMB_FIELD_ADR,
    THUMB_FIELD_PC12,
    THUMB_FIELD_PC8,
    THUMB_FIELD_JUMP6,
    THUMB_FIELD_JUMP8,
    THUMB_FIELD_JUMP11,
    /* These branches can have a thunk. */
    ARM_FIELD_BRANCH,
    THUMB_FIELD_BRANCH19,
    THUMB_FIELD_BRANCH24,
} arm_field;

/* arm_fields.c */

int64_t arm_decode_field(arm_field field, uint32_t instruction);

/* False if the value cannot be encoded, for a reason that the type's range does not cover. */
bool arm_encode_field(const relocation_type *type, uint32_t *instruction, uint64_t value);

/* arm_thunks.c */

extern const thunk_support arm_thunks;

/* Where a branch goes, directly or through its thunk. */
typedef struct {
    uint64_t distance; /* as the instruction encodes it */
    bool is_thumb;     /* the state at the destination */
    bool is_possible;
} arm_branch;

arm_branch arm_resolve_branch(const relocation_context *reloc, uint64_t address);

/* arm_errata.c */

/* Kinds of thunks, above those of arm_thunks.c. */
enum : uint32_t {
    ARM_PATCH_TO_THUMB = 0x100,
    ARM_PATCH_TO_ARM,
    ARM_PATCH_CONDITIONAL,
};

void arm_find_errata(const linker *link, const input_section *section, thunk_requests *requests);
thunk_format arm_get_patch_format(uint32_t kind);
void arm_write_patch(const linker *link, const link_thunk *patch, uint8_t *out);
void arm_branch_to_patch(const linker *link, const link_thunk *patch, uint8_t *loc,
                         lode_report *report);

/* arm_plt.c */
const plt_format *arm_select_plt(const linker *link);

/* arm_attributes.c */
void arm_merge_attributes(linker *link);
