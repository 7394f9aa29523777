#include "link/section/mapping_symbols.h"

#include "link/symbol/symbol_table.h"

static int compare_symbols(const void *left, const void *right)
{
    return compare_numbers(*(const uint64_t *)left, *(const uint64_t *)right);
}

static void read_symbols(mapping_table *table)
{
    const input_file *object = get_section_object(table->link, table->section);
    for (uint32_t index = 1; index < object->symbols.first_global; index++) {
        elf_symbol record = read_input_symbol(&object->symbols, index);
        if (record.info != STT_NOTYPE ||
            get_symbol_section_index(object, index, &record) != table->section->index)
            continue;
        const char *name = elf_string_at(object->symbols.names, record.name);
        if (name && name[0] == '$' && name[1] && strchr("adtx", name[1]) &&
            (!name[2] || name[2] == '.'))
            VECTOR_PUSH(&table->symbols, record.value << 8 | (uint8_t)name[1]);
    }
    if (table->symbols.count)
        qsort(table->symbols.items, table->symbols.count, sizeof(uint64_t), compare_symbols);
    table->is_read = true;
}

mapping_span find_mapping_span(mapping_table *table, uint64_t offset)
{
    if (!table->is_read)
        read_symbols(table);
    size_t low = 0;
    for (size_t high = table->symbols.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (table->symbols.items[middle] >> 8 <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    uint64_t symbol = low ? table->symbols.items[low - 1] : 0;
    return (mapping_span){symbol >> 8, (char)symbol};
}
