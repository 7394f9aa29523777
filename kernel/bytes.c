#include "bytes.h"

#include <stdint.h>

/* An emulator repeats a string instruction step by step, so both take whole words first. */
void *memcpy(void *to, const void *from, size_t size)
{
    void *next = to;
    size_t words = size / 8;
    __asm__ volatile("rep movsq; mov %3, %%rcx; rep movsb"
                     : "+&D"(next), "+&S"(from), "+&c"(words)
                     : "r"(size % 8)
                     : "memory");
    return to;
}

void *memset(void *to, int byte, size_t size)
{
    void *next = to;
    size_t words = size / 8;
    __asm__ volatile("rep stosq; mov %2, %%rcx; rep stosb"
                     : "+&D"(next), "+&c"(words)
                     : "r"(size % 8), "a"((uint8_t)byte * 0x0101010101010101ULL)
                     : "memory");
    return to;
}

size_t text_size(const char *text, char stop)
{
    size_t size = 0;
    while (text[size] && text[size] != stop)
        size++;
    return size;
}

bool text_equal(const char *terminated, const char *text, size_t size)
{
    size_t index = 0;
    while (index < size && terminated[index] == text[index])
        index++;
    return index == size && terminated[size] == '\0';
}
