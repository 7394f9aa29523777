#include "base/hash_map.h"

#include "base/hash.h"
#include "base/memory.h"

#include <stdlib.h>

/* Open addressing with linear probing, never more than half full. */
static map_entry *find_slot(const lode_map *map, lode_string key, uint32_t hash)
{
    size_t mask = map->capacity - 1;
    for (size_t index = hash & mask;; index = (index + 1) & mask) {
        map_entry *entry = &map->entries[index];
        if (!entry->key)
            return entry;
        if (entry->hash == hash && string_equal((lode_string){entry->key, entry->key_size}, key))
            return entry;
    }
}

static void grow_table(lode_map *map)
{
    lode_map grown = {.count = map->count, .capacity = map->capacity ? 2 * map->capacity : 64};
    grown.entries = memory_allocate(grown.capacity, sizeof *grown.entries);
    for (size_t index = 0; index < map->capacity; index++) {
        const map_entry *entry = &map->entries[index];
        if (entry->key)
            *find_slot(&grown, (lode_string){entry->key, entry->key_size}, entry->hash) = *entry;
    }
    free(map->entries);
    *map = grown;
}

uint32_t map_get(const lode_map *map, lode_string key)
{
    return map->count ? find_slot(map, key, (uint32_t)hash_string(key))->id : 0;
}

map_entry *map_insert(lode_map *map, lode_string key)
{
    if (2 * map->count >= map->capacity)
        grow_table(map);
    uint32_t hash = (uint32_t)hash_string(key);
    map_entry *entry = find_slot(map, key, hash);
    if (!entry->key) {
        *entry = (map_entry){key.data ? key.data : "", (uint32_t)key.size, hash, 0};
        map->count++;
    }
    return entry;
}

void map_free(lode_map *map)
{
    free(map->entries);
    *map = (lode_map){0};
}
