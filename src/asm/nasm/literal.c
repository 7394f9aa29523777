#include "asm/nasm/literal.h"

#include "asm/nasm/directive_arguments.h"

#include <stdckdint.h>

/* ---- Integers ---- */

/* Where both ends name a radix the larger one wins, since the other letter is one of its digits:
 * 0b1h and 0x1b are both hexadecimal. */
static unsigned consume_radix(lode_string *text)
{
    bool has_dollar = text->size > 1 && text->data[0] == '$';
    unsigned prefix = text->size > 2 && text->data[0] == '0' ? get_letter_radix(text->data[1]) : 0;
    unsigned suffix = text->size > 1 ? get_letter_radix(text->data[text->size - 1]) : 0;
    if (has_dollar)
        prefix = 16;
    if (prefix > suffix) {
        *text = string_skip(*text, has_dollar ? 1 : 2);
        return prefix;
    }
    if (suffix > prefix) {
        text->size--;
        return suffix;
    }
    return 10;
}

integer_status literal_read_integer(lode_string text, int64_t *value)
{
    *value = 0;
    if (text.size == 0)
        return INTEGER_MALFORMED;
    unsigned radix = consume_radix(&text);
    uint64_t sum = 0;
    bool overflowed = false;
    for (size_t index = 0; index < text.size; index++) {
        if (text.data[index] == '_')
            continue;
        unsigned digit = get_digit_value(text.data[index]);
        if (digit >= radix)
            return INTEGER_MALFORMED;
        overflowed |= ckd_mul(&sum, sum, radix);
        overflowed |= ckd_add(&sum, sum, digit);
    }
    *value = (int64_t)sum;
    return overflowed ? INTEGER_TOO_LARGE : INTEGER_OK;
}

lode_string string_from_number(char buffer[DECIMAL_CAPACITY], uint64_t number)
{
    size_t start = DECIMAL_CAPACITY;
    do {
        buffer[--start] = (char)('0' + number % 10);
        number /= 10;
    } while (number);
    return (lode_string){buffer + start, DECIMAL_CAPACITY - start};
}

/* ---- Strings ---- */

static const char escape_letters[] = "abefnrtv";
static const char escaped_bytes[] = "\a\b\033\f\n\r\t\v";

/* As NASM does, this goes past Unicode's last character, to sequences of six bytes. */
static void append_utf8(lode_buffer *out, uint32_t code)
{
    if (code < 0x80) {
        VECTOR_PUSH(out, (char)code);
        return;
    }
    unsigned following = 1;
    while (following < 5 && code >> (5 * following + 6))
        following++;
    VECTOR_PUSH(out, (char)(0xff80U >> following | code >> 6 * following));
    while (following--)
        VECTOR_PUSH(out, (char)(0x80 | (code >> 6 * following & 0x3f)));
}

/* Takes up to `most` digits off the text, and returns how many. */
static size_t consume_digits(lode_string *text, unsigned radix, size_t most, uint32_t *value)
{
    size_t count = 0;
    *value = 0;
    while (count < most && count < text->size && get_digit_value(text->data[count]) < radix)
        *value = *value * radix + get_digit_value(text->data[count++]);
    *text = string_skip(*text, count);
    return count;
}

/* The same, or any number of digits in braces. */
static bool consume_escape_number(lode_string *text, unsigned radix, size_t max_count,
                                  uint32_t *value)
{
    if (!string_starts_with(*text, STRING("{")))
        return consume_digits(text, radix, max_count, value);
    lode_string rest = string_skip(*text, 1);
    if (!consume_digits(&rest, radix, SIZE_MAX, value) || !string_starts_with(rest, STRING("}")))
        return false;
    *text = string_skip(rest, 1);
    return true;
}

static bool consume_byte_escape(lode_string *text, char letter, uint32_t *value)
{
    if (letter == 'x' || letter == 'X')
        return consume_escape_number(text, 16, 2, value);
    if (letter == 'o' || letter == 'd')
        return consume_escape_number(text, letter == 'o' ? 8 : 10, 3, value);
    if (letter != '^' || !text->size || *text->data < '?' || *text->data > '~')
        return false;
    *value = *text->data == '?' ? 0x7f : *text->data & 0x1f; /* a control character */
    *text = string_skip(*text, 1);
    return true;
}

