/* What the files of the stream share. */
#pragma once

#include "inspect/output/stream.h"

/* Up to the opening quote, for a string that needs no escapes. False if JSON lacks the field. */
bool stream_json_open_string(record_stream *out, const char *key);

/* A batch contains items of its parent's open list. Joining moves them there. */
void stream_json_join_batch(record_stream *out, const record_stream *batch);

/* In either mode: moves the output and messages of a batch to its parent. */
void stream_join_batch(record_stream *out, record_stream *batch);

/* The digits end at `end`; returns their start. */
static inline char *stream_format_digits(char *end, uint64_t value, unsigned base)
{
    do {
        *--end = "0123456789abcdef"[value % base];
        value /= base;
    } while (value);
    return end;
}
