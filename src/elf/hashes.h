/* The two hashes of a name that ELF's tables use. Freestanding, for a little-endian machine. */
#pragma once

#include <stddef.h>
#include <stdint.h>

static inline uint64_t elf_load_word(const char *bytes)
{
    uint64_t word;
    __builtin_memcpy(&word, bytes, sizeof word);
    return word;
}

/* What eight bytes add to GNU's hash, by joining pairs, then fours, then both halves. */
static inline uint32_t elf_gnu_hash_word(uint64_t word)
{
    uint64_t pairs = (word & 0x00ff00ff00ff00ff) * 33 + (word >> 8 & 0x00ff00ff00ff00ff);
    uint64_t fours = (pairs & 0x0000ffff0000ffff) * 33 * 33 + (pairs >> 16 & 0x0000ffff0000ffff);
    return (uint32_t)fours * (33 * 33 * 33 * 33) + (uint32_t)(fours >> 32);
}

/* Times 33 plus the next byte, from 5381. C++ names are long, so it takes eight at a time. */
static inline uint32_t elf_gnu_hash(const char *name, size_t size)
{
    static const uint32_t powers_of_33[] = {1,        33,         1089,       35937,     1185921,
                                            39135393, 1291467969, 3963737313, 1954312449};
    uint32_t hash = 5381;
    if (size < 8) {
        for (size_t index = 0; index < size; index++)
            hash = hash * 33 + (unsigned char)name[index];
        return hash;
    }
    size_t done = 0;
    for (; size - done > 8; done += 8)
        hash = hash * powers_of_33[8] + elf_gnu_hash_word(elf_load_word(name + done));
    size_t left = size - done;
    uint64_t last = elf_load_word(name + size - 8) & ~0ULL << 8 * (8 - left);
    return hash * powers_of_33[left] + elf_gnu_hash_word(last);
}

static inline uint32_t elf_sysv_hash(const char *name, size_t size)
{
    uint32_t hash = 0;
    for (size_t index = 0; index < size; index++) {
        hash = (hash << 4) + (unsigned char)name[index];
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    return hash;
}
