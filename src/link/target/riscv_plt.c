/* RISC-V's PLT. An entry leaves its return address in t1, from which the header derives the offset
 * of the entry's slot. */
#include "link/synthetic/plt.h"
#include "link/target/riscv.h"

enum : uint32_t {
    HEADER_SIZE = 32,
    ENTRY_SIZE = 16,
    RETURN_OFFSET = 12, /* in an entry */
    AUIPC_T2 = 0x00000397,
    AUIPC_T3 = 0x00000e17,
    SUB_T1_T3 = 0x41c30333,
    LW_T3_T2 = 0x0003ae03,
    LW_T3_T3 = 0x000e2e03,
    LW_T0_T0 = 0x0002a283,
    LD_BIT = 0x1000, /* turns LW into LD */
    ADDI_T1_T1 = 0x00030313,
    ADDI_T0_T2 = 0x00038293,
    SRLI_T1_T1 = 0x00035313,
    JR_T3 = 0x000e0067,
    JALR_T1_T3 = 0x000e0367,
};

static uint32_t encode_word_load(const linker *link, uint32_t instruction, uint64_t offset)
{
    return riscv_encode_i(instruction | (link->format.is_64 ? LD_BIT : 0), offset);
}

static void write_header(const linker *link, uint8_t *out)
{
    uint64_t distance =
        get_synthetic_address(link, SYNTHETIC_GOT_PLT) - get_synthetic_address(link, SYNTHETIC_PLT);
    const uint32_t code[] = {
        riscv_encode_u(AUIPC_T2, distance),
        SUB_T1_T3,
        encode_word_load(link, LW_T3_T2, distance), /* the resolver */
        riscv_encode_i(ADDI_T1_T1, -(uint64_t)(HEADER_SIZE + RETURN_OFFSET)),
        riscv_encode_i(ADDI_T0_T2, distance),
        riscv_encode_i(SRLI_T1_T1, link->format.is_64 ? 1 : 2),
        encode_word_load(link, LW_T0_T0, elf_word_size(link->format)), /* the link map */
        JR_T3,
    };
    store_instructions(out, code, COUNT_OF(code));
}

static void write_entry(const linker *link, uint8_t *out, uint32_t number)
{
    uint64_t distance =
        get_got_plt_entry_address(link, number) - get_plt_entry_address(link, number);
    const uint32_t code[] = {riscv_encode_u(AUIPC_T3, distance),
                             encode_word_load(link, LW_T3_T3, distance), JALR_T1_T3, RISCV_NOP};
    store_instructions(out, code, COUNT_OF(code));
}

const plt_format *riscv_select_plt(const linker *link)
{
    static const plt_format format = {HEADER_SIZE, ENTRY_SIZE, .write_header = write_header,
                                      .write_entry = write_entry};
    if (link->plt_symbols.count && (link->header_flags & RISCV_FLAG_RVE))
        report_error(link->report, nullptr,
                     "'%.*s' needs a PLT entry, for which the E base ISA lacks the register t3",
                     STRING_ARGS(get_symbol_name(get_plt_symbol(link, 1))));
    return &format;
}
