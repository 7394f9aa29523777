/* printf's conversions. Linux's printf generates the digits; the arguments, size modifiers and
 * output forms are Microsoft's. */
#include "windows/msvcrt/msvcrt.h"

#include <ctype.h>
#include <fenv.h>
#include <math.h>

enum {
    NO_PRECISION = -1,
    DEFAULT_PRECISION = 6,
    MAX_FIELD_WIDTH = 1 << 28,
};

typedef struct {
    bool is_left;
    bool has_zeros;
    bool is_alternate;
    char sign; /* before a number that is not negative: '+', ' ' or none */
    int width;
    int precision;
    crt_size size;
    char conversion;
} specification;

typedef struct {
    lode_buffer *out;
    windows_arguments arguments;
    crt_dialect dialect;
    lode_buffer body; /* of one conversion, in UTF-8 */
    char prefix[4];   /* its sign and "0x", which come before any zeros */
} formatter;

/* ---- Specifications ---- */

crt_size msvcrt_parse_size(const char **format)
{
    static const struct {
        const char *letters;
        crt_size size;
    } sizes[] = {
        {"hh", {1, false, true}},
        {"h", {2, false, true}},
        {"ll", {8, true, false}},
        {"l", {4, true, false}},
        {"w", {4, true, false}},
        {"L", {4, true, false}},
        {"I64", {.integer_size = 8}},
        {"I32", {.integer_size = 4}},
        {"j", {.integer_size = 8}},
        {"I", {.integer_size = sizeof(void *)}},
        {"z", {.integer_size = sizeof(void *)}},
        {"t", {.integer_size = sizeof(void *)}},
    };
    for (size_t index = 0; index < COUNT_OF(sizes); index++) {
        const char *letters = sizes[index].letters;
        if (**format == *letters && strncmp(*format, letters, strlen(letters)) == 0) {
            *format += strlen(letters);
            return sizes[index].size;
        }
    }
    return (crt_size){.integer_size = 4};
}

static int parse_count(formatter *state, const char **format)
{
    int64_t count = 0;
    if (**format == '*') {
        ++*format;
        count = (int32_t)windows_read_argument(&state->arguments, sizeof(int32_t));
    }
    for (; isdigit((unsigned char)**format) && count < MAX_FIELD_WIDTH; ++*format)
        count = count * 10 + **format - '0';
    return llabs(count) < MAX_FIELD_WIDTH ? (int)count : 0;
}

/* specification = flags [width] ["." precision] [size] conversion */
static specification parse_specification(formatter *state, const char **format)
{
    specification found = {.precision = NO_PRECISION};
    for (; **format && strchr("-0#+ ", **format); ++*format) {
        found.is_left |= **format == '-';
        found.has_zeros |= **format == '0';
        found.is_alternate |= **format == '#';
        if (**format == '+' || (**format == ' ' && !found.sign))
            found.sign = **format;
    }
    found.width = parse_count(state, format);
    found.is_left |= found.width < 0;
    found.width = abs(found.width);
    if (**format == '.') {
        ++*format;
        int precision = parse_count(state, format);
        found.precision = precision < 0 ? NO_PRECISION : precision;
    }
    found.size = msvcrt_parse_size(format);
    found.conversion = **format;
    *format += **format != '\0';
    return found;
}

/* ---- Integers and strings ---- */

