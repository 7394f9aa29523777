/* MEMORY regions and load addresses (LMA). */
#include "link/layout/assign_addresses.h"

static script_region *find_region_by_name(const layout_pass *pass, const script_name *name)
{
    script_region *region = name ? script_find_region(pass->link->script, name->text) : NULL;
    if (name && !region && pass->is_final)
        script_error(pass->link, name->loc, "there is no memory region of this name");
    return region;
}

void reset_regions(layout_pass *pass)
{
    pass->default_region = (script_region){.size = UINT64_MAX};
    VECTOR_EACH (region, &pass->link->script->regions) {
        region->previous_end = region->next;
        region->has_overflowed = false;
        region->start = region->next = script_evaluate_absolute(pass, region->origin);
        region->size = script_evaluate_absolute(pass, region->length);
        region->last_output = 0;
    }
}

/* The attribute 'w' stands for data, which includes loaded constants. */
static uint32_t get_region_attributes(uint32_t traits)
{
    bool is_data =
        (traits & TRAIT_DATA) || (traits & (TRAIT_ALLOCATED | TRAIT_WRITABLE | TRAIT_CODE)) ==
                                     (TRAIT_ALLOCATED | TRAIT_WRITABLE);
    return (traits & TRAIT_ALLOCATED ? REGION_ALLOCATED : 0U) |
           (traits & TRAIT_WRITABLE ? 0U : REGION_READ_ONLY) | (is_data ? REGION_WRITABLE : 0U) |
           (traits & TRAIT_CODE ? REGION_EXECUTABLE : 0U) |
           (traits & TRAIT_LOADED ? REGION_INITIALIZED : 0U);
}

script_region *get_region(layout_pass *pass, const script_section *section)
{
    linker *link = pass->link;
    script_region *named = find_region_by_name(pass, section->region);
    if (named)
        return named;
    if (section->address || !(section->traits & (TRAIT_ALLOCATED | TRAIT_LOADED)))
        return &pass->default_region;
    uint32_t attributes = get_region_attributes(section->traits);
    VECTOR_EACH (region, &link->script->regions) {
        if ((region->attributes & attributes) && !(region->refused & attributes))
            return region;
    }
    const output_section *output = get_output(link, section);
    if (pass->is_final && link->script->regions.count > 0 && !link->options->is_relocatable &&
        !section->region && (output->flags & SHF_ALLOC) && get_output_footprint(output) > 0)
        script_error(link, section->loc, "no memory region takes section '%.*s'",
                     STRING_ARGS(section->name));
    return &pass->default_region;
}

static void occupy_region(const layout_pass *pass, script_region *region,
                          const output_section *output, uint64_t end)
{
    region->next = end;
    if (!pass->is_final || end - region->start <= region->size || region->has_overflowed ||
        pass->link->options->checks_sections == LINK_NO)
        return;
    script_report(
        pass->link, get_recoverable_severity(pass->link), output->description->loc,
        "section '%.*s' does not fit in region '%.*s': it ends at 0x%lx, the region %s 0x%lx",
        STRING_ARGS(output->name), STRING_ARGS(region->name), end,
        end < region->start ? "starts at" : "at",
        region->start + (end < region->start ? 0 : region->size));
    region->has_overflowed = end >= region->start;
    if (region->has_overflowed)
        report_note(pass->link->report, nullptr, "region '%.*s' overflowed by %lu bytes in all",
                    STRING_ARGS(region->name),
                    max_u64(end, region->previous_end) - region->start - region->size);
}

void occupy_regions(const layout_pass *pass, const output_section *output, script_region *region)
{
    const script_section *section = output->description;
    if (!(section->traits & (TRAIT_ALLOCATED | TRAIT_LOADED)) || section->is_outside_regions)
        return;
    occupy_region(pass, region, output, pass->dot);
    script_region *load_region =
        section->load_region ? script_find_region(pass->link->script, section->load_region->text)
                             : nullptr;
    if (load_region && load_region != region &&
        ((section->traits & TRAIT_LOADED) || section->aligns_with_input))
        occupy_region(pass, load_region, output,
                      output->load_address + get_output_footprint(output));
}

/* A section that says nothing else is loaded into the same region as the one before it. */
void inherit_load_regions(linker *link)
{
    const layout_pass pass = {.link = link};
    const script_section *last = NULL;
    for (script_statement *item = link->script->statements.first; item; item = item->next) {
        if (item->kind != STATEMENT_SECTION)
            continue;
        script_section *section = item->section;
        if (last && !section->load_region && !section->load_address && !section->address &&
            find_region_by_name(&pass, section->region) == find_region_by_name(&pass, last->region))
            section->load_region = last->load_region;
        last = section;
    }
}

/* With nothing said, a section is loaded as far from its address as the last one in its region,
 * unless it lies below that one. In an overlay, it is loaded right after the last one. */
static uint64_t follow_last_section(const output_section *output, const output_section *last,
                                    uint64_t alignment)
{
    if (!last->description || !(output->flags & SHF_ALLOC) ||
        (output->size && output->address < last->address &&
         output->address + output->size <= last->address))
        return output->address;
    return align_up(output->description->kind == OUTPUT_LATER_OVERLAY
                        ? last->load_address + last->size
                        : output->address + last->load_address - last->address,
                    alignment);
}

/* Whether the following sections of the region derive their load addresses from this one. */
static bool passes_on_load_address(const layout_pass *pass, const output_section *output,
                                   const output_section *last)
{
    const script_section *section = output->description;
    if (section->load_region || pass->link->options->is_relocatable)
        return false;
    if (section->kind == OUTPUT_FIRST_OVERLAY)
        return true;
    if (!(output->flags & SHF_ALLOC) || is_tbss(output))
        return false;
    return output->size || (last->description ? pass->dot >= last->address
                                              : output->address != output->load_address);
}

void choose_load_address(layout_pass *pass, output_section *output, script_region *region,
                         get_section_start start)
{
    const script_section *section = output->description;
    const output_section *last = &pass->link->outputs.items[region->last_output];
    script_region *load_region = find_region_by_name(pass, section->load_region);
    uint64_t alignment = section->address ? start.own_alignment : output->alignment;
    if (section->load_address)
        output->load_address = script_evaluate_absolute(pass, section->load_address);
    else if (!load_region)
        output->load_address = follow_last_section(output, last, alignment);
    else if (section->aligns_with_input)
        output->load_address = load_region->next + start.padding;
    else
        output->load_address =
            align_up(load_region->next, load_region == region ? alignment : start.own_alignment);
    if (passes_on_load_address(pass, output, last))
        region->last_output = section->output;
}
