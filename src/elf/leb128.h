/* LEB128 numbers: seven bits to a byte, the lowest first, and the top bit set in all but the last.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Returns the size of the number, or 0 if it is truncated. Bits beyond the 64th are dropped. */
[[nodiscard]] static inline size_t leb128_decode(const uint8_t *bytes, size_t size, bool is_signed,
                                                 uint64_t *value)
{
    uint64_t sum = 0;
    uint64_t scale = 1;
    for (size_t index = 0; index < size; index++) {
        sum += scale * (bytes[index] & 0x7fU);
        scale <<= 7;
        if (!(bytes[index] & 0x80)) {
            *value = is_signed && (bytes[index] & 0x40) ? sum - scale : sum;
            return index + 1;
        }
    }
    *value = 0;
    return 0;
}
