/* The one record stream behind the inspectors' text and JSON.
 *
 * An inspector describes its output once, as records, lists and fields, with the text that stands
 * between them. Text mode writes the text and the fields' values; JSON mode writes the records, the
 * lists and the fields that have a key. A NULL key keeps a field out of JSON.
 *
 *     stream_open_list(out, "sections");
 *     stream_open_record(out, NULL);
 *     stream_print(out, "  [{index}%2u] {name}%-17s ", index, name);
 *     stream_hex(out, "address", address, 16);
 *     stream_char(out, '\n');
 *     stream_close_record(out);
 *     stream_close_list(out);
 *
 * Strings are escaped, so that a name can neither drive a terminal nor break the JSON. */
#pragma once

#include "base/diagnostics.h"
#include "base/parallel.h"

typedef struct {
    lode_buffer bytes; /* not yet written */
    int descriptor;    /* -1 in a batch of stream_parallel(), which gathers all its bytes */
    int write_error;
    bool is_json;
    bool needs_comma;    /* in JSON, the open record or list already has an item */
    const char *heading; /* waits for the first byte of output */
    parallel_pool *pool;
    lode_report report; /* the messages that go with this output */
} record_stream;

void stream_open(record_stream *out, int descriptor, bool is_json);

/* Text that comes before all else, unless there is nothing else. */
static inline void stream_set_heading(record_stream *out, const char *heading)
{
    out->heading = out->is_json ? NULL : heading;
}

/* Writes what is left, and adds a failure to write to `out->report`, which the caller prints. */
void stream_close(record_stream *out);

/* ---- Structure: only JSON shows it. The key is NULL inside a list. ---- */

void stream_json_open(record_stream *out, const char *key, bool is_list);
void stream_json_close(record_stream *out, bool is_list);

static inline void stream_open_record(record_stream *out, const char *key)
{
    if (UNLIKELY(out->is_json))
        stream_json_open(out, key, false);
}

static inline void stream_close_record(record_stream *out)
{
    if (UNLIKELY(out->is_json))
        stream_json_close(out, false);
}

static inline void stream_open_list(record_stream *out, const char *key)
{
    if (UNLIKELY(out->is_json))
        stream_json_open(out, key, true);
}

static inline void stream_close_list(record_stream *out)
{
    if (UNLIKELY(out->is_json))
        stream_json_close(out, true);
}

/* ---- Fields that only JSON shows. The key "" makes an item of a list. ---- */

void stream_json_number(record_stream *out, const char *key, uint64_t value);
void stream_json_signed(record_stream *out, const char *key, int64_t value);
void stream_json_string(record_stream *out, const char *key, lode_string value);
void stream_json_flag(record_stream *out, const char *key, bool value);

/* Nothing for NULL. */
static inline void stream_json_text(record_stream *out, const char *key, const char *text)
{
    if (UNLIKELY(out->is_json) && text)
        stream_json_string(out, key, string_from(text));
}

/* ---- Text that only text mode shows. It is not escaped, so it must be lode's own. ---- */

enum {
    STREAM_SLACK = 32 /* how far past a reservation may be scribbled on */
};

void stream_grow_buffer(record_stream *out, size_t size);

/* Where the next `size` bytes go. The caller adds to `out->bytes.count` those that it keeps. */
static inline char *stream_reserve(record_stream *out, size_t size)
{
    if (UNLIKELY(out->bytes.capacity - out->bytes.count < size + STREAM_SLACK))
        stream_grow_buffer(out, size + STREAM_SLACK);
    return out->bytes.items + out->bytes.count;
}

/* Unlike the rest of these, it writes in JSON mode too. */
static inline void stream_raw(record_stream *out, lode_string bytes)
{
    memcpy(stream_reserve(out, bytes.size), bytes.data, bytes.size);
    out->bytes.count += bytes.size;
}

static inline void stream_text(record_stream *out, const char *text)
{
    if (LIKELY(!out->is_json))
        stream_raw(out, string_from(text));
}

static inline void stream_char(record_stream *out, char character)
{
    if (LIKELY(!out->is_json)) {
        *stream_reserve(out, 1) = character;
        out->bytes.count++;
    }
}

/* Fills a reservation with spaces, in steps of a constant size, which need no call. */
static inline void stream_blank(char *destination, size_t size)
{
    for (size_t done = 0; done < size; done += STREAM_SLACK)
        memset(destination + done, ' ', STREAM_SLACK);
}

/* The spaces that bring something of `used` columns up to `width`. */
static inline void stream_pad(record_stream *out, size_t used, size_t width)
{
    if (UNLIKELY(out->is_json) || used >= width)
        return;
    stream_blank(stream_reserve(out, width - used), width - used);
    out->bytes.count += width - used;
}

/* For rows of a dump, which are put together in a reservation: a byte's two digits, and the
 * character that stands for it. */
static inline void stream_format_byte(char *destination, uint8_t byte)
{
    destination[0] = "0123456789abcdef"[byte >> 4];
    destination[1] = "0123456789abcdef"[byte & 15];
}

static inline char stream_byte_as_text(uint8_t byte)
{
    return (char)(byte >= ' ' && byte <= '~' ? byte : '.');
}

/* ---- Fields that both modes show ---- */

/* Lower case, with zeros in front up to `digits`, at most 16. In JSON, a number like any other. */
void stream_hex(record_stream *out, const char *key, uint64_t value, size_t digits);

/* How many digits the value needs. */
static inline size_t stream_count_hex_digits(uint64_t value)
{
    return (size_t)(67 - __builtin_clzll(value | 1)) / 4;
}

/* Two hex digits for each byte, and in text the separator after each. In JSON, one string. */
void stream_bytes(record_stream *out, const char *key, const uint8_t *bytes, size_t count,
                  const char *separator);

/* With spaces in front up to `width`. */
void stream_decimal(record_stream *out, const char *key, uint64_t value, size_t width);

/* Returns how many bytes text mode wrote, for stream_pad(). There a control character is shown as
 * readelf shows it, "^[", and one above 127 as "<9B>". */
size_t stream_string(record_stream *out, const char *key, lode_string value);

/* printf, with "{key}" in front of each conversion that is a field; "{{" is a brace. It knows the
 * conversions c, s, d, u, o, x and X, the flags "-0#", widths, precisions, and the sizes l and z.
 * It is several times faster than printf, but a loop over a large table should use the above. */
PRINTF_LIKE(2) void stream_print(record_stream *out, const char *format, ...);

/* ---- Many records at once ---- */

/* Writes the items from `start` up to `end`: in JSON, whole items of the list that is open. It
 * runs on any thread, and reports to `out->report`. */
typedef void stream_task(record_stream *out, void *context, size_t start, size_t end);

/* Runs the task on all `count` items, `batch_size` at a time, on all processors. Output and
 * messages keep their order. A batch should be worth 100 microseconds or more. Inside a task, this
 * is a plain call. */
void stream_parallel(record_stream *out, size_t count, size_t batch_size, stream_task *task,
                     void *context);

/* For other parallel work. NULL inside a task, which parallel_for() accepts. */
parallel_pool *stream_get_pool(record_stream *out);
