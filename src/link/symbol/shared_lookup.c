/* A small program uses a few dozen of its libraries' thousands of definitions, and entering them
 * all would be half of its link. So it asks instead: each name in the symbol table is looked up in
 * the libraries' own hash tables, and a definition that nothing names keeps the id 0. */
#include "link/symbol/shared_lookup.h"

#include "base/radix_sort.h"
#include "elf/hashes.h"
#include "format/elf_encode.h"
#include "link/diagnostics/messages.h"
#include "link/input/inputs.h"
#include "link/symbol/symbol_table.h"

enum {
    LOOKUPS_PER_ENTRY = 4 /* asking so often costs as much as entering one name */
};

/* ---- Definitions ---- */

bool library_exports(const input_file *library, uint32_t index)
{
    uint16_t version = library_version(library, index);
    return read_input_symbol(&library->symbols, index).section != SHN_UNDEF &&
           version != VER_NDX_LOCAL && !(version & ELF_VERSION_HIDDEN);
}

bool library_initializes(const input_file *library, uint32_t index)
{
    elf_symbol record = read_input_symbol(&library->symbols, index);
    return ELF64_ST_BIND(record.info) == STB_GLOBAL && ELF64_ST_TYPE(record.info) == STT_OBJECT &&
           record.section < library->elf.section_count &&
           read_input_section(&library->elf, record.section).type != SHT_NOBITS;
}

bool library_would_define(const link_symbol *symbol, const input_file *library, uint32_t index)
{
    return symbol->visibility == STV_DEFAULT &&
           (symbol->precedence == SYMBOL_UNDEFINED ||
            (symbol->precedence == SYMBOL_COMMON && library_initializes(library, index)));
}

void define_shared(link_symbol *symbol, const input_file *library, uint32_t index)
{
    if (!library_would_define(symbol, library, index))
        return;
    symbol->is_required |= symbol->precedence == SYMBOL_COMMON;
    symbol->value = 0;
    symbol_define(symbol, SYMBOL_SHARED, library, index);
    uint8_t type = ELF64_ST_TYPE(read_input_symbol(&library->symbols, index).info);
    symbol->type = type == STT_GNU_IFUNC ? STT_FUNC : type;
}

bool library_knows_plain_name(const input_file *library, uint32_t index)
{
    if (read_input_symbol(&library->symbols, index).section == SHN_UNDEF)
        return library_version(library, index) <= VER_NDX_GLOBAL;
    return library_exports(library, index);
}

void adopt_library_symbol(linker *link, const input_file *library, uint32_t index)
{
    link_symbol *symbol = &link->symbols[get_object_global(library, index)];
    symbol->is_known_to_library |= library_knows_plain_name(library, index);
    if (library_exports(library, index))
        define_shared(symbol, library, index);
}

/* ---- Looking up a name ---- */

typedef struct {
    const input_file *library;
    lode_string name;
    uint32_t hash;
    uint32_t next; /* in the symbol table or in `definitions_by_hash`; UINT32_MAX at the end */
} definition_search;

ALWAYS_INLINE definition_search start_hashed_search(const input_file *library, lode_string name,
                                                    uint32_t hash)
{
    const shared_file *details = library->library;
    definition_search search = {library, name, hash, UINT32_MAX};
    /* In either class, the first of the filter's two bits is the one that the hash numbers. */
    if (details->filter.data[hash / 8 & (details->filter.size - 1)] >> hash % 8 & 1)
        search.next = load32(details->buckets.data + 4 * (hash % (details->buckets.size / 4)));
    return search;
}

/* A name has a definition for each of its versions. Returns the index of the next one, or 0. */
ALWAYS_INLINE uint32_t continue_hashed_search(definition_search *search)
{
    const shared_file *details = search->library->library;
    while (search->next >= details->first_hashed && search->next < search->library->symbols.count) {
        uint32_t index = search->next;
        uint32_t entry = load32(details->chains + 4 * (size_t)(index - details->first_hashed));
        search->next = entry & 1 ? UINT32_MAX : index + 1;
        if ((entry | 1) == (search->hash | 1) &&
            string_equal(object_symbol_name(search->library, index), search->name))
            return index;
    }
    return 0;
}

static void sort_definitions_by_hash(linker *link, const input_file *library)
{
    shared_file *details = library->library;
    details->definitions_by_hash = ARENA_ARRAY(&link->arena, uint64_t, library->symbols.count + 1);
    for (uint32_t index = library->symbols.first_global; index < library->symbols.count; index++) {
        lode_string name = object_symbol_name(library, index);
        if (read_input_symbol(&library->symbols, index).section != SHN_UNDEF)
            details->definitions_by_hash[details->definition_count++] =
                (uint64_t)elf_gnu_hash(name.data, name.size) << 32 | index;
    }
    sort_by_upper_half(details->definitions_by_hash, details->definition_count);
}

static definition_search start_search(linker *link, const input_file *library, lode_string name,
                                      uint32_t hash)
{
    const shared_file *details = library->library;
    if (details->buckets.size)
        return start_hashed_search(library, name, hash);
    if (!details->definitions_by_hash)
        sort_definitions_by_hash(link, library);
    return (definition_search){library, name, hash,
                               (uint32_t)find_by_upper_half(details->definitions_by_hash,
                                                            details->definition_count, hash)};
}

