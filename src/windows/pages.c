#include "windows/pages.h"

#include "base/memory.h"
#include "base/vector.h"

#include <pthread.h>
#include <search.h>
#include <sys/mman.h>

enum {
    WRITABLE = PAGE_READWRITE | PAGE_WRITECOPY | PAGE_EXECUTE_READWRITE | PAGE_EXECUTE_WRITECOPY,
    EXECUTABLE = PAGE_EXECUTE | PAGE_EXECUTE_READ | PAGE_EXECUTE_READWRITE | PAGE_EXECUTE_WRITECOPY,
    READABLE = PAGE_READONLY | WRITABLE | EXECUTABLE,
};

typedef struct {
    windows_region info;
    uint8_t protections[]; /* of each page */
} region;

static void *regions; /* a search tree */
static pthread_mutex_t regions_lock = PTHREAD_MUTEX_INITIALIZER;

/* Regions that overlap are equal. */
static int compare_regions(const void *left, const void *right)
{
    const windows_region *one = left;
    const windows_region *other = right;
    return (one->base >= other->base + other->size) - (other->base >= one->base + one->size);
}

static region *find_region(const void *address)
{
    region **found =
        tfind(&(windows_region){.base = (char *)address, .size = 1}, &regions, compare_regions);
    return found ? *found : nullptr;
}

int windows_get_host_protection(DWORD protection)
{
    return (protection & READABLE ? PROT_READ : 0) | (protection & WRITABLE ? PROT_WRITE : 0) |
           (protection & EXECUTABLE ? PROT_EXEC : 0);
}

/* Programs count on Windows' coarser alignment. */
static char *map_at_any_address(size_t size, int protection, int flags)
{
    char *start = mmap(nullptr, size + WINDOWS_GRANULARITY, protection, flags, -1, 0);
    if (start == MAP_FAILED)
        return start;
    char *base = (char *)(uintptr_t)align_up((uintptr_t)start, WINDOWS_GRANULARITY);
    if (base > start)
        munmap(start, (size_t)(base - start));
    munmap(base + size, (size_t)(start + WINDOWS_GRANULARITY - base));
    return base;
}

char *windows_map_pages(void *address, size_t size, DWORD protection, DWORD type)
{
    if (size == 0 || size > SIZE_MAX - 2 * WINDOWS_GRANULARITY)
        return nullptr;
    size = windows_get_page_span(nullptr, size);
    int host = windows_get_host_protection(protection);
    int flags = MAP_PRIVATE | MAP_ANONYMOUS;
    char *base = address ? mmap(address, size, host, flags | MAP_FIXED_NOREPLACE, -1, 0)
                         : map_at_any_address(size, host, flags);
    if (base == MAP_FAILED)
        return nullptr;

    region *added = memory_allocate(1, sizeof(region) + size / WINDOWS_PAGE_SIZE);
    added->info = (windows_region){
        .base = base, .size = size, .type = type, .allocation_protection = protection};
    if (protection != PAGE_RESERVED)
        memset(added->protections, (uint8_t)protection, size / WINDOWS_PAGE_SIZE);
    pthread_mutex_lock(&regions_lock);
    if (!tsearch(added, &regions, compare_regions))
        out_of_memory();
    pthread_mutex_unlock(&regions_lock);
    return base;
}

void windows_unmap_pages(void *base)
{
    pthread_mutex_lock(&regions_lock);
    region *found = find_region(base);
    if (found) {
        tdelete(found, &regions, compare_regions);
        munmap(found->info.base, found->info.size);
        free(found);
    }
    pthread_mutex_unlock(&regions_lock);
}

bool windows_protect_pages(void *address, size_t size, DWORD protection)
{
    char *start = windows_get_page_start(address);
    size = windows_get_page_span(address, size);
    pthread_mutex_lock(&regions_lock);
    region *found = find_region(start);
    size_t offset = found ? (size_t)(start - found->info.base) : 0;
    bool is_done = (!found || size <= found->info.size - offset) &&
                   mprotect(start, size, windows_get_host_protection(protection)) == 0;
    if (is_done && found)
        memset(found->protections + offset / WINDOWS_PAGE_SIZE, (uint8_t)protection,
               size / WINDOWS_PAGE_SIZE);
    pthread_mutex_unlock(&regions_lock);
    return is_done;
}

windows_region windows_find_region(const void *address)
{
    windows_region info = {0};
    pthread_mutex_lock(&regions_lock);
    const region *found = find_region(address);
    if (found) {
        info = found->info;
        size_t page = (size_t)((const char *)address - info.base) / WINDOWS_PAGE_SIZE;
        info.protection = found->protections[page];
        for (; page < info.size / WINDOWS_PAGE_SIZE && found->protections[page] == info.protection;
             page++)
            info.run_size += WINDOWS_PAGE_SIZE;
    }
    pthread_mutex_unlock(&regions_lock);
    return info;
}
