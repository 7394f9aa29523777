/* The symbol table of .gdb_index: a hash table from each name to the list of units that have it.
 *
 * A large program has tens of millions of names, mostly repeated. They are divided into shards by
 * their hash, so that each thread deduplicates its own shards without locks. A shard's lists and
 * strings then form one contiguous part of the constant pool. */
#include "link/gdb_index/index.h"

#include "base/hash.h"
#include "base/memory.h"
#include "format/elf_encode.h"

typedef struct {
    lode_string name;
    uint32_t gdb_hash;
    uint32_t last_value;
    uint32_t value_count;
    uint32_t list_offset; /* these two are within the shard's part */
    uint32_t name_offset;
} index_symbol;

typedef struct {
    uint32_t symbol;
    uint32_t value;
} list_item;

struct symbol_shard {
    VECTOR(index_symbol) symbols;
    VECTOR(list_item) items;
    uint64_t offset; /* in the constant pool */
    uint64_t size;
};

void distribute_names(index_unit *unit, const dwarf_names *names, lode_arena *arena)
{
    uint8_t *shards = memory_allocate(names->count + 1, 1);
    uint32_t next[SHARD_COUNT] = {};
    for (size_t index = 0; index < names->count; index++) {
        shards[index] = (uint8_t)((hash_string(names->items[index].text) >> 40) % SHARD_COUNT);
        unit->shard_starts[shards[index] + 1]++;
    }
    for (size_t shard = 0; shard < SHARD_COUNT; shard++) {
        next[shard] = unit->shard_starts[shard];
        unit->shard_starts[shard + 1] += next[shard];
    }
    unit->names = ARENA_ARRAY(arena, index_name, names->count);
    for (size_t index = 0; index < names->count; index++) {
        const dwarf_name *name = &names->items[index];
        unit->names[next[shards[index]]++] = (index_name){
            name->text.data, (uint32_t)name->text.size, unit->number | (uint32_t)name->flags << 24};
    }
    free(shards);
}

/* The hash function of the format, from version 5 on. It ignores the case of ASCII letters. */
static uint32_t compute_gdb_hash(lode_string name)
{
    uint32_t hash = 0;
    for (size_t index = 0; index < name.size; index++) {
        uint32_t letter = (unsigned char)name.data[index];
        hash = hash * 67 + (letter - 'A' < 26 ? letter + ('a' - 'A') : letter) - 113;
    }
    return hash;
}

static void add_name(symbol_shard *shard, lode_map *numbers, const index_name *name)
{
    lode_string text = {name->text, name->size};
    map_entry *entry = map_insert(numbers, text);
    if (!entry->id) {
        VECTOR_PUSH(&shard->symbols,
                    (index_symbol){text, compute_gdb_hash(text), .last_value = ~name->value});
        entry->id = (uint32_t)shard->symbols.count;
    }
    index_symbol *symbol = &shard->symbols.items[entry->id - 1];
    if (symbol->last_value == name->value)
        return;
    symbol->last_value = name->value;
    symbol->value_count++;
    VECTOR_PUSH(&shard->items, (list_item){entry->id - 1, name->value});
}

/* The lists come first, so no name has the offset 0, which marks an empty slot. */
static void assign_pool_offsets(symbol_shard *shard)
{
    VECTOR_EACH (symbol, &shard->symbols) {
        symbol->list_offset = (uint32_t)shard->size;
        shard->size += 4 * (1 + (uint64_t)symbol->value_count);
    }
    VECTOR_EACH (symbol, &shard->symbols) {
        symbol->name_offset = (uint32_t)shard->size;
        shard->size += symbol->name.size + 1;
    }
    shard->size = align_up(shard->size, 4);
}

typedef struct {
    const index_units *units;
    symbol_shard *shards;
} shard_merge;

static void merge_shard(void *context, size_t number, size_t)
{
    const shard_merge *merge = context;
    symbol_shard shard = {};
    lode_map numbers = {};
    VECTOR_EACH (each, merge->units) {
        const index_unit *unit = *each;
        for (uint32_t index = unit->shard_starts[number]; index < unit->shard_starts[number + 1];
             index++)
            add_name(&shard, &numbers, &unit->names[index]);
    }
    map_free(&numbers);
    assign_pool_offsets(&shard);
    merge->shards[number] = shard;
}

index_symbols merge_names(linker *link, const index_units *units)
{
    index_symbols symbols = {ARENA_ARRAY(&link->arena, symbol_shard, SHARD_COUNT),
                             .slot_count = 16};
    parallel_for(link->pool, SHARD_COUNT, merge_shard, &(shard_merge){units, symbols.shards});
    size_t count = 0;
    for (symbol_shard *shard = symbols.shards; shard < symbols.shards + SHARD_COUNT; shard++) {
        shard->offset = symbols.pool_size;
        symbols.pool_size += shard->size;
        count += shard->symbols.count;
    }
    while (symbols.slot_count * 3 <= count * 4)
        symbols.slot_count *= 2;
    return symbols;
}

typedef struct {
    const index_symbols *symbols;
    uint8_t *slots;
} table_writer;

static void write_slots(const table_writer *writer)
{
    const symbol_shard *shards = writer->symbols->shards;
    uint32_t mask = (uint32_t)writer->symbols->slot_count - 1;
    for (const symbol_shard *shard = shards; shard < shards + SHARD_COUNT; shard++) {
        VECTOR_EACH (symbol, &shard->symbols) {
            uint32_t slot = symbol->gdb_hash & mask;
            while (load32(writer->slots + SLOT_SIZE * slot))
                slot = (slot + (symbol->gdb_hash * 17 | 1)) & mask;
            store(store(writer->slots + SLOT_SIZE * slot, shard->offset + symbol->name_offset, 4),
                  shard->offset + symbol->list_offset, 4);
        }
    }
}

/* A list is its count, which grows as the items are appended, and then the items. */
static void write_pool_part(const symbol_shard *shard, uint8_t *out)
{
    VECTOR_EACH (item, &shard->items) {
        uint8_t *list = out + shard->symbols.items[item->symbol].list_offset;
        size_t count = load32(list) + 1;
        store(list, count, 4);
        store(list + 4 * count, item->value, 4);
    }
    VECTOR_EACH (symbol, &shard->symbols)
        memcpy(out + symbol->name_offset, symbol->name.data, symbol->name.size);
}

/* The first task writes the hash table, and each other one a shard's part of the pool. */
static void write_part(void *context, size_t task, size_t)
{
    const table_writer *writer = context;
    if (task == 0) {
        write_slots(writer);
        return;
    }
    const symbol_shard *shard = &writer->symbols->shards[task - 1];
    write_pool_part(shard, writer->slots + SLOT_SIZE * writer->symbols->slot_count + shard->offset);
}

void write_symbol_table(const linker *link, index_symbols *symbols, uint8_t *out)
{
    if (out)
        parallel_for(link->pool, 1 + SHARD_COUNT, write_part, &(table_writer){symbols, out});
    for (size_t number = 0; number < SHARD_COUNT; number++) {
        VECTOR_FREE(&symbols->shards[number].symbols);
        VECTOR_FREE(&symbols->shards[number].items);
    }
}
