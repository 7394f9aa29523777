/* The stream's JSON mode. The only state is whether the next key or value needs a comma. */
#include "inspect/output/internal.h"

#include "base/escape.h"

static void write_byte(record_stream *out, char byte)
{
    *stream_reserve(out, 1) = byte;
    out->bytes.count++;
}

static void write_separator(record_stream *out)
{
    if (out->needs_comma)
        write_byte(out, ',');
    out->needs_comma = true;
}

void stream_json_join_batch(record_stream *out, const record_stream *batch)
{
    if (!batch->bytes.count)
        return;
    write_separator(out);
    stream_raw(out, buffer_string(&batch->bytes));
}

/* Writes all that precedes a value. Returns false if the field is not for JSON. */
static bool write_key(record_stream *out, const char *key)
{
    if (!out->is_json || !key)
        return false;
    write_separator(out);
    if (*key) {
        write_byte(out, '"');
        stream_raw(out, string_from(key));
        stream_raw(out, STRING("\":"));
    }
    return true;
}

void stream_json_open(record_stream *out, const char *key, bool is_list)
{
    write_key(out, key ? key : "");
    write_byte(out, is_list ? '[' : '{');
    out->needs_comma = false;
}

void stream_json_close(record_stream *out, bool is_list)
{
    write_byte(out, is_list ? ']' : '}');
    out->needs_comma = true;
}

static void write_number(record_stream *out, const char *key, uint64_t magnitude, bool is_negative)
{
    if (!write_key(out, key))
        return;
    char digits[sizeof "-18446744073709551615"];
    char *end = digits + sizeof digits;
    char *start = stream_format_digits(end, magnitude, 10);
    if (is_negative)
        *--start = '-';
    stream_raw(out, (lode_string){start, (size_t)(end - start)});
}

void stream_json_number(record_stream *out, const char *key, uint64_t value)
{
    write_number(out, key, value, false);
}

void stream_json_signed(record_stream *out, const char *key, int64_t value)
{
    write_number(out, key, value < 0 ? -(uint64_t)value : (uint64_t)value, value < 0);
}

void stream_json_flag(record_stream *out, const char *key, bool value)
{
    if (write_key(out, key))
        stream_raw(out, value ? STRING("true") : STRING("false"));
}

bool stream_json_open_string(record_stream *out, const char *key)
{
    if (!write_key(out, key))
        return false;
    write_byte(out, '"');
    return true;
}

void stream_json_string(record_stream *out, const char *key, lode_string value)
{
    if (!write_key(out, key))
        return;
    stream_reserve(out, value.size + 2); /* flushes a full buffer */
    escape_append_json_string(&out->bytes, value);
}
