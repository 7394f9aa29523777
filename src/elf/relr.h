/* RELR, the packed form of relative relocations. An even word is the address of a location. An odd
 * word that follows has a bit for each of the next 63 (or 31) words. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Encodes ascending, even `addresses` in place. Returns the number of words. */
static inline size_t elf_encode_relr(uint64_t *addresses, size_t count, size_t word_size)
{
    size_t span = (8 * word_size - 1) * word_size;
    size_t word_count = 0;
    for (size_t index = 0; index < count;) {
        uint64_t first = addresses[index++];
        addresses[word_count++] = first;
        for (uint64_t base = first + word_size;; base += span) {
            uint64_t bitmap = 0;
            for (; index < count; index++) {
                uint64_t offset = addresses[index] - base;
                if (offset >= span || offset % word_size)
                    break;
                bitmap |= UINT64_C(2) << offset / word_size;
            }
            if (!bitmap)
                break;
            addresses[word_count++] = bitmap | 1;
        }
    }
    return word_count;
}
