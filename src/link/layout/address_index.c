#include "link/layout/address_index.h"

#include "link/layout/assign_addresses.h"

static int compare_addresses(const void *left, const void *right, void *items)
{
    const output_section *outputs = items;
    int order = compare_numbers(outputs[*(const output_id *)left].address,
                                outputs[*(const output_id *)right].address);
    return order ? order : compare_ids(left, right);
}

id_vector list_outputs_by_address(const linker *link, uint64_t flags)
{
    id_vector outputs = {};
    VECTOR_EACH (id, &link->output_order) {
        const output_section *output = &link->outputs.items[*id];
        if (!(~output->flags & (flags | SHF_ALLOC)) && get_output_footprint(output))
            VECTOR_PUSH(&outputs, *id);
    }
    if (outputs.count)
        qsort_r(outputs.items, outputs.count, sizeof *outputs.items, compare_addresses,
                link->outputs.items);
    return outputs;
}

size_t count_outputs_up_to(const linker *link, const id_vector *outputs, uint64_t address)
{
    size_t low = 0;
    for (size_t high = outputs->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (link->outputs.items[outputs->items[middle]].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
