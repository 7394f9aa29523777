#include "dl/bind/lookup.h"

#include "dl/bind/tls.h"
#include "dl/error.h"

enum {
    OLDEST_VERSION_INDEX = 2, /* 0 and 1 stand for local and global symbols without a version */
    DEFINING_TYPES = 1 << STT_NOTYPE | 1 << STT_OBJECT | 1 << STT_FUNC | 1 << STT_COMMON |
                     1 << STT_TLS | 1 << STT_GNU_IFUNC,
};

dl_query dl_make_query(const char *name, dl_purpose purpose)
{
    lode_string text = string_from(name);
    return (dl_query){.name = text, .hash = elf_gnu_hash(text.data, text.size), .purpose = purpose};
}

/* ---- One object ---- */

const dl_version *dl_get_symbol_version(const dl_object *object, uint32_t index)
{
    size_t number =
        object->version_indexes ? object->version_indexes[index] & ELF_VERSION_INDEX : 0;
    const dl_version *version = &object->versions[number < object->version_count ? number : 0];
    return version->name ? version : NULL;
}

static inline bool defines_name(const dl_object *object, uint32_t index, const dl_query *query)
{
    const Elf64_Sym *symbol = &object->symbols[index];
    unsigned type = ELF64_ST_TYPE(symbol->st_info);
    if (symbol->st_shndx == SHN_UNDEF && (!symbol->st_value || query->purpose == DL_FOR_CALL))
        return false;
    if (!symbol->st_value && symbol->st_shndx != SHN_ABS && type != STT_TLS)
        return false;
    unsigned visibility = ELF64_ST_VISIBILITY(symbol->st_other);
    if (!(DEFINING_TYPES >> type & 1) || ELF64_ST_BIND(symbol->st_info) == STB_LOCAL ||
        visibility == STV_HIDDEN || visibility == STV_INTERNAL)
        return false;
    return dl_has_string(object, symbol->st_name, query->name);
}

typedef enum {
    FIT_NONE,
    FIT_DEFAULT, /* used if no other symbol matches */
    FIT_EXACT,
} version_fit;

/* A reference without a version, from a file linked before the library had any, gets the oldest. */
static inline version_fit fit_version(const dl_object *object, uint32_t index,
                                      const dl_query *query)
{
    if (!object->version_indexes)
        return FIT_EXACT;
    uint16_t number = object->version_indexes[index];
    bool is_hidden = number & ELF_VERSION_HIDDEN;
    if (!query->version) {
        unsigned last_exact = OLDEST_VERSION_INDEX - (query->purpose == DL_FOR_DLSYM);
        if ((number & ELF_VERSION_INDEX) <= last_exact)
            return FIT_EXACT;
        return is_hidden ? FIT_NONE : query->purpose == DL_FOR_DLSYM ? FIT_EXACT : FIT_DEFAULT;
    }
    const dl_version *own = dl_get_symbol_version(object, index);
    bool fits = own ? own == query->version || strcmp(own->name, query->version->name) == 0
                    : !is_hidden && !query->version->is_hidden;
    return fits ? FIT_EXACT : FIT_NONE;
}

/* True when the search is over. */
static inline bool consider_symbol(const dl_object *object, uint32_t index, const dl_query *query,
                                   const Elf64_Sym **best)
{
    version_fit fit =
        defines_name(object, index, query) ? fit_version(object, index, query) : FIT_NONE;
    if (fit != FIT_NONE)
        *best = &object->symbols[index];
    return fit == FIT_EXACT;
}

/* The Bloom filter of .gnu.hash rejects most names that the object does not define. */
static inline bool may_define(const dl_object *object, uint32_t hash)
{
    if (!object->bloom_filter)
        return object->bucket_count > 0;
    uint64_t word = object->bloom_filter[hash / 64 & object->bloom_mask];
    uint64_t first_bit = word >> (hash % 64);
    uint64_t second_bit = word >> ((hash >> object->bloom_shift) % 64);
    return (first_bit & second_bit & 1) && object->bucket_count; /* one branch for both bits */
}

