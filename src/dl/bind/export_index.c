/* A look-up in ELF's hash tables costs a slow hash and five dependent loads. A library with many
 * look-ups gets an export index, which costs two. */
#include "dl/bind/export_index.h"

#include "base/hash.h"
#include "dl/allocate.h"
#include "dl/bind/lookup.h"

/* What making an index costs, in look-ups. */
enum {
    MIN_LOOK_UP_COUNT = 64,
    LOOK_UPS_PER_BUCKET = 4,
};

typedef struct {
    uint32_t hash;
    uint32_t name; /* in the library's strings; 0 in an empty entry */
    void *address;
} export_entry;

struct dl_export_index {
    size_t mask;
    export_entry entries[];
};

/* IFUNCs, TLS symbols and symbols that another library may define are not indexed. */
static void add_symbol(dl_export_index *index, const dl_object *head, const Elf64_Sym *symbol)
{
    lode_string name = string_from(dl_get_string(head, symbol->st_name));
    dl_query query = dl_make_query(name.data, DL_FOR_DLSYM);
    unsigned type = ELF64_ST_TYPE(symbol->st_info);
    if (!name.size || type == STT_TLS || type == STT_GNU_IFUNC || symbol->st_shndx == SHN_ABS ||
        ELF64_ST_BIND(symbol->st_info) == STB_GNU_UNIQUE || dl_find_symbol(head, &query) != symbol)
        return;
    uint32_t hash = (uint32_t)hash_string(name);
    size_t slot = hash & index->mask;
    while (index->entries[slot].name)
        slot = (slot + 1) & index->mask;
    index->entries[slot] =
        (export_entry){hash, symbol->st_name, (void *)(dl_get_base(head) + symbol->st_value)};
}

static void make_index(dl_object *head)
{
    size_t count = dl_count_symbols(head);
    size_t capacity = 16;
    while (capacity < 3 * count)
        capacity *= 2;
    dl_export_index *index = dl_allocate(sizeof *index + capacity * sizeof(export_entry));
    if (!index)
        return;
    index->mask = capacity - 1;
    for (size_t number = 0; number < count; number++)
        add_symbol(index, head, &head->symbols[number]);
    if (!atomic_compare_exchange_strong(&head->exports, &(dl_export_index *){NULL}, index))
        dl_free(index);
}

/* The index is made when the look-ups so far have cost about as much as making it. */
__attribute__((noinline)) static void *look_up_slowly(dl_object *head, const char *name,
                                                      lode_dl_error *error)
{
    size_t count = atomic_load_explicit(&head->look_up_count, memory_order_relaxed);
    size_t enough = LOOK_UPS_PER_BUCKET * (size_t)head->bucket_count + MIN_LOOK_UP_COUNT;
    if (count <= enough)
        atomic_store_explicit(&head->look_up_count, count + 1, memory_order_relaxed);
    if (count == enough && head->namespace && !head->filtered_count)
        make_index(head);
    void *address = NULL;
    if (!dl_find_exported(head, name, &address))
        dl_set_symbol_error(error, head, name, NULL);
    return address;
}

__attribute__((flatten)) void *dl_look_up_export(dl_object *head, const char *name,
                                                 lode_dl_error *error)
{
    const dl_export_index *index = atomic_load_explicit(&head->exports, memory_order_acquire);
    if (!index)
        return look_up_slowly(head, name, error);
    lode_string text = string_from(name);
    uint32_t hash = (uint32_t)hash_string(text);
    for (size_t slot = hash;; slot++) {
        const export_entry *entry = &index->entries[slot & index->mask];
        if (!entry->name)
            return look_up_slowly(head, name, error);
        if (entry->hash == hash && dl_has_string(head, entry->name, text))
            return entry->address;
    }
}
