/* A hash map from strings to 32-bit ids. A zeroed map is empty.
 *
 * Keys are not copied: their bytes must outlive the map. Id 0 stands for "absent". */
#pragma once

#include "base/string_view.h"

#include <stdint.h>

typedef struct {
    const char *key;
    uint32_t key_size;
    uint32_t hash;
    uint32_t id;
} map_entry;

typedef struct {
    map_entry *entries;
    size_t count;
    size_t capacity;
} lode_map;

uint32_t map_get(const lode_map *map, lode_string key);

/* The key's entry, valid until the next insertion. A new one has id 0, for the caller to set. */
map_entry *map_insert(lode_map *map, lode_string key);

void map_free(lode_map *map);
