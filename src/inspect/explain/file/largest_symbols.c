/* The symbols by size, and the one at the entry point. */
#include "format/demangle.h"
#include "inspect/explain/file/layout.h"

enum {
    PRUNING_FACTOR = 16
};

static int compare_symbols(const void *left, const void *right)
{
    const sized_symbol *first = left;
    const sized_symbol *second = right;
    if (first->size != second->size)
        return compare_numbers(second->size, first->size);
    if (first->address != second->address)
        return compare_numbers(first->address, second->address);
    return compare_numbers(first->index, second->index);
}

static void keep_largest(file_layout *layout, size_t max_count)
{
    if (layout->symbols.count)
        qsort(layout->symbols.items, layout->symbols.count, sizeof(sized_symbol), compare_symbols);
    if (layout->symbols.count > max_count)
        layout->symbols.count = max_count;
}

static bool has_address(const symbol_table *table, uint32_t index, const elf_symbol *symbol)
{
    unsigned type = ELF64_ST_TYPE(symbol->info);
    bool is_in_section =
        symbol->section != SHN_UNDEF && symbol->section != SHN_ABS && symbol->section != SHN_COMMON;
    return is_in_section && symbol->name && type != STT_SECTION && type != STT_FILE &&
           type != STT_TLS &&
           (symbol->size ||
            symbols_get_name(table, index, symbol).data[0] != '$'); /* Arm's marks */
}

void layout_read_symbols(file_layout *layout, size_t max_count)
{
    const elf_view *view = &layout->view;
    symbol_table *table = &layout->table;
    uint32_t section = view_find_type(view, SHT_SYMTAB);
    layout->is_stripped = !section;
    if (section)
        symbols_open(table, view, section);
    else
        symbols_open_dynamic(table, view, &layout->dynamic);

    uint64_t min_size = 0;
    for (uint32_t index = 1; index < table->symbols.count; index++) {
        elf_symbol symbol = symbols_get(table, index);
        bool is_entry = symbol.value == view->elf.header.entry;
        if ((symbol.size < min_size && !is_entry) || !has_address(table, index, &symbol))
            continue;
        if (is_entry && (!layout->entry_name || ELF64_ST_BIND(symbol.info) == STB_GLOBAL))
            layout->entry_name = symbols_get_name(table, index, &symbol).data;
        VECTOR_PUSH(&layout->symbols, (sized_symbol){symbol.value, symbol.size, index});
        /* Dropping the small ones now and then lets most others be skipped. */
        if (layout->symbols.count / PRUNING_FACTOR > max_count) {
            keep_largest(layout, max_count);
            min_size = VECTOR_LAST(&layout->symbols)->size + 1;
        }
    }
    keep_largest(layout, max_count);
}

lode_string layout_get_symbol_name(const file_layout *layout, const sized_symbol *symbol,
                                   lode_buffer *scratch)
{
    demangle_style style;
    demangle_style_named(NULL, &style);
    elf_symbol record = symbols_get(&layout->table, symbol->index);
    return demangle_symbol(scratch, symbols_get_name(&layout->table, symbol->index, &record),
                           style);
}
