/* Regions of pages, and the protection that Windows would report for each page. */
#pragma once

#include "windows/api.h"

enum {
    PAGE_RESERVED = 0, /* not committed */
    PAGE_NOACCESS = 0x01,
    PAGE_READONLY = 0x02,
    PAGE_READWRITE = 0x04,
    PAGE_WRITECOPY = 0x08,
    PAGE_EXECUTE = 0x10,
    PAGE_EXECUTE_READ = 0x20,
    PAGE_EXECUTE_READWRITE = 0x40,
    PAGE_EXECUTE_WRITECOPY = 0x80,
};

enum {
    MEM_PRIVATE = 0x20000,
    MEM_MAPPED = 0x40000,
    MEM_IMAGE = 0x1000000,
};

typedef struct {
    char *base; /* NULL if the address is in no region */
    size_t size;
    DWORD type;
    DWORD allocation_protection;
    DWORD protection; /* of the queried page */
    size_t run_size;  /* from that page on, with the same protection */
} windows_region;

/* Zeroed pages at the address, or anywhere if that is NULL. NULL if they are not to be had. */
char *windows_map_pages(void *address, size_t size, DWORD protection, DWORD type);
void windows_unmap_pages(void *base);

/* Of all pages that the range touches, in a region or not. */
bool windows_protect_pages(void *address, size_t size, DWORD protection);
windows_region windows_find_region(const void *address);

/* The PROT_ flags. */
int windows_get_host_protection(DWORD protection);

static inline char *windows_get_page_start(const void *address)
{
    return (char *)((uintptr_t)address & ~(uintptr_t)(WINDOWS_PAGE_SIZE - 1));
}

static inline size_t windows_get_page_span(const void *address, size_t size)
{
    return (size_t)align_up((uintptr_t)address % WINDOWS_PAGE_SIZE + (uint64_t)size,
                            WINDOWS_PAGE_SIZE);
}
