/* Sorts in linear time, for tables with a million entries. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* By the upper 32 bits; those that agree there keep their order. */
void sort_by_upper_half(uint64_t *items, size_t count);

/* In sorted items, the index of the first whose upper 32 bits are at least `key`. */
size_t find_by_upper_half(const uint64_t *items, size_t count, uint32_t key);
