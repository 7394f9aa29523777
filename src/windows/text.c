#include "windows/text.h"

#include <ctype.h>

enum {
    FIRST_SURROGATE = 0xd800,
    FIRST_LOW_SURROGATE = 0xdc00,
    LAST_SURROGATE = 0xdfff,
    FIRST_PAIRED = 0x10000,
};

size_t windows_get_length(const void *text, size_t limit, bool is_wide)
{
    if (!is_wide)
        return limit == SIZE_MAX ? strlen(text) : strnlen(text, limit);
    size_t length = 0;
    while (length < limit && ((const WCHAR *)text)[length])
        length++;
    return length;
}

int windows_compare_text(const void *left, const void *right, size_t limit, bool ignores_case,
                         bool is_wide)
{
    for (size_t index = 0; index < limit; index++) {
        int one = (int)windows_get_unit(left, index, is_wide);
        int other = (int)windows_get_unit(right, index, is_wide);
        if (ignores_case && (one | other) < 0x80) {
            one = tolower(one);
            other = tolower(other);
        }
        if (one != other || one == 0)
            return one - other;
    }
    return 0;
}

void *windows_copy_text(void *target, const void *source, size_t limit, bool is_wide)
{
    size_t length = windows_get_length(source, limit, is_wide);
    memmove(target, source, length * windows_get_unit_size(is_wide));
    windows_set_unit(target, length, 0, is_wide);
    return target;
}

void *windows_append_text(void *target, const void *source, size_t limit, bool is_wide)
{
    size_t size = windows_get_length(target, SIZE_MAX, is_wide) * windows_get_unit_size(is_wide);
    windows_copy_text((char *)target + size, source, limit, is_wide);
    return target;
}

void *windows_change_case(void *text, int (*change)(int), bool is_wide)
{
    unsigned unit;
    for (size_t index = 0; (unit = windows_get_unit(text, index, is_wide)); index++)
        windows_set_unit(text, index, unit < 0x80 ? (unsigned)change((int)unit) : unit, is_wide);
    return text;
}

static bool is_surrogate(uint32_t character)
{
    return character >= FIRST_SURROGATE && character <= LAST_SURROGATE;
}

bool windows_is_high_surrogate(uint32_t unit)
{
    return unit >= FIRST_SURROGATE && unit < FIRST_LOW_SURROGATE;
}

size_t windows_get_utf8_size(uint8_t first)
{
    return first < 0xc2 || first > 0xf4 ? 1 : 2U + (first >= 0xe0) + (first >= 0xf0);
}

uint32_t windows_decode_utf8(lode_string *text)
{
    static const uint32_t least[] = {0, 0x80, 0x800, FIRST_PAIRED};
    uint32_t character = (uint8_t)text->data[0];
    *text = string_skip(*text, 1);
    if (character < 0x80)
        return character;
    size_t more = windows_get_utf8_size((uint8_t)character) - 1;
    if (more == 0)
        return WINDOWS_INVALID;
    character &= 0x3fU >> more;
    for (size_t index = 0; index < more; index++) {
        if (text->size == 0 || (text->data[0] & 0xc0) != 0x80)
            return WINDOWS_INVALID;
        character = character << 6 | (text->data[0] & 0x3f);
        *text = string_skip(*text, 1);
    }
    bool is_valid =
        character >= least[more] && character < WINDOWS_INVALID && !is_surrogate(character);
    return is_valid ? character : WINDOWS_INVALID;
}

uint32_t windows_decode_utf16(const WCHAR **text, const WCHAR *end)
{
    uint32_t high = *(*text)++;
    if (!is_surrogate(high))
        return high;
    if (!windows_is_high_surrogate(high) || *text == end || **text < FIRST_LOW_SURROGATE ||
        **text > LAST_SURROGATE)
        return WINDOWS_INVALID;
    uint32_t low = *(*text)++;
    return FIRST_PAIRED + ((high - FIRST_SURROGATE) << 10) + (low - FIRST_LOW_SURROGATE);
}

void windows_append_character(lode_buffer *out, uint32_t character, bool is_wide)
{
    if (character == WINDOWS_INVALID)
        character = WINDOWS_REPLACEMENT;
    if (is_wide && character >= FIRST_PAIRED) {
        buffer_append_little_endian(out, FIRST_SURROGATE + ((character - FIRST_PAIRED) >> 10), 2);
        buffer_append_little_endian(out, FIRST_LOW_SURROGATE + (character & 0x3ff), 2);
    } else if (is_wide || character < 0x80) {
        buffer_append_little_endian(out, character, windows_get_unit_size(is_wide));
    } else {
        unsigned more = 1U + (character >= 0x800) + (character >= FIRST_PAIRED);
        VECTOR_PUSH(out, (char)(0xff80U >> more | character >> (6 * more)));
        while (more-- > 0)
            VECTOR_PUSH(out, (char)(0x80 | (character >> (6 * more) & 0x3f)));
    }
}

bool windows_append_as_utf8(lode_buffer *out, const void *text, size_t count, bool is_wide)
{
    bool is_valid = true;
    if (!is_wide)
        buffer_append(out, text, count);
    for (const WCHAR *next = text; is_wide && next < (const WCHAR *)text + count;) {
        uint32_t character = windows_decode_utf16(&next, (const WCHAR *)text + count);
        is_valid &= character != WINDOWS_INVALID;
        windows_append_character(out, character, false);
    }
    return is_valid;
}

bool windows_append_from_utf8(lode_buffer *out, lode_string text, bool is_wide)
{
    bool is_valid = true;
    if (!is_wide)
        buffer_append_string(out, text);
    while (is_wide && text.size) {
        uint32_t character = windows_decode_utf8(&text);
        is_valid &= character != WINDOWS_INVALID;
        windows_append_character(out, character, true);
    }
    return is_valid;
}

char *windows_duplicate_as_utf8(const void *text, bool is_wide)
{
    lode_buffer copy = {0};
    windows_append_as_utf8(&copy, text, windows_get_length(text, SIZE_MAX, is_wide) + 1, is_wide);
    return copy.items;
}

void *windows_duplicate_text(const char *text, bool is_wide)
{
    lode_buffer copy = {0};
    windows_append_from_utf8(&copy, (lode_string){text, strlen(text) + 1}, is_wide);
    return copy.items;
}

DWORD windows_copy_to_buffer(const char *text, void *buffer, size_t capacity, bool is_wide)
{
    void *copy = windows_duplicate_text(text, is_wide);
    size_t length = windows_get_length(copy, SIZE_MAX, is_wide);
    bool fits = buffer && length < capacity;
    if (fits)
        memcpy(buffer, copy, (length + 1) * windows_get_unit_size(is_wide));
    free(copy);
    return (DWORD)(length + !fits);
}

const char *windows_convert_name(const void *text, bool is_wide, windows_name_buffer *buffer)
{
    if (!text || !is_wide)
        return text;
    char *copy = windows_duplicate_as_utf8(text, is_wide);
    *stpncpy(buffer->text, copy, PATH_MAX) = '\0';
    free(copy);
    return buffer->text;
}
