/* Memory, sorting and searching. */
#include "windows/msvcrt/msvcrt.h"

#include <malloc.h>
#include <search.h>

DEFINE(void *, malloc, (size_t size), malloc(size))
DEFINE(void *, calloc, (size_t count, size_t size), calloc(count, size))
DEFINE(void *, realloc, (void *memory, size_t size), realloc(memory, size))
DEFINE(int, heapmin, (void), (malloc_trim(0), 0))
DEFINE(size_t, msize, (void *memory), malloc_usable_size(memory))

static CDECL void crt_free(void *memory)
{
    free(memory);
}

static CDECL void *crt_aligned_malloc(size_t size, size_t alignment)
{
    if (alignment && !(alignment & (alignment - 1)))
        return memalign(alignment, size);
    errno = EINVAL;
    return nullptr;
}

static CDECL void *crt_aligned_realloc(void *memory, size_t size, size_t alignment)
{
    void *moved = size ? crt_aligned_malloc(size, alignment) : nullptr;
    size_t old_size = malloc_usable_size(memory);
    if (moved && memory)
        memcpy(moved, memory, old_size < size ? old_size : size);
    if (moved || size == 0)
        free(memory);
    return moved;
}

/* ---- Sorting and searching ---- */

typedef CDECL int crt_comparison(const void *left, const void *right);

typedef struct {
    CDECL int (*compare)(void *context, const void *left, const void *right);
    void *context;
} closure;

static int call_comparison(const void *left, const void *right, void *compare)
{
    return ((crt_comparison *)compare)(left, right);
}

static int call_closure(const void *left, const void *right, void *data)
{
    const closure *comparison = data;
    return comparison->compare(comparison->context, left, right);
}

static CDECL void crt_qsort(void *items, size_t count, size_t size, void *compare)
{
    qsort_r(items, count, size, call_comparison, compare);
}

static CDECL void crt_qsort_s(void *items, size_t count, size_t size,
                              CDECL int (*compare)(void *, const void *, const void *),
                              void *context)
{
    qsort_r(items, count, size, call_closure, &(closure){compare, context});
}

typedef struct {
    const void *key;
    crt_comparison *compare;
} search_key;

static int compare_with_key(const void *context_pointer, const void *item)
{
    const search_key *search = context_pointer;
    return search->compare(search->key, item);
}

static CDECL const void *crt_bsearch(const void *key, const void *items, size_t count, size_t size,
                                     crt_comparison *compare)
{
    search_key search = {key, compare};
    return bsearch(&search, items, count, size, compare_with_key);
}

static CDECL void *crt_lfind(const void *key, char *items, const unsigned *count, unsigned size,
                             crt_comparison *compare)
{
    return lfind(&(search_key){key, compare}, items, &(size_t){*count}, size, compare_with_key);
}

static CDECL void *crt_lsearch(const void *key, char *items, unsigned *count, unsigned size,
                               crt_comparison *compare)
{
    void *found = crt_lfind(key, items, count, size, compare);
    return found ? found : memcpy(items + (size_t)(*count)++ * size, key, size);
}

const windows_export msvcrt_heap_exports[] = {
    CRT(malloc),
    CRT(calloc),
    CRT(realloc),
    CRT(free),
    CRT_(msize),
    CRT_(aligned_malloc),
    CRT_(aligned_realloc),
    CRT_AS(_aligned_free, free),
    CRT(qsort),
    CRT(qsort_s),
    CRT(bsearch),
    CRT_(lfind),
    CRT_(lsearch),
    CRT_(heapmin),
    {0},
};
