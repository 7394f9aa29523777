/* The stream's buffer, and its fields in text mode. */
#include "inspect/output/stream.h"

#include "base/escape.h"
#include "inspect/output/internal.h"

#include <endian.h>
#include <errno.h>
#include <unistd.h>

enum {
    BUFFER_SIZE = 32 << 10, /* stays in the cache, and costs a small job few page faults */
};

void stream_open(record_stream *out, int descriptor, bool is_json)
{
    *out = (record_stream){.descriptor = descriptor, .is_json = is_json};
}

static void write_all(record_stream *out, lode_string bytes)
{
    while (bytes.size > 0 && !out->write_error) {
        ssize_t size = write(out->descriptor, bytes.data, bytes.size);
        if (size >= 0)
            bytes = string_skip(bytes, (size_t)size);
        else if (errno != EINTR)
            out->write_error = errno;
    }
}

static void write_output(record_stream *out, lode_string bytes)
{
    if (out->heading && bytes.size) {
        write_all(out, string_from(out->heading));
        out->heading = NULL;
    }
    write_all(out, bytes);
}

static void flush_buffer(record_stream *out)
{
    write_output(out, buffer_string(&out->bytes));
    out->bytes.count = 0;
}

void stream_grow_buffer(record_stream *out, size_t size)
{
    if (out->descriptor >= 0)
        flush_buffer(out);
    VECTOR_RESERVE(&out->bytes, max_u64(size, BUFFER_SIZE));
}

void stream_join_batch(record_stream *out, record_stream *batch)
{
    if (out->is_json) {
        stream_json_join_batch(out, batch);
    } else if (batch->bytes.count < BUFFER_SIZE / 2) {
        stream_raw(out, buffer_string(&batch->bytes));
    } else {
        flush_buffer(out);
        write_output(out, buffer_string(&batch->bytes));
    }
    batch->bytes.count = 0;
    report_merge(&out->report, &batch->report);
}

void stream_close(record_stream *out)
{
    if (out->is_json && out->descriptor >= 0)
        stream_raw(out, STRING("\n"));
    if (out->descriptor >= 0)
        flush_buffer(out);
    if (out->write_error)
        report_error(&out->report, NULL, "cannot write the output: %s", strerror(out->write_error));
    parallel_close(out->pool);
    VECTOR_FREE(&out->bytes);
}

/* Eight digits at once: each nibble moves to a byte of its own, and those above 9 skip to 'a'. */
static uint64_t format_hex(uint32_t value)
{
    uint64_t nibbles = value;
    nibbles = (nibbles | nibbles << 16) & 0x0000ffff0000ffff;
    nibbles = (nibbles | nibbles << 8) & 0x00ff00ff00ff00ff;
    nibbles = (nibbles | nibbles << 4) & 0x0f0f0f0f0f0f0f0f;
    uint64_t letters = (nibbles + 0x0606060606060606) >> 4 & 0x0101010101010101;
    return htobe64(nibbles + 0x3030303030303030 + letters * ('a' - '9' - 1));
}

void stream_hex(record_stream *out, const char *key, uint64_t value, size_t digits)
{
    if (UNLIKELY(out->is_json)) {
        stream_json_number(out, key, value);
        return;
    }
    size_t needed = stream_count_hex_digits(value);
    if (digits < needed)
        digits = needed;
    value <<= 64 - 4 * digits;
    uint64_t high = format_hex((uint32_t)(value >> 32));
    uint64_t low = format_hex((uint32_t)value);
    char *destination = stream_reserve(out, digits);
    memcpy(destination, &high, sizeof high);
    memcpy(destination + sizeof high, &low, sizeof low);
    out->bytes.count += digits;
}

void stream_bytes(record_stream *out, const char *key, const uint8_t *bytes, size_t count,
                  const char *separator)
{
    if (out->is_json && !stream_json_open_string(out, key))
        return;
    for (size_t index = 0; index < count; index++) {
        stream_format_byte(stream_reserve(out, 2), bytes[index]);
        out->bytes.count += 2;
        if (*separator)
            stream_text(out, separator);
    }
    if (out->is_json)
        stream_raw(out, STRING("\""));
}

void stream_decimal(record_stream *out, const char *key, uint64_t value, size_t width)
{
    if (UNLIKELY(out->is_json)) {
        stream_json_number(out, key, value);
        return;
    }
    size_t size = 1;
    for (uint64_t rest = value; rest >= 10; rest /= 10)
        size++;
    stream_pad(out, size, width);
    stream_format_digits(stream_reserve(out, size) + size, value, 10);
    out->bytes.count += size;
}

/* Writes the first character of `rest`, which is not printable ASCII, and takes it off. Other bytes
 * than control characters pass, since the name may be in any encoding. */
static size_t write_special(record_stream *out, lode_string *rest)
{
    unsigned char first = (unsigned char)rest->data[0];
    size_t size = first < 0x80 ? 0 : escape_character_size(*rest);
    lode_string shown = {rest->data, size ? size : 1};
    unsigned char last = (unsigned char)shown.data[shown.size - 1];
    *rest = string_skip(*rest, shown.size);

    const char caret[] = {'^', (char)(first ^ 0x40)};
    const char code[] = {'<', last < 0x90 ? '8' : '9', "0123456789ABCDEF"[last & 15], '>'};
    if (first < 0x80)
        shown = (lode_string){caret, sizeof caret};
    else if (first < 0xa0 || escape_is_wide_control(shown))
        shown = (lode_string){code, sizeof code};
    stream_raw(out, shown);
    return shown.size;
}

size_t stream_string(record_stream *out, const char *key, lode_string value)
{
    if (UNLIKELY(out->is_json)) {
        stream_json_string(out, key, value);
        return 0;
    }
    size_t written = 0;
    while (value.size > 0) {
        size_t plain = escape_plain_size(value);
        stream_raw(out, string_slice(value, 0, plain));
        written += plain;
        value = string_skip(value, plain);
        if (value.size > 0)
            written += write_special(out, &value);
    }
    return written;
}
