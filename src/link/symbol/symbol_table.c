#include "link/symbol/symbol_table.h"

#include "base/hash.h"
#include "base/memory.h"
#include "link/passes.h"

enum {
    IDS_PER_RUN = 64,
    FIRST_CAPACITY = 1024,
};

static void grow_entries(linker *link, size_t required_count)
{
    name_table *table = &link->names;
    size_t capacity = FIRST_CAPACITY;
    while (capacity < required_count)
        capacity *= 2;
    uint64_t *entries = ARENA_ARRAY(&link->arena, uint64_t, capacity);
    for (size_t old = 0; old < table->capacity; old++) {
        uint64_t entry = atomic_load_explicit(&table->entries[old], memory_order_relaxed);
        if (!entry)
            continue;
        size_t index = (entry >> 32) & (capacity - 1);
        while (entries[index])
            index = (index + 1) & (capacity - 1);
        entries[index] = entry;
    }
    table->entries = (_Atomic uint64_t *)entries;
    table->capacity = capacity;
}

/* Most of the names that callers reserve capacity for are in the table already, so it is seldom as
 * full as this allows. Capacity for symbols costs nothing until it is touched. */
void symbols_reserve(linker *link, size_t extra)
{
    name_table *table = &link->names;
    size_t count = table->symbol_count;
    size_t required_count = count + extra + (link->worker_count + 1) * IDS_PER_RUN;
    if (required_count > UINT32_MAX / 2)
        out_of_memory();
    if (required_count + required_count / 4 > table->capacity)
        grow_entries(link, required_count + required_count / 2);
    if (required_count <= table->symbol_capacity)
        return;
    table->symbol_capacity = 3 * required_count;
    link_symbol *symbols = allocate_lines(link, table->symbol_capacity, sizeof *symbols);
    if (count)
        memcpy(symbols, link->symbols, count * sizeof *symbols);
    else
        table->symbol_count = 1;
    link->symbols = symbols;
}

symbol_key symbols_key(const linker *link, lode_string name)
{
    symbol_key key = {name, (uint32_t)hash_string(name)};
    __builtin_prefetch(&link->names.entries[key.hash & (link->names.capacity - 1)]);
    return key;
}

static bool entry_matches(const linker *link, uint64_t entry, symbol_key key)
{
    return entry >> 32 == key.hash &&
           string_equal(get_symbol_name(&link->symbols[(symbol_id)entry]), key.name);
}

/* The worker's next id, which stays its next until it is published. */
static symbol_id allocate_spare_symbol(linker *link, link_worker *worker)
{
    if (worker->next_symbol == worker->symbol_limit) {
        worker->next_symbol = atomic_fetch_add(&link->names.symbol_count, IDS_PER_RUN);
        worker->symbol_limit = worker->next_symbol + IDS_PER_RUN;
    }
    return worker->next_symbol;
}

symbol_id symbols_intern(linker *link, link_worker *worker, symbol_key key)
{
    size_t mask = link->names.capacity - 1;
    for (size_t index = key.hash & mask;; index = (index + 1) & mask) {
        _Atomic uint64_t *slot = &link->names.entries[index];
        uint64_t entry = atomic_load_explicit(slot, memory_order_acquire);
        if (!entry) {
            symbol_id id = allocate_spare_symbol(link, worker);
            link->symbols[id].name = key.name.data;
            link->symbols[id].name_size = (uint32_t)key.name.size;
            if (atomic_compare_exchange_strong(slot, &entry, (uint64_t)key.hash << 32 | id))
                return worker->next_symbol++;
        }
        if (entry_matches(link, entry, key))
            return (symbol_id)entry;
    }
}

symbol_id symbols_find(const linker *link, lode_string name)
{
    symbol_key key = symbols_key(link, name);
    size_t mask = link->names.capacity - 1;
    for (size_t index = key.hash & mask;; index = (index + 1) & mask) {
        uint64_t entry = link->names.entries[index];
        if (!entry || entry_matches(link, entry, key))
            return (symbol_id)entry;
    }
}

symbol_id symbols_add(linker *link, lode_string name)
{
    symbols_reserve(link, 1);
    return symbols_intern(link, &link->workers[0], symbols_key(link, name));
}

symbol_id symbols_add_unnamed(linker *link, link_symbol symbol)
{
    symbols_reserve(link, 1);
    link->symbols[allocate_spare_symbol(link, &link->workers[0])] = symbol;
    return link->workers[0].next_symbol++;
}

symbol_id symbols_mention(linker *link, lode_string name)
{
    symbol_id id = symbols_add(link, name);
    symbols_list(link, id);
    return id;
}

elf_symbol get_symbol_record(const linker *link, const link_symbol *symbol)
{
    const object_vector *owners =
        symbol->precedence == SYMBOL_SHARED ? &link->libraries : &link->objects;
    return read_input_symbol(&owners->items[symbol->object]->symbols, symbol->index);
}

uint64_t get_symbol_size(const linker *link, const link_symbol *symbol)
{
    if (symbol->precedence == SYMBOL_UNDEFINED || symbol->precedence == SYMBOL_LINKER_DEFINED)
        return 0;
    if (symbol->precedence == SYMBOL_COMMON)
        return symbol->section ? link->sections[symbol->section].size : symbol->value;
    return get_symbol_record(link, symbol).size;
}

bool is_from_excluded_library(const linker *link, const link_symbol *symbol)
{
    VECTOR_EACH (name, &link->options->excluded_libraries) {
        const input_file *object = link->objects.items[symbol->object];
        if (object->member_name.size &&
            (strcmp(*name, "ALL") == 0 || strcmp(*name, basename(object->path)) == 0))
            return true;
    }
    return false;
}
