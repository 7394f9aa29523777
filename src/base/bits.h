/* Integer helpers: alignment, minimum, maximum and three-way comparison. */
#pragma once

#include <stdint.h>

/* `alignment` must be a power of two. */
static inline uint64_t align_up(uint64_t value, uint64_t alignment)
{
    return (value + alignment - 1) & ~(alignment - 1);
}

static inline uint64_t max_u64(uint64_t left, uint64_t right)
{
    return left > right ? left : right;
}

static inline uint64_t min_u64(uint64_t left, uint64_t right)
{
    return left < right ? left : right;
}

/* Returns -1, 0 or 1, like a qsort() comparator. */
static inline int compare_numbers(uint64_t left, uint64_t right)
{
    return (left > right) - (left < right);
}

/* `count` is from 1 to 32. */
static inline uint32_t extract_bits(uint64_t value, unsigned first, unsigned count)
{
    return (uint32_t)(value >> first & ((UINT64_C(1) << count) - 1));
}

/* Of the low `bit_count` bits, from 1 to 64. */
static inline int64_t sign_extend(uint64_t value, unsigned bit_count)
{
    return (int64_t)(value << (64 - bit_count)) >> (64 - bit_count);
}

/* Without -mpopcnt, the compiler's built-in is a call into libgcc. */
static inline uint32_t count_set_bits(uint32_t value)
{
    value -= value >> 1 & 0x55555555;
    value = (value & 0x33333333) + (value >> 2 & 0x33333333);
    return ((value + (value >> 4)) & 0x0f0f0f0f) * 0x01010101 >> 24;
}
