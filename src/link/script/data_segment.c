/* Where the data segment starts.
 *
 * It starts on a new page in memory. One sizing pass measures it, and a second one shifts it up: so
 * that the part that the loader write-protects (RELRO) ends at a page boundary, or without RELRO,
 * so that the data takes one page less. The shift is computed anew in every round of the layout. */
#include "link/layout/assign_addresses.h"

static uint64_t round_to_page(uint64_t address, uint64_t page_size)
{
    return align_up(address, max_u64(page_size, 1));
}

/* RELRO changes the layout only if there is something to protect. */
bool is_relro_enabled(const linker *link)
{
    if (link->options->has_no_relro || link->options->is_relocatable)
        return !link->options->has_no_relro;
    bool has_rules = false;
    VECTOR_EACH (rule, &link->script->rules)
        has_rules |= rule->is_in_relro && rule->first_pattern < link->script->patterns.count;
    for (size_t index = 0; has_rules && index < link->objects.count; index++) {
        const input_file *object = link->objects.items[index];
        OBJECT_EACH_SECTION (section, link, object) {
            bool is_tls_zeros = (section->flags & SHF_TLS) && section->type == SHT_NOBITS;
            if (section->size && (section->flags & SHF_ALLOC) && !is_tls_zeros &&
                section_is_live(section) && script_matches_in_relro(link->script, object, section))
                return true;
        }
    }
    return false;
}

bool has_relro_segment(const layout_pass *pass)
{
    return pass->data.adjustment == DATA_SEGMENT_RELRO_ADJUSTED;
}

uint64_t begin_data_segment(layout_pass *pass, uint64_t max_page_size, uint64_t common_page_size)
{
    data_segment_state *data = &pass->data;
    uint64_t start = round_to_page(pass->dot, max_page_size);
    if (data->adjustment == DATA_SEGMENT_RELRO_ADJUSTED)
        return data->start;
    if (data->adjustment == DATA_SEGMENT_PAGE_ADJUSTED) {
        uint64_t mask = common_page_size < max_page_size ? max_page_size - common_page_size : 0;
        return start + ((pass->dot + common_page_size - 1) & mask);
    }
    if (!pass->is_relro_enabled)
        start += pass->dot & (max_page_size - 1);
    if (pass->is_sizing) {
        data->has_start = true;
        data->start = start;
        data->max_page_size = max_page_size;
        data->common_page_size = common_page_size;
    }
    return start;
}

uint64_t end_relro(layout_pass *pass, uint64_t overhang, uint64_t end)
{
    data_segment_state *data = &pass->data;
    uint64_t relro_end = end + overhang;
    if (data->adjustment == DATA_SEGMENT_RELRO_ADJUSTED)
        relro_end = round_to_page(relro_end, data->max_page_size);
    if (pass->is_sizing) {
        data->relro_end = relro_end;
        data->relro_overhang = overhang;
    }
    return relro_end - overhang;
}

void end_data_segment(layout_pass *pass, uint64_t end)
{
    pass->data.has_end = pass->data.has_start;
    pass->data.end = end;
}

/* Packs the RELRO sections downwards from `relro_end`, and returns the start of the first. */
static uint64_t find_relro_start(const layout_pass *pass, uint64_t relro_end)
{
    const linker *link = pass->link;
    const data_segment_state *data = &pass->data;
    uint64_t start = relro_end - data->relro_overhang;
    for (size_t index = link->output_order.count; index-- > 0;) {
        const output_section *output = &link->outputs.items[link->output_order.items[index]];
        if ((output->flags & SHF_ALLOC) && output->address >= data->start &&
            output->address < data->relro_end - data->relro_overhang)
            start = (start - get_output_footprint(output)) & -output->alignment;
    }
    return start;
}

static bool can_save_page(const data_segment_state *data)
{
    uint64_t mask = data->common_page_size - 1;
    uint64_t head = -data->start & mask;
    uint64_t tail = data->end & mask;
    return head && tail && (data->start & ~mask) != (data->end & ~mask) &&
           head + tail <= data->common_page_size;
}

void size_with_data_segment(layout_pass *pass, void (*size_sections)(layout_pass *pass))
{
    data_segment_state *data = &pass->data;
    *data = (data_segment_state){};
    size_sections(pass);
    if (!data->has_end)
        return;
    if (pass->is_relro_enabled && data->relro_end) {
        order_object_sections(pass->link);
        uint64_t unshifted_start = data->start;
        uint64_t relro_end = round_to_page(data->relro_end, data->max_page_size);
        data->start = max_u64(find_relro_start(pass, relro_end), unshifted_start);
        data->adjustment = DATA_SEGMENT_RELRO_ADJUSTED;
        size_sections(pass);
        if (data->relro_end <= relro_end)
            return;
        data->start = unshifted_start; /* padding has made the shifted sections larger */
        size_sections(pass);
    } else if (can_save_page(data)) {
        data->adjustment = DATA_SEGMENT_PAGE_ADJUSTED;
        size_sections(pass);
    }
}