/* The text starts just past the backslash. */
static void consume_escape(lode_buffer *out, lode_string *text)
{
    uint32_t value;
    if (consume_digits(text, 8, 3, &value)) {
        VECTOR_PUSH(out, (char)value);
        return;
    }
    char letter = *text->data;
    *text = string_skip(*text, 1);
    const char *named = memchr(escape_letters, letter, sizeof escape_letters - 1);
    if (named)
        VECTOR_PUSH(out, escaped_bytes[named - escape_letters]);
    else if (consume_byte_escape(text, letter, &value))
        VECTOR_PUSH(out, (char)value);
    else if ((letter == 'u' || letter == 'U') &&
             consume_escape_number(text, 16, letter == 'u' ? 4 : 8, &value))
        append_utf8(out, value);
    else
        VECTOR_PUSH(out, letter);
}

void literal_unquote(lode_buffer *out, lode_string quoted)
{
    lode_string text = string_slice(quoted, 1, quoted.size - 1);
    if (*quoted.data != '`') {
        buffer_append_string(out, text);
        return;
    }
    while (text.size) {
        char character = *text.data;
        text = string_skip(text, 1);
        if (character == '\\' && text.size)
            consume_escape(out, &text);
        else
            VECTOR_PUSH(out, character);
    }
}

static bool is_printable(char character)
{
    return character >= ' ' && character <= '~';
}

static char choose_quote(lode_string text)
{
    bool has_single = false;
    bool has_double = false;
    for (size_t index = 0; index < text.size; index++) {
        if (!is_printable(text.data[index]))
            return '`';
        has_single |= text.data[index] == '\'';
        has_double |= text.data[index] == '"';
    }
    if (!has_single)
        return '\'';
    return has_double ? '`' : '"';
}

static void append_escaped(lode_buffer *out, char character, bool digit_follows)
{
    const char *named = memchr(escaped_bytes, character, sizeof escaped_bytes - 1);
    if (named)
        buffer_format(out, "\\%c", escape_letters[named - escaped_bytes]);
    else if (!is_printable(character))
        buffer_format(out, "\\%0*o", digit_follows ? 3 : 1, (uint8_t)character);
    else if (character == '`' || character == '\\')
        buffer_format(out, "\\%c", character);
    else
        VECTOR_PUSH(out, character);
}

void literal_quote(lode_buffer *out, lode_string text)
{
    char quote = choose_quote(text);
    VECTOR_PUSH(out, quote);
    for (size_t index = 0; index < text.size; index++) {
        bool digit_follows = index + 1 < text.size && get_digit_value(text.data[index + 1]) < 8;
        if (quote == '`')
            append_escaped(out, text.data[index], digit_follows);
        else
            VECTOR_PUSH(out, text.data[index]);
    }
    VECTOR_PUSH(out, quote);
}

/* ---- UTF-16 and UTF-32 ---- */

static bool consume_utf8(lode_string *text, uint32_t *code)
{
    uint8_t first = (uint8_t)*text->data;
    size_t leading_ones = (size_t)__builtin_clz(~((uint32_t)first << 24));
    size_t size = leading_ones ? leading_ones : 1;
    if (leading_ones == 1 || size > 4 || size > text->size)
        return false;
    *code = first & 0x7fU >> leading_ones;
    for (size_t index = 1; index < size; index++) {
        if ((text->data[index] & 0xc0) != 0x80)
            return false;
        *code = *code << 6 | (text->data[index] & 0x3f);
    }
    *text = string_skip(*text, size);
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    return *code >= smallest[size] && *code <= 0x10ffff && (*code < 0xd800 || *code > 0xdfff);
}

bool literal_is_utf8(lode_string text)
{
    for (uint32_t code; text.size;) {
        if (!consume_utf8(&text, &code))
            return false;
    }
    return true;
}

static void append_unit(lode_buffer *out, uint32_t unit, unicode_form form)
{
    if (form.is_big_endian)
        unit = __builtin_bswap32(unit) >> (32 - 8 * form.unit_size);
    buffer_append_little_endian(out, unit, form.unit_size);
}

bool literal_convert_unicode(lode_buffer *out, lode_string text, unicode_form form)
{
    while (text.size) {
        uint32_t code;
        if (!consume_utf8(&text, &code))
            return false;
        if (form.unit_size == 2 && code >= 0x10000) {
            append_unit(out, 0xd800 | (code - 0x10000) >> 10, form);
            code = 0xdc00 | (code & 0x3ff);
        }
        append_unit(out, code, form);
    }
    return true;
}