static uint32_t continue_search(definition_search *search)
{
    const shared_file *details = search->library->library;
    if (details->buckets.size)
        return continue_hashed_search(search);
    while (search->next < details->definition_count &&
           details->definitions_by_hash[search->next] >> 32 == search->hash) {
        uint32_t index = (uint32_t)details->definitions_by_hash[search->next++];
        if (string_equal(object_symbol_name(search->library, index), search->name))
            return index;
    }
    return 0;
}

library_reference make_library_reference(lode_string name, lode_string version)
{
    return (library_reference){name, version, elf_gnu_hash(name.data, name.size)};
}

/* The loader binds a reference without a version to the library's oldest version too. */
bool has_matching_version(const input_file *library, uint32_t index, lode_string version)
{
    if (!version.size)
        return library_exports(library, index) ||
               library_version(library, index) - ELF_VERSION_HIDDEN - 1U <= VER_NDX_GLOBAL;
    const char *name = get_library_version_name(library, index);
    return name && string_equal(string_from(name), version);
}

uint32_t find_library_definition(linker *link, const input_file *library,
                                 library_reference reference)
{
    definition_search search = start_search(link, library, reference.name, reference.hash);
    uint32_t index;
    do
        index = continue_search(&search);
    while (index && !has_matching_version(library, index, reference.version));
    return index;
}

/* ---- Asking ---- */

static bool can_search_lazily(const input_file *object)
{
    return object->library && object->library->buckets.size;
}

void choose_lazy_libraries(linker *link, const object_vector *objects, size_t lazy_symbol_count)
{
    size_t name_count = lazy_symbol_count;
    size_t definition_count = 0;
    object_vector *asked = &link->lazy_libraries;
    VECTOR_EACH (each, objects) {
        input_file *object = *each;
        uint32_t end =
            can_search_lazily(object) ? object->library->first_hashed : object->symbols.count;
        name_count += end - object->symbols.first_global;
        definition_count += object->symbols.count - end;
        if (can_search_lazily(object))
            VECTOR_PUSH(asked, object);
    }
    if (name_count * asked->count > LOOKUPS_PER_ENTRY * definition_count)
        asked->count = 0;
    VECTOR_EACH (library, asked)
        (*library)->library->is_lazy = true;
}

static uint32_t compute_gnu_hash(const link_symbol *symbol)
{
    return elf_gnu_hash(symbol->name, symbol->name_size);
}

[[gnu::always_inline]] static inline void ask_library(linker *link, input_file *library,
                                                      symbol_id id, uint32_t hash)
{
    definition_search search =
        start_hashed_search(library, get_symbol_name(&link->symbols[id]), hash);
    if (LIKELY(search.next == UINT32_MAX))
        return;
    for (uint32_t index; (index = continue_hashed_search(&search));) {
        library->global_ids[index - library->symbols.first_global] = id;
        if (library->is_loaded)
            adopt_library_symbol(link, library, index);
    }
}

/* Of those that are loaded, the first to have a name defines it. */
static void look_up_in_lazy_libraries(linker *link, symbol_id id)
{
    uint32_t hash = compute_gnu_hash(&link->symbols[id]);
    VECTOR_EACH (library, &link->libraries) {
        if ((*library)->library->is_lazy)
            ask_library(link, *library, id, hash);
    }
    VECTOR_EACH (library, &link->lazy_libraries) {
        if (!(*library)->is_loaded)
            ask_library(link, *library, id, hash);
    }
}

void look_up_all_names(linker *link)
{
    for (size_t index = 0; link->lazy_libraries.count && index < link->names.capacity; index++) {
        if (link->names.entries[index])
            look_up_in_lazy_libraries(link, (symbol_id)link->names.entries[index]);
    }
    link->workers[0].symbol_limit = link->workers[0].next_symbol;
    link->first_unsearched = link->names.symbol_count;
}

void look_up_new_names(linker *link)
{
    while (link->lazy_libraries.count && link->first_unsearched < link->workers[0].next_symbol)
        look_up_in_lazy_libraries(link, link->first_unsearched++);
}

symbol_id library_symbol_id(linker *link, const input_file *library, uint32_t index)
{
    if (!get_object_global(library, index))
        look_up_in_lazy_libraries(link, symbols_add(link, object_symbol_name(library, index)));
    return get_object_global(library, index);
}

void match_known_names(linker *link, input_file *library)
{
    uint32_t first = library->symbols.first_global;
    uint32_t count = library->symbols.count;
    bool asks = can_search_lazily(library) && link->names.symbol_count < count;
    library->global_ids = ARENA_ARRAY(&link->arena, symbol_id, count - first);
    for (uint32_t index = first; index < (asks ? library->library->first_hashed : count); index++)
        library->global_ids[index - first] = symbols_find(link, object_symbol_name(library, index));
    for (size_t position = 0; asks && position < link->names.capacity; position++) {
        symbol_id id = (symbol_id)link->names.entries[position];
        if (id)
            ask_library(link, library, id, compute_gnu_hash(&link->symbols[id]));
    }
}
