#include "inspect/elf/symbols.h"

#include "inspect/elf/hash_tables.h"

static void read_versions(symbol_table *table, version_kind kind, elf_bytes bytes, uint64_t count)
{
    version_rows rows = {0};
    bool is_whole = versions_read(&rows, kind, table->symbols.format, bytes, count);
    VECTOR_EACH (row, &rows) {
        if (kind == VERSION_DEFINED && (row->name_index > 0 || row->flags & VER_FLG_BASE))
            continue;
        uint16_t index = row->index & ELF_VERSION_INDEX;
        while (table->versions.count <= index)
            VECTOR_PUSH(&table->versions, MALFORMED_VERSION);
        const char *name = elf_string_at(table->symbols.names, row->name);
        if (name)
            table->versions.items[index] =
                (symbol_version){.name = string_from(name), .kind = kind};
        is_whole &= name != NULL;
    }
    if (!is_whole)
        VIEW_ERROR(table->view, "the table of %s versions is corrupt",
                   kind == VERSION_DEFINED ? "defined" : "needed");
    VECTOR_FREE(&rows);
}

static void read_version_sections(symbol_table *table)
{
    const elf_view *view = table->view;
    for (uint32_t index = 1; index < view->elf.section_count; index++) {
        elf_section section = view_get_section(view, index);
        if (section.type == SHT_GNU_versym)
            table->version_indexes = view_get_contents(view, &section);
        else if (section.type == SHT_GNU_verdef)
            read_versions(table, VERSION_DEFINED, view_get_contents(view, &section), section.info);
        else if (section.type == SHT_GNU_verneed)
            read_versions(table, VERSION_NEEDED, view_get_contents(view, &section), section.info);
    }
}

static void check_symbols(const symbol_table *table)
{
    uint32_t section_count = table->view->elf.section_count;
    for (uint32_t index = 1; index < table->symbols.count; index++) {
        elf_symbol symbol = symbols_get(table, index);
        const char *error = NULL;
        if (symbol.name && symbol.name >= table->symbols.names.size)
            error = "name lies outside the string table";
        else if (section_count &&
                 (symbol.section >= section_count || symbol.section == SHN_XINDEX) &&
                 elf_symbol_section(&table->symbols, index, &symbol) >= section_count)
            error = "section does not exist";
        else if (table->version_indexes.size &&
                 symbols_get_version(table, index).kind == VERSION_MALFORMED)
            error = "version does not exist";
        if (error) {
            VIEW_ERROR(table->view, "symbol %u is corrupt: its %s", index, error);
            return;
        }
    }
}

bool symbols_open(symbol_table *table, const elf_view *view, uint32_t section_index)
{
    *table = (symbol_table){.view = view};
    if (section_index >= view->elf.section_count) {
        VIEW_ERROR(view, "cannot read the symbols: there is no section %u", section_index);
        return false;
    }
    elf_section section = view_get_section(view, section_index);
    bool is_valid =
        view_check(view, &section, elf_open_symbols(&view->elf, section_index, &table->symbols));
    if (!is_valid && (section.type == SHT_SYMTAB || section.type == SHT_DYNSYM)) {
        elf_bytes records = view_get_available_bytes(view, &section);
        table->symbols.records = records.data;
        table->symbols.count = (uint32_t)(records.size / elf_symbol_size(view->format));
        table->symbols.names = view_get_available_strings(view, section.link);
    }
    if (section.type == SHT_DYNSYM)
        read_version_sections(table);
    check_symbols(table);
    return is_valid;
}

/* A GNU hash table without definitions does not give the number of undefined symbols. Linkers put
 * the string table right after the symbols. */
static uint64_t count_dynamic(const elf_view *view, const dynamic_table *dynamic, uint64_t address)
{
    size_t record_size = elf_symbol_size(view->format);
    uint32_t index = view_find_type(view, SHT_DYNSYM);
    if (index && view_get_section(view, index).address == address)
        return view_get_section(view, index).size / record_size;
    uint64_t count = hash_count_symbols(view, dynamic);
    uint64_t names = dynamic_get_value(dynamic, DT_STRTAB);
    return count <= 1 && names > address ? (names - address) / record_size : count;
}

bool symbols_open_dynamic(symbol_table *table, const elf_view *view, const dynamic_table *dynamic)
{
    *table = (symbol_table){.view = view};
    uint64_t address = dynamic_get_value(dynamic, DT_SYMTAB);
    if (!address)
        return false;
    elf_bytes records = view_get_bytes_at(view, address);
    uint64_t count = count_dynamic(view, dynamic, address);
    if (count > records.size / elf_symbol_size(view->format)) {
        VIEW_ERROR(view, "truncated: the dynamic symbols reach past the end of their segment");
        count = records.size / elf_symbol_size(view->format);
    }
    table->symbols = (elf_symbols){.format = view->format,
                                   .records = records.data,
                                   .count = (uint32_t)count,
                                   .names = dynamic->strings};
    address = dynamic_get_value(dynamic, DT_VERSYM);
    if (address) {
        table->version_indexes = view_get_bytes_at(view, address);
        read_versions(table, VERSION_DEFINED,
                      view_get_bytes_at(view, dynamic_get_value(dynamic, DT_VERDEF)),
                      dynamic_get_value(dynamic, DT_VERDEFNUM));
        read_versions(table, VERSION_NEEDED,
                      view_get_bytes_at(view, dynamic_get_value(dynamic, DT_VERNEED)),
                      dynamic_get_value(dynamic, DT_VERNEEDNUM));
    }
    check_symbols(table);
    return count > 0;
}

void symbols_close(symbol_table *table)
{
    VECTOR_FREE(&table->versions);
}
