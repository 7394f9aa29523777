/* AArch64's PLT, and the properties that select its form.
 *
 * With branch target identification (BTI), whatever an indirect branch can reach starts with a BTI
 * instruction. With -z pac-plt, the loader signs each slot, and the entry authenticates it. */
#include "link/diagnostics/messages.h"
#include "link/synthetic/gnu_property.h"
#include "link/synthetic/plt.h"
#include "link/target/aarch64.h"

enum : uint32_t {
    PUSH_X16_X30 = 0xa9bf7bf0,
    LDR_X17 = 0xf9400211, /* ldr x17, [x16] */
    AUTIA1716 = 0xd503219f,
    BR_X17 = 0xd61f0220,
    HEADER_SIZE = 32,
    RESOLVER_OFFSET = 16, /* in .got.plt */
};

static bool uses_bti(const linker *link)
{
    return link->features & AARCH64_FEATURE_BTI;
}

/* Loads the slot into x17, and its address into x16. */
static uint8_t *store_slot_load(uint8_t *out, uint64_t address, uint64_t slot)
{
    out = store(out, aarch64_encode_adrp(AARCH64_ADRP_X16, address, slot), 4);
    out = store(out, aarch64_encode_low_bits(LDR_X17, slot, 3), 4);
    return store(out, aarch64_encode_low_bits(AARCH64_ADD_X16, slot, 0), 4);
}

static void store_final_jump(uint8_t *out, const uint8_t *end)
{
    for (out = store(out, BR_X17, 4); out < end;)
        out = store(out, AARCH64_NOP, 4);
}

static void write_header(const linker *link, uint8_t *header)
{
    uint8_t *out = uses_bti(link) ? store(header, AARCH64_BTI_C, 4) : header;
    out = store(out, PUSH_X16_X30, 4);
    out =
        store_slot_load(out, get_synthetic_address(link, SYNTHETIC_PLT) + (uint64_t)(out - header),
                        get_synthetic_address(link, SYNTHETIC_GOT_PLT) + RESOLVER_OFFSET);
    store_final_jump(out, header + HEADER_SIZE);
}

static void write_entry(const linker *link, uint8_t *entry, uint32_t number)
{
    uint8_t *out = uses_bti(link) ? store(entry, AARCH64_BTI_C, 4) : entry;
    out = store_slot_load(out, get_plt_entry_address(link, number) + (uint64_t)(out - entry),
                          get_got_plt_entry_address(link, number));
    if (link->options->target.uses_pac_plt)
        out = store(out, AUTIA1716, 4);
    store_final_jump(out, entry + link->plt->entry_size);
}

#define FORMAT(size, ...)           \
    {HEADER_SIZE,                   \
     size,                          \
     .mapping_letter = 'x',         \
     .dynamic_tags = {__VA_ARGS__}, \
     .write_header = write_header,  \
     .write_entry = write_entry}

const plt_format *aarch64_select_plt(const linker *link)
{
    static const plt_format formats[2][2] = {
        {FORMAT(16, 0), FORMAT(24, DT_AARCH64_PAC_PLT)},
        {FORMAT(24, DT_AARCH64_BTI_PLT), FORMAT(24, DT_AARCH64_BTI_PLT, DT_AARCH64_PAC_PLT)},
    };
    return &formats[uses_bti(link)][link->options->target.uses_pac_plt];
}

static void report_missing_feature(linker *link, uint32_t feature, const char *name,
                                   link_report_level level)
{
    for (size_t index = 1; level && index < link->objects.count; index++) {
        const input_file *object = link->objects.items[index];
        if (!(get_object_property(link, object, GNU_PROPERTY_AARCH64_FEATURE_1_AND) & feature))
            report_object(link->report,
                          level == LINK_REPORT_ERROR ? SEVERITY_ERROR : SEVERITY_WARNING, object,
                          "missing %s property, which the output is forced to have", name);
    }
}

void aarch64_finish_properties(linker *link, property_list *properties)
{
    const link_target_options *options = &link->options->target;
    link->features = (uint32_t)get_property(properties, GNU_PROPERTY_AARCH64_FEATURE_1_AND);
    if (options->forces_bti) {
        link->features |= AARCH64_FEATURE_BTI;
        report_missing_feature(link, AARCH64_FEATURE_BTI, "BTI", options->bti_report);
    }
    if (options->has_gcs == LINK_YES) {
        link->features |= AARCH64_FEATURE_GCS;
        report_missing_feature(link, AARCH64_FEATURE_GCS, "GCS", options->gcs_report);
    } else if (options->has_gcs == LINK_NO) {
        link->features &= ~AARCH64_FEATURE_GCS;
    }
    set_property(properties, GNU_PROPERTY_AARCH64_FEATURE_1_AND, link->features);
}
