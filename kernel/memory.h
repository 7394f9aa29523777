/* Physical memory: runs of pages, and small objects. Both come zeroed, or as NULL. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    PAGE_SIZE = 4096,
    OBJECT_SIZE = 48,
};

/* Where physical memory appears in every address space. */
#define KERNEL_BASE 0xffffffff80000000

static inline void *memory_get_pointer(uint64_t physical_address)
{
    return (void *)(physical_address + KERNEL_BASE);
}

static inline uint64_t memory_get_physical_address(const void *pointer)
{
    return (uint64_t)pointer - KERNEL_BASE;
}

/* Takes the free memory, from the start of a page. */
void memory_start(uint8_t *start, const uint8_t *end);

/* The size is in bytes, and above zero. */
void *pages_allocate(size_t size);
void pages_free(void *start, size_t size);

void *object_allocate(void);
void object_free(void *object);
