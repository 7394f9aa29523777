/* A direct-mapped cache from short names to numbers. Every statement looks up a keyword, and most
 * look up registers, so these lookups avoid a general hash function and memcmp(). */
#pragma once

#include "base/string_view.h"

#include <stdint.h>
#include <string.h>

constexpr unsigned NAME_CACHE_BITS = 9;

/* `head`, `tail` and `size` identify a name of 2 to 16 characters. */
typedef struct {
    uint64_t head;
    uint64_t tail;
    uint32_t size;
    uint32_t number;
} name_cache_entry;

typedef struct {
    name_cache_entry entries[1 << NAME_CACHE_BITS];
} name_cache;

static inline uint64_t name_cache_load_pair(const char *text)
{
    uint16_t pair;
    memcpy(&pair, text, sizeof pair);
    return pair;
}

/* Returns the cached number of `name`, valid until the next call. It is 0 if the name was not in
 * the cache, and the caller can then set it. */
static inline uint32_t *name_cache_obtain(name_cache *cache, lode_string name)
{
    uint64_t head = 0;
    uint64_t tail = 0;
    if (name.size >= 2 && name.size < 8) {
        /* Four overlapping pairs cover each of these sizes without another branch. */
        const char *last = name.data + name.size - 2;
        size_t step = (name.size - 1) / 3;
        head = name_cache_load_pair(name.data) | name_cache_load_pair(name.data + step) << 16;
        tail = name_cache_load_pair(last) | name_cache_load_pair(last - step) << 16;
    } else if (name.size >= 8 && name.size <= 16) {
        memcpy(&head, name.data, sizeof head);
        memcpy(&tail, name.data + name.size - sizeof tail, sizeof tail);
    } else {
        cache->entries[0] = (name_cache_entry){};
        return &cache->entries[0].number;
    }
    uint64_t hash = (head ^ tail << 7) * 0x9e37'79b9'7f4a'7c15;
    name_cache_entry *entry = &cache->entries[hash >> (64 - NAME_CACHE_BITS)];
    if ((entry->head ^ head) | (entry->tail ^ tail) | (entry->size ^ name.size))
        *entry = (name_cache_entry){head, tail, (uint32_t)name.size, 0};
    return &entry->number;
}
