/* What the files of the RISC-V target share. */
#pragma once

#include "elf/relocation_types.h"
#include "link/relocation/apply.h"
#include "link/section/shrunk_section.h"

enum : uint32_t {
    RISCV_REGISTER_ZERO = 0,
    RISCV_REGISTER_RA = 1,
    RISCV_REGISTER_SP = 2,
    RISCV_REGISTER_GP = 3,
    RISCV_REGISTER_TP = 4,
    RISCV_FLAG_RVC = 1,
    RISCV_FLAG_FLOAT_ABI = 6,
    RISCV_FLAG_RVE = 8,
    RISCV_FEATURE_RESERVES_GP = 1, /* in `link->features`: x3 is not the global pointer */
    RISCV_NOP = 0x13,
    RISCV_HIGH_BIAS = 0x800, /* the low 12 bits are added with their sign */
};

/* What relaxation has made of a relocation. */
typedef enum : uint8_t {
    RELAXED_NOTHING,
    RELAXED_DELETED,
    RELAXED_JAL,
    RELAXED_C_JUMP,
    RELAXED_JALR, /* from the zero register */
    RELAXED_C_LUI,
    RELAXED_GPREL_I, /* from the zero register if that is near enough */
    RELAXED_GPREL_S,
    RELAXED_TPREL_I,
    RELAXED_TPREL_S,
    RELAXED_KEPT_AUIPC, /* not to be deleted */
    RELAXED_COUNT,
} riscv_relaxed_type;

static inline uint32_t riscv_get_destination_register(uint32_t instruction)
{
    return extract_bits(instruction, 7, 5);
}

static inline uint32_t riscv_encode_i(uint32_t instruction, uint64_t value)
{
    return (instruction & 0xfffff) | extract_bits(value, 0, 12) << 20;
}

static inline uint32_t riscv_encode_u(uint32_t instruction, uint64_t value)
{
    return (instruction & 0xfff) | extract_bits(value + RISCV_HIGH_BIAS, 12, 20) << 12;
}

/* 0 if code may not use it. */
static inline uint64_t riscv_get_global_pointer(const linker *link)
{
    const link_symbol *symbol = &link->symbols[link->global_pointer];
    return symbol_is_defined_here(symbol) && !link->is_position_independent &&
                   !link->options->target.skips_gp_relaxation &&
                   !(link->features & RISCV_FEATURE_RESERVES_GP)
               ? get_definition_address(link, symbol, 0)
               : 0;
}

/* riscv.c: the index of the AUIPC's relocation that a low part refers to, or SIZE_MAX. */
size_t riscv_find_high_part(const relocation_context *low);

/* riscv_relax.c */
void riscv_relax_section(const linker *link, const input_section *section, lode_arena *arena);
void riscv_trim_alignment(const linker *link, input_section *section, lode_report *report);

/* riscv_plt.c */
const plt_format *riscv_select_plt(const linker *link);

/* riscv_attributes.c */
void riscv_merge_attributes(linker *link);
