#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>

void out_of_memory(void)
{
    fputs("lode: error: out of memory\n", stderr);
    _Exit(EXIT_FAILURE);
}

void *memory_allocate(size_t count, size_t item_size)
{
    void *memory = calloc(count, item_size);
    if (!memory)
        out_of_memory();
    return memory;
}

void *memory_resize(void *memory, size_t count, size_t item_size)
{
    void *resized = reallocarray(memory, count, item_size);
    if (!resized)
        out_of_memory();
    return resized;
}
