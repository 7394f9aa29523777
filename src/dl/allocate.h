/* Memory for the dynamic linker.
 *
 * A program may replace malloc with one that is not relocated yet, or that itself calls dlsym. So
 * the dynamic linker never calls malloc, or a function of the C library that would. */
#pragma once

#include <stddef.h>

/* Returns zeroed memory, or NULL. */
void *dl_allocate(size_t size);
void dl_free(void *memory);