/* A chain entry is the index of the next symbol. In a malformed file, they can form a cycle. */
__attribute__((noinline)) static const Elf64_Sym *search_sysv_table(const dl_object *object,
                                                                    const dl_query *query)
{
    const Elf64_Sym *best = NULL;
    uint32_t hash = elf_sysv_hash(query->name.data, query->name.size);
    uint32_t index = object->buckets[hash % object->bucket_count];
    for (size_t left = object->chain_limit; left && index && index < object->chain_limit; left--) {
        if (consider_symbol(object, index, query, &best))
            break;
        index = object->chains[index];
    }
    return best;
}

/* In .gnu.hash, a bucket's symbols are consecutive. Each has a word with its hash, whose lowest bit
 * marks the last of them. An empty bucket is 0, which is below the first hashed symbol. */
static inline const Elf64_Sym *search_table(const dl_object *object, const dl_query *query)
{
    if (UNLIKELY(!object->bloom_filter))
        return search_sysv_table(object, query);
    const Elf64_Sym *best = NULL;
    size_t index = object->buckets[query->hash % object->bucket_count] - object->first_hashed;
    for (; index < object->chain_limit; index++) {
        uint32_t word = object->chains[index];
        if ((word ^ query->hash) >> 1 == 0 &&
            consider_symbol(object, (uint32_t)(object->first_hashed + index), query, &best))
            break;
        if (word & 1)
            break;
    }
    return best;
}

const Elf64_Sym *dl_find_symbol(const dl_object *object, const dl_query *query)
{
    return may_define(object, query->hash) ? search_table(object, query) : NULL;
}

static dl_definition make_definition(dl_object *owner, const Elf64_Sym *symbol)
{
    return (dl_definition){symbol->st_shndx == SHN_ABS ? NULL : owner, symbol->st_value,
                           symbol->st_size, ELF64_ST_TYPE(symbol->st_info)};
}

/* ---- Replacements for the C library's symbols ---- */

static uint64_t *get_replacement_filter_word(uint32_t hash)
{
    return &dl_process.replacement_filter[hash / 64 % COUNT_OF(dl_process.replacement_filter)];
}

void dl_replace_symbol(const char *name, void (*address)(void))
{
    uint32_t hash = elf_gnu_hash(name, strlen(name));
    dl_process.replacements[dl_process.replacement_count++] = (dl_replacement){name, address, hash};
    *get_replacement_filter_word(hash) |= 1ULL << hash % 64;
}

static bool find_replacement(const dl_query *query, dl_definition *definition)
{
    if (!(*get_replacement_filter_word(query->hash) >> query->hash % 64 & 1))
        return false;
    for (size_t index = 0; index < dl_process.replacement_count; index++) {
        const dl_replacement *entry = &dl_process.replacements[index];
        if (entry->hash != query->hash || strcmp(entry->name, query->name.data) != 0)
            continue;
        definition->owner = dl_process.main;
        definition->value = (uintptr_t)entry->address - dl_get_base(dl_process.main);
        return true;
    }
    return false;
}

/* The process's own program may have replaced malloc, or copied `stdout`. */
__attribute__((noinline)) static dl_definition follow_c_library(dl_query query, dl_definition found)
{
    if (find_replacement(&query, &found) || dl_process.program)
        return found;
    const dl_scope *scope = dl_process.interposers;
    for (size_t index = 0; index < scope->count; index++) {
        const Elf64_Sym *symbol = dl_find_symbol(scope->items[index], &query);
        if (symbol)
            return make_definition(scope->items[index], symbol);
    }
    return found;
}

void *dl_find_glibc_function(const char *name)
{
    dl_query query = dl_make_query(name, DL_FOR_DLSYM);
    const Elf64_Sym *symbol = dl_find_symbol(dl_process.c_library, &query);
    return symbol ? (void *)(dl_get_base(dl_process.c_library) + symbol->st_value) : NULL;
}

/* ---- Scopes ---- */

/* An STB_GNU_UNIQUE symbol has one definition in the namespace, even among libraries that do not
 * see each other. The first loaded definition is used, so its library becomes NODELETE. */