static void convert_integer(formatter *state, specification *spec)
{
    unsigned unused_bits = 64 - 8 * (unsigned)spec->size.integer_size;
    uint64_t value = windows_read_argument(&state->arguments, spec->size.integer_size);
    char conversion = spec->conversion;
    if (conversion == 'd' || conversion == 'i') {
        int64_t extended = (int64_t)(value << unused_bits) >> unused_bits;
        value = extended < 0 ? -(uint64_t)extended : value;
        state->prefix[0] = (char)(extended < 0 ? '-' : spec->sign);
    }
    unsigned radix = tolower(conversion) == 'x' ? 16 : conversion == 'o' ? 8 : 10;
    if (spec->is_alternate && radix == 16 && value)
        strcpy(state->prefix, conversion == 'x' ? "0x" : "0X");

    char digits[24];
    int count = 0;
    for (; value; value /= radix)
        digits[sizeof digits - (size_t)++count] =
            (conversion == 'X' ? "0123456789ABCDEF" : "0123456789abcdef")[value % radix];
    int zeros = (spec->precision == NO_PRECISION ? 1 : spec->precision) - count;
    buffer_fill(&state->body, '0', zeros > 0 ? (size_t)zeros : spec->is_alternate && radix == 8);
    buffer_append(&state->body, digits + sizeof digits - count, (size_t)count);
    spec->has_zeros &= spec->precision == NO_PRECISION;
}

static void convert_text(formatter *state, const specification *spec)
{
    bool is_wide = msvcrt_is_wide_argument(spec->size, spec->conversion, state->dialect.is_wide);
    const void *text = windows_read_pointer(&state->arguments);
    if (tolower(spec->conversion) == 'c') {
        windows_append_as_utf8(&state->body, &text, 1, is_wide);
        return;
    }
    if (!text)
        text = is_wide ? (const void *)u"(null)" : "(null)";
    size_t limit = spec->precision == NO_PRECISION ? SIZE_MAX : (size_t)spec->precision;
    windows_append_as_utf8(&state->body, text, windows_get_length(text, limit, is_wide), is_wide);
}

/* ---- Floating point ---- */

/* msvcrt.dll treats "1.#INF" as digits, and pads and rounds them, which produces "1.#J". */
static void convert_special(formatter *state, const specification *spec, double value)
{
    lode_buffer *body = &state->body;
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    bool is_indefinite = bits == 0xfff8000000000000;
    if (state->dialect.is_standard) {
        buffer_format(body, "%s%s", isinf(value) ? "inf" : "nan", is_indefinite ? "(ind)" : "");
        for (size_t index = 0; isupper(spec->conversion) && index < body->count; index++)
            body->items[index] = (char)toupper(body->items[index]);
        return;
    }
    const char *name = is_indefinite ? "#IND" : "#QNAN";
    name = isinf(value) ? "#INF" : name;
    char style = (char)tolower(spec->conversion);
    size_t length = strlen(name);
    size_t count = (size_t)spec->precision - (style == 'g' && spec->precision > 0);
    buffer_format(body, "1%s%.*s", count ? "." : "", (int)count, name);
    if (count < length && name[count] >= '5')
        ++*VECTOR_LAST(body);
    if (count > length && style != 'g')
        buffer_fill(body, '0', count - length);
    if (style == 'e')
        buffer_format(body, "%c+000", spec->conversion);
}

/* Whether the value lies just half way between two results. */
static bool is_tie(double value, const specification *spec)
{
    char style = (char)tolower(spec->conversion);
    if (value == 0 || style == 'a')
        return false;
    int decimals = spec->precision - (style == 'g' && spec->precision > 0);
    if (style != 'f')
        decimals -= (int)floor(log10(value));
    if (decimals < 0)
        return fmod(value, pow(10, -decimals)) == pow(10, -decimals) / 2;
    double scaled = scalbn(value, decimals + 1);
    return scaled < 0x1p53 && fmod(scaled, 2) == 1;
}

static void append_digits(lode_buffer *body, const specification *spec, double value)
{
    char format[] = {'%', '#', '.', '*', spec->conversion, '\0'};
    format[1] = spec->is_alternate ? '#' : '%';
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
    buffer_format(body, format + !spec->is_alternate, spec->precision, value);
#pragma GCC diagnostic pop
}

