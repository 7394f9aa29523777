/* .symtab and .strtab. Each object has its own parts of both, so that threads can write them. */
#include "format/elf_encode.h"
#include "link/diagnostics/messages.h"
#include "link/passes.h"
#include "link/relocation/addresses.h"
#include "link/relocation/emit_relocs.h"
#include "link/script/script.h"
#include "link/section/input_sections.h"
#include "link/symbol/symbol_table.h"
#include "link/synthetic/symbols.h"

typedef struct {
    const char *name;
    uint32_t name_size;
    uint32_t index;
} listed_symbol;

/* The local symbols come first. */
typedef struct symbol_listing {
    listed_symbol *symbols;
    uint32_t count;
    uint32_t local_count;
    uint64_t names_start;
    uint64_t local_names_size;
    uint64_t names_size;
    /* If relocations are kept, by local symbol: whether one names it, and later its number. */
    uint32_t *local_indexes;
} symbol_listing;

/* Hidden symbols become local in a library, and so do the linker's own in a program. */
static bool is_hidden(const linker *link, const link_symbol *symbol)
{
    return has_hidden_visibility(symbol) && !link->options->is_relocatable &&
           (link->options->output_kind == LINK_SHARED ||
            symbol->precedence == SYMBOL_LINKER_DEFINED);
}

output_id find_nearest_present(const linker *link, output_id id)
{
    return link->outputs.items[id].is_present ? id : link->outputs.items[id].substitute;
}

static output_id get_symbol_output(const linker *link, const link_symbol *symbol)
{
    if (symbol->precedence == SYMBOL_LINKER_DEFINED)
        return symbol->index ? find_nearest_present(link, symbol->index) : 0;
    return symbol->is_absolute || link->sections[symbol->section].is_discarded
               ? 0
               : find_nearest_present(link, link->sections[symbol->section].output);
}

elf_symbol make_output_symbol(const linker *link, const link_symbol *symbol)
{
    elf_symbol record = {.size = get_symbol_size(link, symbol),
                         .other = symbol->visibility | symbol->other_flags};
    unsigned binding =
        symbol->is_required || symbol->is_exported || symbol->precedence >= SYMBOL_COMMON
            ? STB_GLOBAL
            : STB_WEAK;
    if (symbol->precedence == SYMBOL_UNDEFINED && symbol->is_referenced &&
        link->options->is_relocatable)
        binding = STB_GLOBAL;
    if (symbol->precedence == SYMBOL_WEAK ||
        (symbol->precedence == SYMBOL_SHARED && symbol->section))
        binding = ELF64_ST_BIND(get_symbol_record(link, symbol).info);
    record.info = (uint8_t)ELF64_ST_INFO(binding, symbol->type);
    if (!symbol_is_defined_here(symbol) && symbol->section == SECTION_NONE)
        return (elf_symbol){.info = record.info, .other = record.other};
    if (symbol->precedence == SYMBOL_COMMON && symbol->section == SECTION_NONE) {
        record.section = get_symbol_record(link, symbol).section;
        record.value = UINT64_C(1) << symbol->common_alignment;
        return record;
    }
    const input_section *section = &link->sections[symbol->section];
    if (UNLIKELY(section->content == CONTENT_SHRUNK))
        record.size = get_output_offset(link, section, symbol->value + record.size) -
                      get_output_offset(link, section, symbol->value);
    output_id output = get_symbol_output(link, symbol);
    record.section =
        output ? narrow_section_index(link->outputs.items[output].header_index) : SHN_ABS;
    record.value =
        get_listed_address(link, output,
                           symbol->type == STT_TLS ? get_tls_module_offset(link, symbol)
                                                   : get_definition_address(link, symbol, 0));
    return record;
}

static void list_symbol(symbol_listing *listing, lode_string name, uint32_t index)
{
    listing->symbols[listing->count++] = (listed_symbol){name.data, (uint32_t)name.size, index};
    listing->names_size += name.size + 1;
}

