/* Integers and strings as NASM writes them. */
#pragma once

#include "asm/core/digits.h"
#include "base/buffer.h"

typedef enum {
    INTEGER_OK,
    INTEGER_TOO_LARGE, /* the value is its low 64 bits */
    INTEGER_MALFORMED,
} integer_status;

/* 0x1f, 1fh, $1f, 0b1_1111 and their like. */
integer_status literal_read_integer(lode_string text, int64_t *value);

constexpr int DECIMAL_CAPACITY = 20;

/* The digits end where the buffer ends. */
lode_string string_from_number(char buffer[DECIMAL_CAPACITY], uint64_t number);

/* Takes a whole string with its quotes. Backslashes mean something between back quotes only. */
void literal_unquote(lode_buffer *out, lode_string quoted);
void literal_quote(lode_buffer *out, lode_string text);

typedef struct {
    uint8_t unit_size; /* 2 or 4 */
    bool is_big_endian;
} unicode_form;

bool literal_is_utf8(lode_string text);

/* False if the text is not UTF-8. */
bool literal_convert_unicode(lode_buffer *out, lode_string text, unicode_form form);