__attribute__((noinline)) static dl_definition find_unique(dl_query query, dl_definition found)
{
    query.version = NULL;
    dl_start_reading();
    for (dl_object *object = dl_get_first_object(); object && object != found.owner;
         object = dl_get_next_object(object)) {
        bool is_candidate = object->namespace == query.namespace && !object->is_unloading;
        const Elf64_Sym *symbol = is_candidate ? dl_find_symbol(object, &query) : NULL;
        if (symbol && ELF64_ST_BIND(symbol->st_info) == STB_GNU_UNIQUE) {
            found = make_definition(object, symbol);
            break;
        }
    }
    if (found.owner)
        found.owner->is_nodelete = true;
    dl_stop_reading();
    return found;
}

bool dl_find_in_scope(const dl_scope *scope, size_t first, const dl_query *query,
                      dl_definition *definition)
{
    uint32_t hash = query->hash;
    for (size_t index = first; scope && index < scope->count; index++) {
        dl_object *object = atomic_load_explicit(&scope->items[index], memory_order_relaxed);
        if (!object || !may_define(object, hash))
            continue;
        const Elf64_Sym *symbol = search_table(object, query);
        if (!symbol ||
            (object->is_unloading && !(query->referrer && query->referrer->is_unloading)))
            continue;
        *definition = make_definition(object, symbol);
        if (object->is_c_library)
            *definition = follow_c_library(*query, *definition);
        else if (ELF64_ST_BIND(symbol->st_info) == STB_GNU_UNIQUE && !object->is_permanent)
            *definition = find_unique(*query, *definition);
        return true;
    }
    return false;
}

__attribute__((flatten)) bool dl_find_exported(const dl_object *head, const char *name,
                                               void **address)
{
    dl_query query = dl_make_query(name, DL_FOR_DLSYM);
    query.namespace = head->namespace;
    dl_definition definition;
    if (!dl_find_in_scope(head->search_list, 0, &query, &definition))
        return false;
    *address = (void *)dl_get_address(&definition);
    return true;
}

/* Returns false if the owner is already being unloaded. The unloader sets `is_unloading` before it
 * reads `bound`. */
static bool keep_loaded(dl_object *referrer, dl_object *owner)
{
    if (!owner || owner == referrer || owner->is_permanent || referrer->is_unloading)
        return true;
    if (dl_scope_has(referrer->search_list, owner))
        return true;
    for (size_t index = 0; index < referrer->dependency_count; index++) {
        if (referrer->dependencies[index] == owner)
            return true;
    }
    for (size_t index = 0; index < DL_MAX_BOUND_OBJECT_COUNT; index++) {
        dl_object *present = referrer->bound[index];
        if (present == owner ||
            (!present && atomic_compare_exchange_strong(&referrer->bound[index], &present, owner)))
            return !owner->is_unloading;
    }
    owner->is_nodelete = true;
    return !owner->is_unloading;
}

bool dl_find_for_referrer(const dl_query *query, dl_object *referrer, dl_definition *definition)
{
    bool is_symbolic = referrer->flags & DF_SYMBOLIC;
    const Elf64_Sym *own =
        is_symbolic && referrer != dl_process.program ? dl_find_symbol(referrer, query) : NULL;
    if (own && ELF64_ST_BIND(own->st_info) != STB_GNU_UNIQUE) {
        *definition = make_definition(referrer, own);
        return true;
    }
    do {
        const dl_scope *first =
            referrer->prefers_local ? referrer->local : query->namespace->global;
        const dl_scope *second =
            referrer->prefers_local ? query->namespace->global : referrer->local;
        size_t skipped = query->purpose == DL_FOR_COPY ? 1 : 0; /* the program comes first */
        if (!dl_find_in_scope(first, skipped, query, definition) &&
            !dl_find_in_scope(second, 0, query, definition))
            return false;
    } while (!keep_loaded(referrer, definition->owner));
    return true;
}

static bool resolve_by_callback(const dl_query *query, dl_definition *definition)
{
    const lode_dl_options *options = &query->namespace->options;
    const char *version = query->version ? query->version->name : NULL;
    void *address =
        options->supply ? options->supply(options->context, query->name.data, version) : NULL;
    *definition = (dl_definition){.value = (uintptr_t)address};
    return address != NULL;
}