/* Returns, for each of the object's first `count` symbols, whether a relocation or a group names
 * it. */
static uint32_t *find_named_symbols(const linker *link, const input_file *object, uint32_t count,
                                    lode_arena *arena)
{
    uint32_t *is_named = ARENA_ARRAY(arena, uint32_t, count);
    OBJECT_EACH_SECTION (section, link, object) {
        elf_relocations table = section_relocations(object, section);
        for (size_t position = 0; position < table.count && section_is_live(section); position++) {
            uint32_t index = read_input_relocation(&table, position).symbol;
            if (index < count)
                is_named[index] = true;
        }
        uint32_t signature = section->type == SHT_GROUP
                                 ? read_input_section(&object->elf, section->index).info
                                 : count;
        if (signature < count)
            is_named[signature] = true;
    }
    return is_named;
}

static void mark_globals_in_relocations(linker *link, const input_file *object)
{
    const uint32_t *is_named =
        find_named_symbols(link, object, object->symbols.count, &link->arena);
    for (uint32_t index = object->symbols.first_global; index < object->symbols.count; index++)
        link->symbols[get_object_global(object, index)].is_in_relocation |= is_named[index] != 0;
}

static bool is_retained(const linker *link, lode_string name)
{
    return !link->options->has_retained_symbols || map_get(&link->options->retained_symbols, name);
}

static bool is_kept_local(const linker *link, const char *name)
{
    link_discarded_locals discarded = link->options->discarded_locals;
    if (UNLIKELY(link->options->has_retained_symbols))
        return is_retained(link, string_from(name));
    return discarded == LINK_DISCARD_NONE ||
           (discarded == LINK_DISCARD_TEMPORARY && strncmp(name, ".L", 2) != 0);
}

/* --retain-symbols-file does not remove undefined symbols, or those that relocations need. */
static bool is_kept_global(const linker *link, const link_symbol *symbol)
{
    const input_section *section = &link->sections[symbol->section];
    if (LIKELY(section_is_live(section) && !link->options->has_retained_symbols))
        return true;
    if (!section_is_live(section) && !(link->options->keeps_discarded_symbols &&
                                       section->is_discarded && !link->options->is_relocatable))
        return false;
    return is_retained(link, get_symbol_name(symbol)) || !symbol_is_defined_here(symbol) ||
           symbol->is_in_relocation;
}

static void list_locals(const linker *link, input_file *object, symbol_listing *listing)
{
    for (uint32_t index = 1; index < object->symbols.first_global; index++) {
        elf_symbol record = read_input_symbol(&object->symbols, index);
        const char *name = elf_string_at(object->symbols.names, record.name);
        bool is_named = listing->local_indexes && listing->local_indexes[index];
        bool is_kept = name && (is_named || is_kept_local(link, name));
        /* Most of a RISC-V object's symbols are temporary labels, which end here. */
        if (!is_kept && ELF64_ST_TYPE(record.info) != STT_GNU_IFUNC)
            continue;
        link_symbol scratch;
        const link_symbol *symbol = get_object_symbol(link, object, index, &scratch);
        if (symbol->type == STT_SECTION || !section_is_live(&link->sections[symbol->section]))
            continue;
        if (UNLIKELY(symbol->type == STT_GNU_IFUNC))
            object->has_gnu_symbols = true;
        output_id output = link->sections[symbol->section].output;
        bool is_in_output = !output || link->outputs.items[output].is_present;
        if (is_kept && (is_named || is_in_output))
            list_symbol(listing, string_from(name), index);
    }
}

