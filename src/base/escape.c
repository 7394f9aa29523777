#include "base/escape.h"

#include <stdint.h>

typedef int8_t byte_block __attribute__((vector_size(16)));

static bool is_plain_block(const char *bytes)
{
    byte_block block;
    memcpy(&block, bytes, sizeof block);
    byte_block is_special = (block < ' ') | (block == 0x7f);
    uint64_t halves[2];
    memcpy(halves, &is_special, sizeof halves);
    return !(halves[0] | halves[1]);
}

size_t escape_plain_size(lode_string text)
{
    const size_t step = sizeof(byte_block);
    size_t size = 0;
    while (size + step <= text.size && is_plain_block(text.data + size))
        size += step;
    if (size > 0 && size + step > text.size && is_plain_block(text.data + text.size - step))
        return text.size;
    while (size < text.size && (unsigned char)(text.data[size] - ' ') < 0x7f - ' ')
        size++;
    return size;
}

size_t escape_character_size(lode_string text)
{
    static const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    uint32_t first = (unsigned char)text.data[0];
    size_t size = first >= 0xf0 ? 4 : first >= 0xe0 ? 3 : 2;
    if (first < 0xc0 || first >= 0xf8 || size > text.size)
        return 0;
    uint32_t code = first & (0x7fU >> size);
    for (size_t index = 1; index < size; index++) {
        if ((text.data[index] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (uint32_t)(text.data[index] & 0x3f);
    }
    bool is_surrogate = code >= 0xd800 && code < 0xe000;
    return code >= least[size] && code <= 0x10ffff && !is_surrogate ? size : 0;
}

static void append_printable_ascii(lode_buffer *out, lode_string text)
{
    if (!memchr(text.data, '"', text.size) && !memchr(text.data, '\\', text.size)) {
        buffer_append_string(out, text);
        return;
    }
    for (size_t index = 0; index < text.size; index++) {
        if (text.data[index] == '"' || text.data[index] == '\\')
            VECTOR_PUSH(out, '\\');
        VECTOR_PUSH(out, text.data[index]);
    }
}

static void append_control_character(lode_buffer *out, unsigned char code_point)
{
    static const char short_escapes[] = {
        ['\b'] = 'b', ['\t'] = 't', ['\n'] = 'n', ['\f'] = 'f', ['\r'] = 'r'};
    if (code_point < sizeof short_escapes && short_escapes[code_point])
        buffer_format(out, "\\%c", short_escapes[code_point]);
    else
        buffer_format(out, "\\u%04x", code_point);
}

/* Appends the first character of `text`, which is not printable ASCII, and returns its size. */
static size_t append_other_character(lode_buffer *out, lode_string text)
{
    bool is_ascii = (unsigned char)text.data[0] < 0x80;
    lode_string character = {text.data, is_ascii ? 1 : escape_character_size(text)};
    if (!character.size) {
        buffer_append_string(out, STRING("\\ufffd"));
        return 1;
    }
    if (is_ascii || escape_is_wide_control(character))
        append_control_character(out, (unsigned char)character.data[character.size - 1]);
    else
        buffer_append_string(out, character);
    return character.size;
}

void escape_append_json_string(lode_buffer *out, lode_string text)
{
    VECTOR_PUSH(out, '"');
    while (text.size) {
        size_t plain_size = escape_plain_size(text);
        append_printable_ascii(out, string_slice(text, 0, plain_size));
        text = string_skip(text, plain_size);
        if (text.size)
            text = string_skip(text, append_other_character(out, text));
    }
    VECTOR_PUSH(out, '"');
}
