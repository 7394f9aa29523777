/* -z nocombreloc: one table of dynamic relocations for each relocated output section.
 *
 * The dynamic linker needs the tables to be adjacent, so .rela.dyn is laid out as usual. It is then
 * built, sorted by address, and divided into sections such as .rela.data and .rela.got. A table
 * that a script has renamed, or combined with other contents, stays as it is. */
#include "link/passes.h"

#include "format/elf_encode.h"
#include "link/layout/address_index.h"
#include "link/relocation/addresses.h"
#include "link/section/input_sections.h"

static uint64_t get_relocated_address(const linker *link, const uint8_t *record)
{
    return load32(record) | (link->format.is_64 ? (uint64_t)load32(record + 4) << 32 : 0);
}

static bool is_irelative(const linker *link, const uint8_t *record)
{
    return (link->format.is_64 ? load32(record + 8) : record[4]) == link->target->dynamic.irelative;
}

/* An IFUNC's resolver may depend on any other relocation, so IRELATIVE stays last. */
static int compare_records(const void *left, const void *right, void *link)
{
    int order = is_irelative(link, left) - is_irelative(link, right);
    return order ? order
                 : compare_numbers(get_relocated_address(link, left),
                                   get_relocated_address(link, right));
}

static const output_section *find_output_at(const linker *link, const id_vector *outputs,
                                            uint64_t address)
{
    size_t count = count_outputs_up_to(link, outputs, address);
    const output_section *output = &link->outputs.items[count ? outputs->items[count - 1] : 0];
    return address - output->address < output->size ? output : nullptr;
}

/* The part of `table` from `offset` on that relocates one output section. */
static output_section take_table_part(linker *link, const id_vector *outputs,
                                      const output_section *table, uint64_t offset)
{
    const uint8_t *records = (const uint8_t *)table->packed + offset;
    const output_section *relocated =
        find_output_at(link, outputs, get_relocated_address(link, records));
    output_section part = *table;
    part.packed += offset;
    part.address += offset;
    part.load_address += offset;
    part.size -= offset;
    if (!relocated)
        return part;
    uint64_t size = 0;
    while (size < part.size &&
           get_relocated_address(link, records + size) - relocated->address < relocated->size)
        size += get_relocation_size(link);
    part.size = size;
    part.name =
        arena_join(&link->arena, link->target->has_addends ? STRING(".rela") : STRING(".rel"),
                   relocated->name);
    return part;
}

/* Lists the output sections from `first_new` on directly after `previous`. */
static void insert_new_outputs(linker *link, output_id previous, output_id first_new)
{
    id_vector order = {};
    VECTOR_EACH (id, &link->output_order) {
        VECTOR_PUSH(&order, *id);
        for (output_id part = first_new; *id == previous && part < link->outputs.count; part++)
            VECTOR_PUSH(&order, part);
    }
    VECTOR_FREE(&link->output_order);
    link->output_order = order;
}

void split_dynamic_relocations(linker *link)
{
    if (!link->options->separates_relocations || !has_synthetic_section(link, SYNTHETIC_RELA_DYN))
        return;
    const input_section *section = get_synthetic_section(link, SYNTHETIC_RELA_DYN);
    output_section table = link->outputs.items[section->output];
    if (table.size != section->size || !string_equal(table.name, string_from(section->name)))
        return;
    uint8_t *records = arena_allocate(&link->arena, table.size);
    section->writer(link, section, records);
    qsort_r(records, table.size / get_relocation_size(link), get_relocation_size(link),
            compare_records, link);
    table.packed = (const char *)records;

    id_vector outputs = list_outputs_by_address(link, 0);
    output_id first_new = (output_id)link->outputs.count;
    output_section part = link->outputs.items[section->output] =
        take_table_part(link, &outputs, &table, 0);
    table.members = (id_vector){};
    table.fills = (typeof(table.fills)){};
    for (uint64_t offset = part.size; offset < table.size; offset += part.size) {
        part = take_table_part(link, &outputs, &table, offset);
        VECTOR_PUSH(&link->outputs, part);
    }
    insert_new_outputs(link, section->output, first_new);
    VECTOR_FREE(&outputs);
}