/* The linker's own object lists the symbols that no other defines. */
static void list_globals(const linker *link, const input_file *object, symbol_listing *listing,
                         bool are_hidden)
{
    for (uint32_t index = object->symbols.first_global; index < object->symbols.count; index++) {
        const link_symbol *symbol = &link->symbols[get_object_global(object, index)];
        bool is_own =
            symbol_is_defined_here(symbol)
                ? symbol->object == object->order && (object->order == 0 || symbol->index == index)
                : object->order == 0 && (symbol->needs || emits_relocation_tables(link));
        if (is_own && is_hidden(link, symbol) == are_hidden && is_kept_global(link, symbol))
            list_symbol(listing, get_symbol_name(symbol), index);
    }
}

static void list_object(linker *link, input_file *object, link_worker *worker)
{
    symbol_listing *listing = &link->listings[object->order];
    listing->symbols = ARENA_ARRAY(&worker->arena, listed_symbol, object->symbols.count);
    if (emits_relocation_tables(link))
        listing->local_indexes =
            find_named_symbols(link, object, object->symbols.first_global, &worker->arena);
    if (link->options->discarded_locals != LINK_DISCARD_ALL ||
        link->options->has_retained_symbols || listing->local_indexes)
        list_locals(link, object, listing);
    list_globals(link, object, listing, true);
    listing->local_count = listing->count;
    listing->local_names_size = listing->names_size;
    list_globals(link, object, listing, false);
}

/* -z unique-symbol. As in GNU ld, every name gets a number, so that none can equal another. */
static void number_local_names(linker *link)
{
    lode_map counts = {};
    VECTOR_EACH (object, &link->objects) {
        symbol_listing *listing = &link->listings[(*object)->order];
        for (listed_symbol *local = listing->symbols;
             local < listing->symbols + listing->local_count; local++) {
            if (local->index >= (*object)->symbols.first_global || !local->name_size ||
                local->name[0] == '$' ||
                ELF64_ST_TYPE(read_input_symbol(&(*object)->symbols, local->index).info) ==
                    STT_FILE)
                continue;
            uint32_t number =
                map_insert(&counts, (lode_string){local->name, local->name_size})->id++;
            lode_string name = arena_format(&link->arena, "%s.%x", local->name, number);
            listing->local_names_size += name.size - local->name_size;
            listing->names_size += name.size - local->name_size;
            *local = (listed_symbol){name.data, (uint32_t)name.size, local->index};
        }
    }
    map_free(&counts);
}

static void list_objects(linker *link)
{
    link->listings = ARENA_ARRAY(&link->arena, symbol_listing, link->objects.count);
    if (link->options->has_retained_symbols && emits_relocation_tables(link)) {
        VECTOR_EACH (object, &link->objects)
            mark_globals_in_relocations(link, *object);
    }
    for_each_object(link, list_object);
    if (link->options->numbers_local_symbols)
        number_local_names(link);
}

static void write_symbols(const linker *link, const input_section *section, uint8_t *out)
{
    const symbol_listing *listing = &link->listings[section->object];
    bool are_local = section->offset < link->local_symbol_count * elf_symbol_size(link->format);
    uint64_t name = listing->names_start + (are_local ? 0 : listing->local_names_size);
    uint32_t end = are_local ? listing->local_count : listing->count;
    for (uint32_t index = are_local ? 0 : listing->local_count; index < end; index++) {
        link_symbol scratch;
        elf_symbol record =
            make_output_symbol(link, get_object_symbol(link, get_section_object(link, section),
                                                       listing->symbols[index].index, &scratch));
        record.name = (uint32_t)name;
        if (are_local)
            record.info = ELF64_ST_TYPE(record.info);
        out = store_symbol(out, link->format, &record);
        name += listing->symbols[index].name_size + 1;
    }
}

static void write_names(const linker *link, const input_section *section, uint8_t *out)
{
    const symbol_listing *listing = &link->listings[section->object];
    for (uint32_t index = 0; index < listing->count; index++)
        out = (uint8_t *)mempcpy(out, listing->symbols[index].name,
                                 listing->symbols[index].name_size) +
              1;
}

/* ---- For the code that the linker writes ---- */

