#include "base/radix_sort.h"

#include "base/memory.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum {
    DIGIT_BITS = 11,
    DIGIT_COUNT = 1 << DIGIT_BITS,
};

static void sort_by_digit(const uint64_t *items, uint64_t *sorted, size_t count, unsigned shift)
{
    uint32_t places[DIGIT_COUNT + 1] = {0};
    for (size_t index = 0; index < count; index++)
        places[(items[index] >> shift) % DIGIT_COUNT + 1]++;
    for (size_t digit = 1; digit < DIGIT_COUNT; digit++)
        places[digit] += places[digit - 1];
    for (size_t index = 0; index < count; index++)
        sorted[places[(items[index] >> shift) % DIGIT_COUNT]++] = items[index];
}

void sort_by_upper_half(uint64_t *items, size_t count)
{
    uint64_t varying = 0;
    bool is_sorted = true;
    for (size_t index = 1; index < count; index++) {
        varying |= items[index] ^ items[0];
        is_sorted &= items[index - 1] >> 32 <= items[index] >> 32;
    }
    if (is_sorted)
        return;
    uint64_t *spare = memory_resize(NULL, count, sizeof *items);
    for (unsigned shift = 32; shift < 64 && varying >> shift; shift += DIGIT_BITS) {
        sort_by_digit(items, spare, count, shift);
        memcpy(items, spare, count * sizeof *items);
    }
    free(spare);
}

size_t find_by_upper_half(const uint64_t *items, size_t count, uint32_t key)
{
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (items[middle] >> 32 < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
