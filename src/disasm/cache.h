/* Remembers the text of instructions, since most of a program's are ones that it has many times.
 *
 * Threads share it without locks: an entry is written once, before a slot names it. */
#pragma once

#include "disasm/disasm.h"

#include <stdatomic.h>

enum {
    DISASM_CACHE_BITS = 16,
    DISASM_CACHE_SIZE = 1 << DISASM_CACHE_BITS,
    DISASM_HINT_LEVELS = 4,
    DISASM_HINT_BITS = 14,
};

typedef struct {
    uint64_t key[2];  /* the bytes that decide the text, then zeros, and last the mode */
    uint8_t key_size; /* less than the length in a branch, whose distance is not in its text */
    uint8_t length;
    uint8_t text_size;
    char text[45];
} disasm_entry;

/* All zero when empty. It serves one syntax. */
struct disasm_cache {
    disasm_entry entries[DISASM_CACHE_SIZE];
    _Atomic uint16_t slots[DISASM_CACHE_SIZE];
    /* The size of the key, by a hash of its first one, two, three or four bytes. */
    _Atomic uint8_t hints[DISASM_HINT_LEVELS][1 << DISASM_HINT_BITS];
    _Atomic uint32_t count;
};

/* Both need 16 readable bytes. */
bool disasm_cache_find(const disasm_style *style, const uint8_t *bytes, uint64_t address,
                       disasm_instruction *result);
void disasm_cache_insert(const disasm_style *style, const uint8_t *bytes, size_t key_size,
                         const disasm_instruction *instruction);
