/* Takes the table's text apart. */
#include "x86/generate/generate.h"

#include <ctype.h>
#include <stdio.h>

void fail(const generator *state, const char *format, ...)
{
    lode_buffer message = {};
    va_list arguments;
    va_start(arguments, format);
    buffer_vformat(&message, format, arguments);
    va_end(arguments);
    fprintf(stderr, "%s:%zu: error: %.*s\n", state->path, state->line,
            STRING_ARGS(buffer_string(&message)));
    exit(1);
}

static lode_string trim(lode_string text)
{
    while (text.size && isspace(text.data[0]))
        text = string_skip(text, 1);
    while (text.size && isspace(text.data[text.size - 1]))
        text.size--;
    return text;
}

string_list split(lode_string text, char separator)
{
    string_list pieces = {};
    size_t start = 0;
    for (size_t end = 0; end <= text.size; end++) {
        if (end == text.size || text.data[end] == separator) {
            VECTOR_PUSH(&pieces, trim(string_slice(text, start, end)));
            start = end + 1;
        }
    }
    return pieces;
}

string_list split_words(lode_string text)
{
    string_list pieces = split(text, ' ');
    size_t count = 0;
    VECTOR_EACH (piece, &pieces)
        if (piece->size)
            pieces.items[count++] = *piece;
    pieces.count = count;
    return pieces;
}

bool is_word(lode_string text, const char *word)
{
    return string_equal(text, string_from(word));
}

bool consume_prefix(lode_string *text, const char *prefix)
{
    if (!string_starts_with(*text, string_from(prefix)))
        return false;
    *text = string_skip(*text, strlen(prefix));
    return true;
}

bool consume_suffix(lode_string *text, const char *suffix)
{
    if (!string_ends_with(*text, string_from(suffix)))
        return false;
    text->size -= strlen(suffix);
    return true;
}

bool parse_number(lode_string text, unsigned base, unsigned *number)
{
    static const char digits[] = "0123456789abcdef";
    *number = 0;
    for (size_t index = 0; index < text.size; index++) {
        const char *digit = memchr(digits, text.data[index], base);
        if (!digit)
            return false;
        *number = *number * base + (unsigned)(digit - digits);
    }
    return text.size > 0;
}
