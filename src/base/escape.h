/* Finds the bytes of a name that a terminal or a JSON reader must not get raw. */
#pragma once

#include "base/buffer.h"

/* How many bytes at the start are printable ASCII. */
size_t escape_plain_size(lode_string text);

/* The size of the well-formed UTF-8 character at the start, or 0. The first byte is above 127. */
size_t escape_character_size(lode_string text);

/* U+0080 to U+009F, which terminals obey as they do ASCII's control characters. */
static inline bool escape_is_wide_control(lode_string character)
{
    return character.size == 2 && (unsigned char)character.data[0] == 0xc2 &&
           (unsigned char)character.data[1] < 0xa0;
}

/* Appends `text` in quotes. A byte that is not UTF-8 becomes U+FFFD. */
void escape_append_json_string(lode_buffer *out, lode_string text);