/* msvcrt.dll rounds a tie away from zero, and writes three digits of exponent. */
static void convert_real(formatter *state, specification *spec)
{
    uint64_t bits = windows_read_argument(&state->arguments, sizeof bits);
    double value;
    memcpy(&value, &bits, sizeof value);
    state->prefix[0] = (char)(signbit(value) ? '-' : spec->sign);
    bool is_hexadecimal = tolower(spec->conversion) == 'a';
    if (spec->precision == NO_PRECISION)
        spec->precision = is_hexadecimal && state->dialect.is_standard ? 13 : DEFAULT_PRECISION;
    if (!isfinite(value)) {
        convert_special(state, spec, value);
        return;
    }
    int saved_error = errno;
    int rounding = fegetround();
    bool rounds_up = !state->dialect.is_standard && is_tie(fabs(value), spec);
    if (rounds_up)
        fesetround(FE_UPWARD);
    append_digits(&state->body, spec, fabs(value));
    if (rounds_up)
        fesetround(rounding);
    errno = saved_error;

    lode_buffer *body = &state->body;
    if (!state->dialect.is_standard && !is_hexadecimal && body->count > 4 &&
        tolower(body->items[body->count - 4]) == 'e') {
        char *digits = buffer_extend(body, 1) - 2;
        memmove(digits + 1, digits, 2);
        *digits = '0';
    }
}

/* ---- The whole ---- */

static void write_padding(const formatter *state, char filler, size_t count)
{
    while (count-- > 0)
        windows_append_character(state->out, (uint32_t)filler, state->dialect.is_wide);
}

static size_t count_units(lode_string text, bool is_wide)
{
    size_t count = is_wide ? 0 : text.size;
    while (is_wide && text.size)
        count += windows_decode_utf8(&text) > UINT16_MAX ? 2 : 1;
    return count;
}

static void write_field(const formatter *state, const specification *spec)
{
    bool is_wide = state->dialect.is_wide;
    lode_string body = buffer_string(&state->body);
    size_t length = strlen(state->prefix) + count_units(body, is_wide);
    size_t capacity = (size_t)spec->width > length ? (size_t)spec->width - length : 0;
    write_padding(state, ' ', spec->is_left || spec->has_zeros ? 0 : capacity);
    windows_append_from_utf8(state->out, string_from(state->prefix), is_wide);
    write_padding(state, '0', !spec->is_left && spec->has_zeros ? capacity : 0);
    windows_append_from_utf8(state->out, body, is_wide);
    write_padding(state, ' ', spec->is_left ? capacity : 0);
}

static void convert_argument(formatter *state, specification spec, size_t count_so_far)
{
    state->body.count = 0;
    memset(state->prefix, 0, sizeof state->prefix);
    if (spec.conversion == '\0')
        return;
    if (spec.conversion == 'p') {
        spec.conversion = 'X';
        spec.size.integer_size = sizeof(void *);
        spec.precision = 2 * sizeof(void *);
    }
    if (spec.conversion == 'n') {
        uint64_t count = count_so_far;
        memcpy(windows_read_pointer(&state->arguments), &count, spec.size.integer_size);
        return;
    }
    if (strchr("diuxXo", spec.conversion))
        convert_integer(state, &spec);
    else if (strchr("sScC", spec.conversion))
        convert_text(state, &spec);
    else if (strchr("fFeEgGaA", spec.conversion))
        convert_real(state, &spec);
    else
        VECTOR_PUSH(&state->body, spec.conversion);
    write_field(state, &spec);
}

bool msvcrt_format(lode_buffer *out, const void *format, windows_arguments arguments,
                   crt_dialect dialect)
{
    if (!format)
        return false;
    formatter state = {.out = out, .arguments = arguments, .dialect = dialect};
    char *copy = dialect.is_wide ? windows_duplicate_as_utf8(format, true) : nullptr;
    for (const char *next = copy ? copy : format; *next;) {
        const char *percent = strchrnul(next, '%');
        windows_append_from_utf8(out, (lode_string){next, (size_t)(percent - next)},
                                 dialect.is_wide);
        next = percent + (*percent != '\0');
        if (*percent)
            convert_argument(&state, parse_specification(&state, &next),
                             out->count / windows_get_unit_size(dialect.is_wide));
    }
    free(copy);
    VECTOR_FREE(&state.body);
    return true;
}
