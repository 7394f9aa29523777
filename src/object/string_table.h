/* Names as object files store them. */
#pragma once

#include "base/buffer.h"

/* Appends `name` and a zero byte, and returns its offset. */
static inline uint32_t append_terminated_string(lode_buffer *out, lode_string name)
{
    uint32_t offset = (uint32_t)out->count;
    buffer_append_string(out, name);
    VECTOR_PUSH(out, '\0');
    return offset;
}

/* Appends exactly `size` bytes: `name`, truncated or padded with zeros. */
static inline void append_padded_string(lode_buffer *out, lode_string name, size_t size)
{
    size_t copied_size = name.size < size ? name.size : size;
    buffer_append(out, name.data, copied_size);
    buffer_fill(out, 0, size - copied_size);
}
