/* Arenas: memory that is handed out by moving a pointer, and released all at once.
 *
 * A zeroed arena is ready for use. One thread uses it at a time. */
#pragma once

#include "base/asan.h"
#include "base/bits.h"
#include "base/compiler.h"
#include "base/string_view.h"

typedef struct arena_block arena_block;

typedef struct {
    char *next;
    size_t remaining_size;
    arena_block *blocks;
} lode_arena;

#define ARENA_NEW(arena, type) ((type *)arena_allocate(arena, sizeof(type)))
#define ARENA_ARRAY(arena, type, count) ((type *)arena_allocate_array(arena, count, sizeof(type)))

void arena_grow(lode_arena *arena, size_t size);

/* Zeroed, and aligned to 8 bytes. */
static inline void *arena_allocate(lode_arena *arena, size_t size)
{
    if (UNLIKELY(size + POISONED_GAP >= arena->remaining_size))
        arena_grow(arena, size);
    void *memory = arena->next;
    UNPOISON(memory, size);
    size = (size_t)align_up(size, 8) + POISONED_GAP;
    arena->next += size;
    arena->remaining_size -= size;
    return memory;
}

/* For a size that an input merely claims: NULL if the system does not grant it. */
void *arena_try_allocate(lode_arena *arena, size_t size);

void *arena_allocate_array(lode_arena *arena, size_t count, size_t item_size);
void *arena_copy(lode_arena *arena, const void *data, size_t size);

/* These results have a zero byte after their end, so `.data` is also a C string. */
lode_string arena_string(lode_arena *arena, lode_string string);
lode_string arena_join(lode_arena *arena, lode_string first, lode_string second);
PRINTF_LIKE(2) lode_string arena_format(lode_arena *arena, const char *format, ...);

void arena_free(lode_arena *arena);
