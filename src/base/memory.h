/* Heap allocation that cannot fail.
 *
 * No caller can continue without the requested memory, so running out is the one error that is not
 * returned: it ends the process with a message. */
#pragma once

#include <stddef.h>

_Noreturn void out_of_memory(void);

/* Zeroed; release with free(). */
void *memory_allocate(size_t count, size_t item_size);
void *memory_resize(void *memory, size_t count, size_t item_size);
