/* Every heap is malloc's, with the exact size in front of each block. */
#include "windows/handle.h"
#include "windows/kernel32/kernel32.h"

#include <malloc.h>

enum {
    HEAP_ZERO_MEMORY = 0x8,
    HEAP_REALLOC_IN_PLACE_ONLY = 0x10,
    LMEM_ZEROINIT = 0x40,
};

typedef struct {
    alignas(16) size_t size;
} block_header;

static block_header *get_block_header(void *memory)
{
    return (block_header *)memory - 1;
}

static void *fill_header(block_header *header, size_t size)
{
    if (!header) {
        windows_set_error(ERROR_NOT_ENOUGH_MEMORY);
        return nullptr;
    }
    header->size = size;
    return header + 1;
}

static size_t add_header_size(size_t size)
{
    return size < SIZE_MAX / 2 ? size + sizeof(block_header) : SIZE_MAX / 2;
}

static WINAPI void *HeapAlloc(UNUSED HANDLE heap, DWORD flags, size_t size)
{
    size_t whole = add_header_size(size);
    return fill_header(flags & HEAP_ZERO_MEMORY ? calloc(1, whole) : malloc(whole), size);
}

static WINAPI void *HeapReAlloc(UNUSED HANDLE heap, DWORD flags, void *memory, size_t size)
{
    if (!memory)
        return nullptr;
    block_header *header = get_block_header(memory);
    size_t old_size = header->size;
    block_header *new_header = nullptr;
    if (!(flags & HEAP_REALLOC_IN_PLACE_ONLY))
        new_header = realloc(header, add_header_size(size));
    else if (add_header_size(size) <= malloc_usable_size(header))
        new_header = header;
    char *resized = fill_header(new_header, size);
    if (resized && flags & HEAP_ZERO_MEMORY && size > old_size)
        memset(resized + old_size, 0, size - old_size);
    return resized;
}

WINAPI void *LocalFree(void *memory)
{
    if (memory)
        free(get_block_header(memory));
    return nullptr;
}

static WINAPI size_t LocalSize(void *memory)
{
    return get_block_header(memory)->size;
}

static WINAPI BOOL HeapFree(UNUSED HANDLE heap, UNUSED DWORD flags, void *memory)
{
    return LocalFree(memory) == nullptr;
}

static WINAPI size_t HeapSize(UNUSED HANDLE heap, UNUSED DWORD flags, void *memory)
{
    return LocalSize(memory);
}

static WINAPI HANDLE GetProcessHeap(void)
{
    return WINDOWS_PROCESS_HEAP;
}

static WINAPI HANDLE HeapCreate(UNUSED DWORD options, UNUSED size_t size, UNUSED size_t limit)
{
    return WINDOWS_PROCESS_HEAP + 4; /* any handle that is not that one */
}

/* Its blocks stay allocated. */
static WINAPI BOOL HeapDestroy(UNUSED HANDLE heap)
{
    return true;
}

WINAPI void *LocalAlloc(DWORD flags, size_t size)
{
    return HeapAlloc(0, flags & LMEM_ZEROINIT ? HEAP_ZERO_MEMORY : 0, size);
}

static WINAPI void *LocalReAlloc(void *memory, size_t size, DWORD flags)
{
    return HeapReAlloc(0, flags & LMEM_ZEROINIT ? HEAP_ZERO_MEMORY : 0, memory, size);
}

/* No block moves, so its handle is its address. */
static WINAPI void *LocalLock(void *memory)
{
    return memory;
}

static WINAPI BOOL LocalUnlock(UNUSED void *memory)
{
    return windows_set_error(0);
}

#define EXPORT_LOCAL_AND_GLOBAL(name) EXPORT(Local##name), EXPORT_AS("Global" #name, Local##name)

const windows_export kernel32_heaps_exports[] = {
    EXPORT(HeapAlloc),
    EXPORT(HeapReAlloc),
    EXPORT(HeapFree),
    EXPORT(HeapSize),
    EXPORT(GetProcessHeap),
    EXPORT(HeapCreate),
    EXPORT(HeapDestroy),
    EXPORT_LOCAL_AND_GLOBAL(Alloc),
    EXPORT_LOCAL_AND_GLOBAL(ReAlloc),
    EXPORT_LOCAL_AND_GLOBAL(Free),
    EXPORT_LOCAL_AND_GLOBAL(Size),
    EXPORT_LOCAL_AND_GLOBAL(Lock),
    EXPORT_LOCAL_AND_GLOBAL(Unlock),
    {0},
};
