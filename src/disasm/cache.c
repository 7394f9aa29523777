/* An instruction's length is not known before it is decoded, so a search guesses it from the first
 * bytes. No instruction is the start of another, so a key that matches is the right one. */
#include "disasm/cache.h"

#include "disasm/printer.h"

enum {
    MAX_KEPT_LENGTH = 12 /* longer ones are rare, and a distance is read as four bytes */
};

typedef struct {
    uint64_t low;
    uint64_t high;
} cache_key;

static uint64_t mix_hash(uint64_t value)
{
    return value * UINT64_C(0x9e3779b97f4a7c15);
}

static cache_key make_key(const disasm_style *style, const uint8_t *bytes, size_t size)
{
    cache_key key;
    memcpy(&key, bytes, sizeof key);
    key.low = get_low_bits(key.low, 8 * (unsigned)size);
    key.high = size > 8 ? get_low_bits(key.high, 8 * (unsigned)size - 64) : 0;
    key.high |= (uint64_t)style->bits << 56;
    return key;
}

static _Atomic uint16_t *get_slot(disasm_cache *cache, cache_key key)
{
    return &cache->slots[mix_hash(key.low + mix_hash(key.high)) >> (64 - DISASM_CACHE_BITS)];
}

static _Atomic uint8_t *get_hint(disasm_cache *cache, const uint8_t *bytes, unsigned level)
{
    uint32_t start;
    memcpy(&start, bytes, sizeof start);
    return &cache->hints[level]
                        [mix_hash(get_low_bits(start, 8 * level + 8)) >> (64 - DISASM_HINT_BITS)];
}

static void use_entry(const disasm_style *style, const disasm_entry *entry, const uint8_t *bytes,
                      uint64_t address, disasm_instruction *result)
{
    memcpy(result->text, entry->text, sizeof entry->text);
    result->text_size = entry->text_size;
    result->length = entry->length;
    result->target_kind = entry->key_size < entry->length ? DISASM_BRANCH : DISASM_NO_TARGET;
    if (result->target_kind == DISASM_BRANCH) {
        int32_t distance;
        memcpy(&distance, bytes + entry->key_size, sizeof distance);
        if (entry->length - entry->key_size == 1)
            distance = (int32_t)((uint8_t)distance ^ 0x80) - 0x80;
        result->target =
            get_low_bits(address + entry->length + (uint64_t)distance, style->bits == 64 ? 64 : 32);
    }
}

bool disasm_cache_find(const disasm_style *style, const uint8_t *bytes, uint64_t address,
                       disasm_instruction *result)
{
    disasm_cache *cache = style->cache;
    for (unsigned level = 0; level < DISASM_HINT_LEVELS; level++) {
        size_t size = atomic_load_explicit(get_hint(cache, bytes, level), memory_order_relaxed);
        if (!size)
            continue;
        cache_key key = make_key(style, bytes, size);
        const disasm_entry *entry =
            &cache->entries[atomic_load_explicit(get_slot(cache, key), memory_order_acquire)];
        if (entry->key[0] == key.low && entry->key[1] == key.high && entry->key_size == size) {
            use_entry(style, entry, bytes, address, result);
            return true;
        }
    }
    return false;
}

void disasm_cache_insert(const disasm_style *style, const uint8_t *bytes, size_t key_size,
                         const disasm_instruction *instruction)
{
    disasm_cache *cache = style->cache;
    if (instruction->text_size > sizeof cache->entries[0].text ||
        instruction->length > MAX_KEPT_LENGTH ||
        atomic_load_explicit(&cache->count, memory_order_relaxed) >= DISASM_CACHE_SIZE)
        return;
    uint32_t index = ++cache->count; /* entry 0 stays empty */
    if (index >= DISASM_CACHE_SIZE)
        return;
    cache_key key = make_key(style, bytes, key_size);
    disasm_entry *entry = &cache->entries[index];
    *entry = (disasm_entry){
        {key.low, key.high}, (uint8_t)key_size, instruction->length, instruction->text_size, ""};
    memcpy(entry->text, instruction->text, sizeof entry->text);
    atomic_store_explicit(get_slot(cache, key), (uint16_t)index, memory_order_release);
    unsigned level = (unsigned)(key_size < DISASM_HINT_LEVELS ? key_size : DISASM_HINT_LEVELS) - 1;
    atomic_store_explicit(get_hint(cache, bytes, level), (uint8_t)key_size, memory_order_relaxed);
}
