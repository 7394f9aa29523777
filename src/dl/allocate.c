#include "dl/allocate.h"

/* glibc's own allocator, whatever has replaced it. */
void *__libc_calloc(size_t count, size_t size);
void __libc_free(void *memory);

void *dl_allocate(size_t size)
{
    return __libc_calloc(1, size);
}

void dl_free(void *memory)
{
    __libc_free(memory);
}
