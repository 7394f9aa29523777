/* The little of a C library that the kernel needs. The compiler calls the first two as well. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

void *memcpy(void *to, const void *from, size_t size);
void *memset(void *to, int byte, size_t size);

/* The bytes before the first zero or `stop`. */
size_t text_size(const char *text, char stop);

/* Whether the terminated string is these `size` bytes. */
bool text_equal(const char *terminated, const char *text, size_t size);