bool dl_find_reference(dl_object *referrer, uint32_t index, dl_purpose purpose,
                       dl_definition *definition)
{
    if (index >= referrer->symbol_limit)
        return false;
    const Elf64_Sym *symbol = &referrer->symbols[index];
    bool is_defined = symbol->st_shndx != SHN_UNDEF;
    unsigned visibility = ELF64_ST_VISIBILITY(symbol->st_other);
    bool may_be_copied =
        visibility == STV_PROTECTED && ELF64_ST_TYPE(symbol->st_info) == STT_OBJECT;
    if (ELF64_ST_BIND(symbol->st_info) == STB_LOCAL ||
        (is_defined && visibility != STV_DEFAULT && !may_be_copied)) {
        *definition = make_definition(referrer, symbol);
        return true;
    }

    dl_query query = dl_make_query(dl_get_string(referrer, symbol->st_name), purpose);
    query.version = dl_get_symbol_version(referrer, index);
    query.namespace = referrer->namespace ? referrer->namespace : dl_process.program->namespace;
    query.referrer = referrer;
    if (!is_defined && ELF64_ST_TYPE(symbol->st_info) != STT_TLS &&
        resolve_by_callback(&query, definition))
        return true;
    bool is_found = dl_find_for_referrer(&query, referrer, definition);
    if (!is_found)
        *definition = (dl_definition){0};
    else if (is_defined && visibility == STV_PROTECTED && definition->owner != dl_process.program)
        *definition = make_definition(referrer, symbol);
    return is_found || ELF64_ST_BIND(symbol->st_info) == STB_WEAK;
}

uintptr_t dl_get_address(const dl_definition *definition)
{
    if (!definition->owner)
        return definition->value;
    if (UNLIKELY(definition->type == STT_TLS))
        return (uintptr_t)dl_tls_get_address(
            &(dl_tls_index){definition->owner->tls.id, definition->value});
    uintptr_t address = dl_get_base(definition->owner) + definition->value;
    return definition->type == STT_GNU_IFUNC ? ((uintptr_t (*)(void))address)() : address;
}

bool dl_set_symbol_error(lode_dl_error *error, const dl_object *referrer, const char *name,
                         const dl_version *version)
{
    dl_set_error(error, LODE_DL_SYMBOL_NOT_FOUND, "%s: undefined symbol: %s%s%s",
                 referrer->requester.path, name, version ? ", version " : "",
                 version ? version->name : "");
    if (version && version->file)
        dl_add_note(error, "when that file was linked, %s had it", version->file);
    return false;
}

/* ---- From an address ---- */

size_t dl_count_symbols(const dl_object *object)
{
    if (!object->bloom_filter)
        return object->chain_limit;
    uint32_t last = 0;
    for (uint32_t bucket = 0; bucket < object->bucket_count; bucket++)
        last = object->buckets[bucket] > last ? object->buckets[bucket] : last;
    size_t index = last - object->first_hashed;
    while (index < object->chain_limit && !(object->chains[index] & 1))
        index++;
    return object->first_hashed + (index < object->chain_limit ? index + 1 : 0);
}

const Elf64_Sym *dl_find_symbol_by_address(const dl_object *object, uintptr_t address)
{
    const Elf64_Sym *best = NULL;
    const Elf64_Sym *end = object->symbols + dl_count_symbols(object);
    for (const Elf64_Sym *symbol = object->symbols; symbol < end; symbol++) {
        uint64_t offset = address - dl_get_base(object) - symbol->st_value;
        bool holds = offset == 0 || (offset < symbol->st_size && symbol->st_shndx != SHN_UNDEF);
        if (holds && symbol->st_value && symbol->st_shndx != SHN_ABS &&
            ELF64_ST_TYPE(symbol->st_info) != STT_TLS &&
            ELF64_ST_BIND(symbol->st_info) != STB_LOCAL &&
            (!best || symbol->st_value > best->st_value))
            best = symbol;
    }
    return best;
}