static void write_synthetic_symbols(const linker *link, const input_section *, uint8_t *out)
{
    uint32_t name = 1;
    VECTOR_EACH (symbol, &link->synthetic_symbols) {
        const input_section *section = &link->sections[symbol->section];
        out = store_symbol(
            out, link->format,
            &(elf_symbol){
                get_section_address(link, section) + symbol->value, symbol->size, .name = name,
                .section = narrow_section_index(link->outputs.items[section->output].header_index),
                .info = symbol->size ? STT_FUNC : STT_NOTYPE});
        name += (uint32_t)symbol->name.size + 1;
    }
}

static void write_synthetic_names(const linker *link, const input_section *, uint8_t *out)
{
    VECTOR_EACH (symbol, &link->synthetic_symbols)
        out = (uint8_t *)mempcpy(out, symbol->name.data, symbol->name.size) + 1;
}

/* Their names start the string table. */
static void add_synthetic_symbols(linker *link)
{
    if (link->options->discarded_locals == LINK_DISCARD_ALL || link->options->has_retained_symbols)
        link->synthetic_symbols.count = 0;
    if (link->synthetic_symbols.count == 0)
        return;
    size_t names_size = 0;
    VECTOR_EACH (symbol, &link->synthetic_symbols)
        names_size += symbol->name.size + 1;
    add_table_part(link, link->symbol_names, write_synthetic_names, 0, names_size);
    add_table_part(link, link->symbol_table, write_synthetic_symbols, 0,
                   link->synthetic_symbols.count * elf_symbol_size(link->format));
    link->local_symbol_count += (uint32_t)link->synthetic_symbols.count;
}

/* ---- For relocations that are kept ---- */

static void write_section_symbols(const linker *link, const input_section *section, uint8_t *out)
{
    (void)section;
    VECTOR_EACH (id, &link->output_order) {
        const output_section *output = &link->outputs.items[*id];
        if (output->symbol_index)
            out = store_symbol(out, link->format,
                               &(elf_symbol){get_listed_address(link, *id, output->address),
                                             .section = narrow_section_index(output->header_index),
                                             .info = STT_SECTION});
    }
}

static void add_section_symbols(linker *link)
{
    VECTOR_EACH (id, &link->output_order) {
        if (link->outputs.items[*id].is_present)
            link->outputs.items[*id].symbol_index = link->local_symbol_count++;
    }
    add_table_part(link, link->symbol_table, write_section_symbols, 0,
                   (link->local_symbol_count - 1) * elf_symbol_size(link->format));
}

static void number_symbols(linker *link, uint32_t next_local)
{
    link->symbol_indexes = ARENA_ARRAY(&link->arena, uint32_t, link->names.symbol_count);
    uint32_t next_global = link->local_symbol_count;
    VECTOR_EACH (object, &link->objects) {
        const symbol_listing *listing = &link->listings[(*object)->order];
        for (uint32_t position = 0; position < listing->count; position++) {
            uint32_t index = listing->symbols[position].index;
            uint32_t number = position < listing->local_count ? next_local++ : next_global++;
            if (index < (*object)->symbols.first_global)
                listing->local_indexes[index] = number;
            else
                link->symbol_indexes[get_object_global(*object, index)] = number;
        }
    }
}

uint32_t listed_symbol_index(const linker *link, const input_file *object, uint32_t index)
{
    link_symbol scratch;
    const link_symbol *symbol = get_object_symbol(link, object, index, &scratch);
    if (symbol->type == STT_SECTION)
        return link->outputs
            .items[find_nearest_present(link, link->sections[symbol->section].output)]
            .symbol_index;
    if (index >= object->symbols.first_global)
        return link->symbol_indexes[get_object_global(object, index)];
    return index ? link->listings[object->order].local_indexes[index] : 0;
}

/* ---- For more sections than a symbol's own field can number ---- */

