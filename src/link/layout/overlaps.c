/* Reports output sections that share addresses, or that leave the address space. */
#include "link/layout/assign_addresses.h"

typedef struct {
    uint64_t start;
    const output_section *output;
} address_range;

typedef VECTOR(address_range) range_vector;

static int compare_ranges(const void *left_item, const void *right_item)
{
    const address_range *left = left_item;
    const address_range *right = right_item;
    int order = compare_numbers(left->start, right->start);
    return order ? order : (left->output > right->output) - (left->output < right->output);
}

static void sort_ranges(range_vector *ranges)
{
    if (ranges->count)
        qsort(ranges->items, ranges->count, sizeof *ranges->items, compare_ranges);
}

static void report_overlaps(linker *link, const range_vector *ranges)
{
    const address_range *furthest = nullptr;
    VECTOR_EACH (range, ranges) {
        uint64_t distance = furthest ? range->start - furthest->start : 0;
        if (furthest && distance < furthest->output->size)
            script_report(link, get_recoverable_severity(link), (script_location){},
                          "section '%.*s' at 0x%lx overlaps section '%.*s' at 0x%lx",
                          STRING_ARGS(range->output->name), range->start,
                          STRING_ARGS(furthest->output->name), furthest->start);
        if (!furthest || distance + range->output->size > furthest->output->size)
            furthest = range;
    }
}

/* Two sections at one address are taken for an overlay, in which sections may share memory. */
static bool has_overlay(const range_vector *ranges)
{
    for (size_t index = 1; index < ranges->count; index++) {
        if (ranges->items[index - 1].start == ranges->items[index].start)
            return true;
    }
    return false;
}

/* The TLS sections form one template: initialized data, and then zeros, by ascending address. */
static void check_tls_order(linker *link)
{
    const output_section *previous = nullptr;
    VECTOR_EACH (id, &link->output_order) {
        const output_section *output = &link->outputs.items[*id];
        if (!(output->flags & SHF_TLS) || !output->size)
            continue;
        if (previous && is_tbss(previous) && !is_tbss(output))
            report_error(link->report, nullptr,
                         "TLS section '%.*s' has contents, and must precede the zero-initialized "
                         "section '%.*s'",
                         STRING_ARGS(output->name), STRING_ARGS(previous->name));
        else if (previous && output->address < previous->address + previous->size)
            report_error(
                link->report, nullptr,
                "TLS section '%.*s' at 0x%lx must follow section '%.*s', which ends at 0x%lx",
                STRING_ARGS(output->name), output->address, STRING_ARGS(previous->name),
                previous->address + previous->size);
        previous = output;
    }
}

void check_overlaps(linker *link)
{
    check_tls_order(link);
    uint64_t last_address = link->format.is_64 ? UINT64_MAX : UINT32_MAX;
    range_vector images = {};
    range_vector memory = {};
    VECTOR_EACH (id, &link->output_order) {
        const output_section *output = &link->outputs.items[*id];
        if (!(output->flags & SHF_ALLOC) || !get_output_footprint(output))
            continue;
        if (output->size - 1 > (~output->address & last_address))
            report_error(link->report, nullptr, "section '%.*s' ends beyond the %s",
                         STRING_ARGS(output->name),
                         link->format.is_64 ? "64-bit address space" : "32-bit address space");
        VECTOR_PUSH(&memory, (address_range){output->address, output});
        if (output->description->traits & TRAIT_LOADED)
            VECTOR_PUSH(&images, (address_range){output->load_address, output});
    }
    sort_ranges(&images);
    sort_ranges(&memory);
    report_overlaps(link, &images);
    if (!link->report->error_count && !has_overlay(&memory))
        report_overlaps(link, &memory);
    VECTOR_FREE(&images);
    VECTOR_FREE(&memory);
}
