#include "base/arena.h"

#include "base/memory.h"

#include <stdarg.h>
#include <stdckdint.h>
#include <stdio.h>
#include <sys/mman.h>

enum {
    FIRST_BLOCK_SIZE = 512 << 10,
    HUGE_PAGE_SIZE = 2 << 20,
    MAX_STEP_SIZE = 64 << 20,
};

struct arena_block {
    arena_block *previous;
    size_t size;
};

/* A small job pays for the few pages that it touches. One that outgrows the first block gets huge
 * pages, since page faults would otherwise be a large part of its time. */
static size_t next_block_size(const lode_arena *arena, size_t required_size)
{
    if (!arena->blocks && required_size < FIRST_BLOCK_SIZE)
        return FIRST_BLOCK_SIZE;
    size_t step = arena->blocks ? 2 * arena->blocks->size : 0;
    if (step > MAX_STEP_SIZE)
        step = MAX_STEP_SIZE;
    return (size_t)align_up(required_size > step ? required_size : step, HUGE_PAGE_SIZE);
}

static bool try_to_grow(lode_arena *arena, size_t size)
{
    if (size > SIZE_MAX / 2)
        return false;
    size_t block_size = next_block_size(arena, size + 2 * sizeof(arena_block));
    arena_block *block =
        mmap(NULL, block_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (block == MAP_FAILED)
        return false;
    if (block_size >= HUGE_PAGE_SIZE)
        madvise(block, block_size, MADV_HUGEPAGE);
    *block = (arena_block){arena->blocks, block_size};
    *arena = (lode_arena){(char *)(block + 1), block_size - sizeof *block, block};
    POISON(arena->next, arena->remaining_size);
    return true;
}

void arena_grow(lode_arena *arena, size_t size)
{
    if (!try_to_grow(arena, size))
        out_of_memory();
}

void *arena_try_allocate(lode_arena *arena, size_t size)
{
    bool has_capacity = size < arena->remaining_size && size + POISONED_GAP < arena->remaining_size;
    return has_capacity || try_to_grow(arena, size) ? arena_allocate(arena, size) : NULL;
}

void *arena_allocate_array(lode_arena *arena, size_t count, size_t item_size)
{
    size_t size;
    if (ckd_mul(&size, count, item_size))
        out_of_memory();
    return arena_allocate(arena, size);
}

void *arena_copy(lode_arena *arena, const void *data, size_t size)
{
    void *copy = arena_allocate(arena, size);
    return size ? memcpy(copy, data, size) : copy;
}

lode_string arena_string(lode_arena *arena, lode_string string)
{
    return arena_join(arena, string, STRING(""));
}

lode_string arena_join(lode_arena *arena, lode_string first, lode_string second)
{
    char *joined = arena_allocate(arena, first.size + second.size + 1);
    if (first.size)
        memcpy(joined, first.data, first.size);
    if (second.size)
        memcpy(joined + first.size, second.data, second.size);
    return (lode_string){joined, first.size + second.size};
}

lode_string arena_format(lode_arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);

    char *text = arena_allocate(arena, size + 1);
    va_start(arguments, format);
    vsnprintf(text, size + 1, format, arguments);
    va_end(arguments);
    return (lode_string){text, size};
}

void arena_free(lode_arena *arena)
{
    for (arena_block *block = arena->blocks; block;) {
        arena_block *previous = block->previous;
        UNPOISON(block, block->size);
        munmap(block, block->size);
        block = previous;
    }
    *arena = (lode_arena){0};
}
