#include "base/buffer.h"

#include <endian.h>
#include <stdio.h>

enum {
    USUAL_TEXT_SIZE = 64
};

void buffer_append_little_endian(lode_buffer *buffer, uint64_t value, size_t size)
{
    uint64_t bytes = htole64(value);
    buffer_append(buffer, &bytes, size);
}

void buffer_vformat(lode_buffer *buffer, const char *format, va_list arguments)
{
    VECTOR_RESERVE(buffer, USUAL_TEXT_SIZE);
    va_list copy;
    va_copy(copy, arguments);
    size_t free_size = buffer->capacity - buffer->count;
    size_t size = (size_t)vsnprintf(buffer->items + buffer->count, free_size, format, copy);
    va_end(copy);
    char *destination = buffer_extend(buffer, size);
    if (size >= free_size)
        vsnprintf(destination, size + 1, format, arguments);
}

void buffer_format(lode_buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    buffer_vformat(buffer, format, arguments);
    va_end(arguments);
}
