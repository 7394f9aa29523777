#include "base/vector.h"

#include "base/memory.h"

void *vector_grow(void *items, size_t *capacity, size_t required_count, size_t item_size)
{
    size_t doubled = *capacity ? 2 * *capacity : 8;
    *capacity = required_count > doubled ? required_count : doubled;
    return memory_resize(items, *capacity, item_size);
}
