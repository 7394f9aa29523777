/* Arm's PLT. An entry leaves the address of its slot in ip, and reaches a slot at any distance. */
#include "link/synthetic/plt.h"
#include "link/target/arm.h"

enum : uint32_t {
    HEADER_SIZE = 20,
    HEADER_DATA_OFFSET = 16,
    ENTRY_SIZE = 16,
    PC_BIAS = 8,
};

static void write_header(const linker *link, uint8_t *out)
{
    uint64_t distance =
        get_synthetic_address(link, SYNTHETIC_GOT_PLT) - get_synthetic_address(link, SYNTHETIC_PLT);
    const uint32_t code[] = {
        0xe52de004, /* push {lr} */
        0xe59fe004, /* ldr lr, [pc, #4] */
        0xe08fe00e, /* add lr, pc, lr */
        0xe5bef008, /* ldr pc, [lr, #8]! */
        (uint32_t)distance - HEADER_DATA_OFFSET,
    };
    store_instructions(out, code, COUNT_OF(code));
}

static void write_entry(const linker *link, uint8_t *out, uint32_t number)
{
    uint64_t distance =
        get_got_plt_entry_address(link, number) - (get_plt_entry_address(link, number) + PC_BIAS);
    const uint32_t code[] = {
        0xe28fc200 | extract_bits(distance, 28, 4), /* add ip, pc, #N << 28 */
        0xe28cc600 | extract_bits(distance, 20, 8), /* add ip, ip, #N << 20 */
        0xe28cca00 | extract_bits(distance, 12, 8), /* add ip, ip, #N << 12 */
        0xe5bcf000 | extract_bits(distance, 0, 12), /* ldr pc, [ip, #N]! */
    };
    store_instructions(out, code, COUNT_OF(code));
}

const plt_format *arm_select_plt(const linker *link)
{
    static const plt_format format = {HEADER_SIZE,
                                      ENTRY_SIZE,
                                      .omits_irelative = true,
                                      .mapping_letter = 'a',
                                      .header_data_offset = HEADER_DATA_OFFSET,
                                      .write_header = write_header,
                                      .write_entry = write_entry};
    if (link->plt_symbols.count && (link->features & ARM_IS_THUMB_ONLY))
        report_error(link->report, nullptr,
                     "'%.*s' needs a PLT entry, which lode does not have for Thumb-only "
                     "processors; link with -Bsymbolic, or compile with -mlong-calls",
                     STRING_ARGS(get_symbol_name(get_plt_symbol(link, 1))));
    return &format;
}
