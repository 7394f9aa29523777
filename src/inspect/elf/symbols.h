/* Symbol tables, with the versions of dynamic symbols. An open table may be read by any thread. */
#pragma once

#include "inspect/elf/versions.h"
#include "inspect/elf/view.h"

typedef struct {
    lode_string name; /* empty for the first two kinds */
    version_kind kind;
    uint16_t index;
    bool is_hidden;
} symbol_version;

#define MALFORMED_VERSION ((symbol_version){.name = STRING("<corrupt>"), .kind = VERSION_MALFORMED})

typedef struct {
    const elf_view *view;
    elf_symbols symbols;             /* `symbols.count` includes the null symbol at index 0 */
    elf_bytes version_indexes;       /* .gnu.version */
    VECTOR(symbol_version) versions; /* by index */
} symbol_table;

/* Of a SHT_SYMTAB or SHT_DYNSYM section. False, with an error, if it is corrupt; the table then has
 * what could be read. Names and sections that do not exist are reported here, once. */
bool symbols_open(symbol_table *table, const elf_view *view, uint32_t section_index);

/* As the dynamic loader finds them, with no help from the sections. False if there are none. */
bool symbols_open_dynamic(symbol_table *table, const elf_view *view, const dynamic_table *dynamic);

void symbols_close(symbol_table *table);

__attribute__((always_inline)) static inline elf_symbol symbols_get(const symbol_table *table,
                                                                    uint32_t index)
{
    if (!is_usual_format(table->symbols.format))
        return elf_symbol_at(&table->symbols, index);
    elf_symbol symbol;
    elf_decode_symbol(USUAL_FORMAT, table->symbols.records + index * sizeof(Elf64_Sym), &symbol);
    return symbol;
}

/* For a loop over the table: names lie in another order, so each would be a cache miss. */
static inline void symbols_prefetch_name(const symbol_table *table, uint32_t index)
{
    const uint32_t lead = 8;
    if (table->symbols.count - index > lead)
        __builtin_prefetch(
            elf_string_at(table->symbols.names, symbols_get(table, index + lead).name));
}

/* The index of the section that contains it. 0 if there is none: see `symbol->section` for why. */
static inline uint32_t symbols_get_section(const symbol_table *table, uint32_t index,
                                           const elf_symbol *symbol)
{
    uint32_t section = LIKELY(symbol->section < SHN_LORESERVE)
                           ? symbol->section
                           : elf_symbol_section(&table->symbols, index, symbol);
    return section < table->view->elf.section_count ? section : 0;
}

/* Followed by a zero byte. A section's symbol that has no name of its own gets the section's. */
static inline lode_string symbols_get_name(const symbol_table *table, uint32_t index,
                                           const elf_symbol *symbol)
{
    if (!symbol->name && ELF64_ST_TYPE(symbol->info) == STT_SECTION) {
        uint32_t section_index = symbols_get_section(table, index, symbol);
        if (section_index) {
            elf_section section = view_get_section(table->view, section_index);
            return string_from(view_get_section_name(table->view, &section));
        }
    }
    const char *name = elf_string_at(table->symbols.names, symbol->name);
    return string_from(name ? name : symbol->name ? "<corrupt>" : "");
}

__attribute__((always_inline)) static inline symbol_version
symbols_get_version(const symbol_table *table, uint32_t index)
{
    if (index >= table->version_indexes.size / 2)
        return (symbol_version){.name = STRING("")};
    elf_cursor cursor = {table->version_indexes.data + 2 * (size_t)index, table->symbols.format};
    uint16_t stored = elf_read16(&cursor);
    uint16_t number = stored & ELF_VERSION_INDEX;
    symbol_version version = {.name = STRING(""), .kind = number ? VERSION_BASE : VERSION_NONE};
    if (number > VER_NDX_GLOBAL)
        version =
            number < table->versions.count ? table->versions.items[number] : MALFORMED_VERSION;
    version.index = number;
    version.is_hidden = stored & ELF_VERSION_HIDDEN;
    return version;
}

/* Whether readelf and nm put the version after the name: not for the symbol that stands for it. */
static inline bool version_is_shown(const symbol_version *version, lode_string symbol_name)
{
    return version->name.size &&
           (version->kind != VERSION_DEFINED || !string_equal(version->name, symbol_name));
}

static inline bool version_is_default(const symbol_version *version)
{
    return version->kind == VERSION_DEFINED && !version->is_hidden;
}
