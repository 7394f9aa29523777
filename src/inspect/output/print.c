/* stream_print(): a format with keys. */
#include "inspect/output/internal.h"

#include <ctype.h>

typedef struct {
    const char *key; /* NULL if it has none */
    bool is_left_aligned;
    bool has_zeros;
    bool has_prefix;
    bool is_long;
    size_t width;
    size_t precision; /* SIZE_MAX if it has none */
    char letter;
    char key_text[40];
} conversion;

static size_t consume_count(const char **format, va_list *arguments)
{
    if (**format == '*') {
        ++*format;
        int count = va_arg(*arguments, int);
        return count > 0 ? (size_t)count : 0;
    }
    size_t count = 0;
    for (; **format >= '0' && **format <= '9'; ++*format)
        count = count * 10 + (size_t)(**format - '0');
    return count;
}

/* conversion: ["{" key "}"] "%" flags [width] ["." precision] size letter */
static const char *consume_conversion(const char *format, va_list *arguments, conversion *field)
{
    if (*format == '{') {
        size_t size = 0;
        for (format++; *format != '}'; format++)
            field->key_text[size++] = *format;
        field->key = field->key_text;
        format++;
    }
    for (format++; *format == '-' || *format == '0' || *format == '#'; format++) {
        field->is_left_aligned |= *format == '-';
        field->has_zeros |= *format == '0';
        field->has_prefix |= *format == '#';
    }
    field->width = consume_count(&format, arguments);
    if (*format == '.') {
        format++;
        field->precision = consume_count(&format, arguments);
    }
    for (; *format == 'l' || *format == 'z'; format++)
        field->is_long = true;
    field->letter = *format;
    return format + 1;
}

static void write_string(record_stream *out, const conversion *field, lode_string value)
{
    if (!field->is_left_aligned)
        stream_pad(out, value.size, field->width);
    size_t size = stream_string(out, field->key, value);
    if (field->is_left_aligned)
        stream_pad(out, size, field->width);
}

static void write_number(record_stream *out, const conversion *field, uint64_t value)
{
    bool is_negative = field->letter == 'd' && (int64_t)value < 0;
    if (out->is_json) {
        if (is_negative)
            stream_json_signed(out, field->key, (int64_t)value);
        else
            stream_json_number(out, field->key, value);
        return;
    }
    bool is_hex = field->letter == 'x' || field->letter == 'X';
    lode_string prefix = is_negative ? STRING("-") : STRING("");
    if (field->has_prefix && value)
        prefix = is_hex ? STRING("0x") : STRING("0");

    char digits[24];
    char *end = digits + sizeof digits;
    char *start = is_hex ? stream_format_digits(end, value, 16)
                  : field->letter == 'o'
                      ? stream_format_digits(end, value, 8)
                      : stream_format_digits(end, is_negative ? -value : value, 10);
    for (char *digit = start; field->letter == 'X' && digit < end; digit++)
        *digit = (char)toupper(*digit);

    size_t size = (size_t)(end - start);
    size_t least = field->precision != SIZE_MAX ? field->precision : 0;
    if (field->has_zeros && field->width > prefix.size)
        least = field->width - prefix.size;
    size_t zeros = least > size ? least - size : 0;
    if (!field->is_left_aligned)
        stream_pad(out, prefix.size + zeros + size, field->width);
    stream_raw(out, prefix);
    for (size_t index = 0; index < zeros; index++)
        stream_char(out, '0');
    stream_raw(out, (lode_string){start, size});
    if (field->is_left_aligned)
        stream_pad(out, prefix.size + zeros + size, field->width);
}

static void write_argument(record_stream *out, const conversion *field, va_list *arguments)
{
    if (field->letter == 's') {
        const char *text = va_arg(*arguments, const char *);
        size_t size = field->precision == SIZE_MAX ? strlen(text)
                      : field->precision           ? strnlen(text, field->precision)
                                                   : 0;
        write_string(out, field, (lode_string){text, size});
    } else if (field->letter == 'c') {
        char character = (char)va_arg(*arguments, int);
        write_string(out, field, (lode_string){&character, 1});
    } else if (field->letter == '%') {
        stream_char(out, '%');
    } else if (field->is_long) {
        write_number(out, field, va_arg(*arguments, uint64_t));
    } else {
        int value = va_arg(*arguments, int);
        write_number(out, field, field->letter == 'd' ? (uint64_t)value : (unsigned)value);
    }
}

void stream_print(record_stream *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    while (*format) {
        const char *start = format;
        while (*format && *format != '{' && *format != '%')
            format++;
        if (!out->is_json)
            stream_raw(out, (lode_string){start, (size_t)(format - start)});
        if (format[0] == '{' && format[1] == '{') {
            stream_char(out, '{');
            format += 2;
        } else if (*format) {
            conversion field = {.precision = SIZE_MAX};
            format = consume_conversion(format, &arguments, &field);
            write_argument(out, &field, &arguments);
        }
    }
    va_end(arguments);
}
