/* A growable run of bytes, for building text and binary files. A zeroed buffer is empty. */
#pragma once

#include "base/string_view.h"
#include "base/vector.h"

#include <stdarg.h>

typedef VECTOR(char) lode_buffer;

static inline lode_string buffer_string(const lode_buffer *buffer)
{
    return (lode_string){buffer->items ? buffer->items : "", buffer->count};
}

/* Adds `size` bytes for the caller to fill. */
static inline char *buffer_extend(lode_buffer *buffer, size_t size)
{
    /* One byte more, so that even an empty buffer has memory. The sum must not wrap. */
    VECTOR_RESERVE(buffer, size + (size < SIZE_MAX));
    buffer->count += size;
    return buffer->items + buffer->count - size;
}

static inline void buffer_append(lode_buffer *buffer, const void *data, size_t size)
{
    if (size)
        memcpy(buffer_extend(buffer, size), data, size);
}

static inline void buffer_append_string(lode_buffer *buffer, lode_string string)
{
    buffer_append(buffer, string.data, string.size);
}

static inline void buffer_fill(lode_buffer *buffer, int byte, size_t count)
{
    memset(buffer_extend(buffer, count), byte, count);
}

/* Pads with zeros to a multiple of `alignment`, a power of two. */
static inline void buffer_align(lode_buffer *buffer, size_t alignment)
{
    buffer_fill(buffer, 0, (size_t)align_up(buffer->count, alignment) - buffer->count);
}

/* The low `size` bytes of the value, at most 8, least significant first. */
void buffer_append_little_endian(lode_buffer *buffer, uint64_t value, size_t size);

PRINTF_LIKE(2) void buffer_format(lode_buffer *buffer, const char *format, ...);
__attribute__((format(printf, 2, 0))) void buffer_vformat(lode_buffer *buffer, const char *format,
                                                          va_list arguments);