static uint8_t *store_wide_index(uint8_t *out, uint32_t header_index)
{
    return store(out, header_index < SHN_LORESERVE ? 0 : header_index, sizeof(Elf32_Word));
}

static uint8_t *store_wide_indexes(const linker *link, const input_file *object, bool are_local,
                                   uint8_t *out)
{
    const symbol_listing *listing = &link->listings[object->order];
    uint32_t end = are_local ? listing->local_count : listing->count;
    for (uint32_t index = are_local ? 0 : listing->local_count; index < end; index++) {
        link_symbol scratch;
        const link_symbol *symbol =
            get_object_symbol(link, object, listing->symbols[index].index, &scratch);
        bool is_wide = make_output_symbol(link, symbol).section == SHN_XINDEX;
        out = store_wide_index(
            out, is_wide ? link->outputs.items[get_symbol_output(link, symbol)].header_index : 0);
    }
    return out;
}

static void write_wide_indexes(const linker *link, const input_section *section, uint8_t *out)
{
    (void)section;
    out = store_wide_index(out, 0);
    VECTOR_EACH (id, &link->output_order) {
        if (link->outputs.items[*id].symbol_index)
            out = store_wide_index(out, link->outputs.items[*id].header_index);
    }
    VECTOR_EACH (symbol, &link->synthetic_symbols)
        out = store_wide_index(
            out, link->outputs.items[link->sections[symbol->section].output].header_index);
    VECTOR_EACH (object, &link->objects)
        out = store_wide_indexes(link, *object, true, out);
    VECTOR_EACH (object, &link->objects)
        out = store_wide_indexes(link, *object, false, out);
}

static void add_wide_indexes(linker *link)
{
    size_t count = link->outputs.items[link->symbol_table].size / elf_symbol_size(link->format);
    output_id table = add_table(link, ".symtab_shndx", SHT_SYMTAB_SHNDX, sizeof(Elf32_Word));
    add_table_part(link, table, write_wide_indexes, 0, count * sizeof(Elf32_Word));
    VECTOR_PUSH(&link->output_order, table);
}

void plan_symbol_table(linker *link)
{
    if ((link->options->strips_symbols && !emits_relocation_tables(link)) ||
        link->script->is_flat_binary || link->options->omits_section_headers)
        return;
    link->objects.items[0]->global_ids = link->globals.items;
    link->objects.items[0]->symbols.count = (uint32_t)link->globals.count;
    list_objects(link);

    size_t record_size = elf_symbol_size(link->format);
    output_id table = link->symbol_table =
        add_table(link, ".symtab", SHT_SYMTAB, elf_word_size(link->format));
    output_id names = link->symbol_names = add_table(link, ".strtab", SHT_STRTAB, 1);
    link->outputs.items[table].size = record_size;
    link->outputs.items[names].size = 1;
    link->local_symbol_count = 1;
    if (emits_relocation_tables(link))
        add_section_symbols(link);
    add_synthetic_symbols(link);
    uint32_t first_listed = link->local_symbol_count;
    for (uint32_t object = 0; object < link->objects.count; object++) {
        symbol_listing *listing = &link->listings[object];
        listing->names_start = link->outputs.items[names].size;
        link->local_symbol_count += listing->local_count;
        add_table_part(link, names, write_names, object, listing->names_size);
        add_table_part(link, table, write_symbols, object, listing->local_count * record_size);
    }
    for (uint32_t object = 0; object < link->objects.count; object++) {
        const symbol_listing *listing = &link->listings[object];
        add_table_part(link, table, write_symbols, object,
                       (listing->count - listing->local_count) * record_size);
    }
    if (emits_relocation_tables(link))
        number_symbols(link, first_listed);
    VECTOR_PUSH(&link->output_order, table);
    if (link->output_order.count > SHN_LORESERVE)
        add_wide_indexes(link);
    VECTOR_PUSH(&link->output_order, names);
}
