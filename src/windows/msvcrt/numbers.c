/* Integers, and numbers to and from text. */
#include "windows/msvcrt/msvcrt.h"
#include "windows/thread.h"

#include <ctype.h>
#include <sys/random.h>

/* ---- From text ---- */

/* A number in a wide text is read from a copy of its ASCII characters. */
typedef struct {
    const char *text;
    char copy[1024];
    char *end;
} number_source;

static void open_source(number_source *source, const void *text, bool is_wide)
{
    source->text = is_wide ? source->copy : text;
    size_t length = 0;
    for (unsigned unit; is_wide && length + 1 < sizeof source->copy &&
                        (unit = windows_get_unit(text, length, true)) && unit < 0x80;)
        source->copy[length++] = (char)unit;
    source->copy[length] = '\0';
    source->end = (char *)source->text;
}

static void store_end_pointer(const number_source *source, const char *text, const char **end,
                              bool is_wide)
{
    if (end)
        *end = text + (size_t)(source->end - source->text) * windows_get_unit_size(is_wide);
}

static int64_t read_signed(const void *text, const char **end, int base, int64_t limit,
                           bool is_wide)
{
    number_source source;
    open_source(&source, text, is_wide);
    int64_t value = strtoll(source.text, &source.end, base);
    store_end_pointer(&source, text, end, is_wide);
    if (value <= limit && value >= -limit - 1)
        return value;
    errno = ERANGE;
    return value < 0 ? -limit - 1 : limit;
}

static uint64_t read_unsigned(const void *text, const char **end, int base, uint64_t limit,
                              bool is_wide)
{
    number_source source;
    open_source(&source, text, is_wide);
    uint64_t value = strtoull(source.text, &source.end, base);
    store_end_pointer(&source, text, end, is_wide);
    bool is_negative = memchr(source.text, '-', (size_t)(source.end - source.text));
    if ((is_negative ? -value : value) <= limit)
        return value;
    errno = ERANGE;
    return limit;
}

static double read_real(const void *text, const char **end, bool is_float, bool is_wide)
{
    number_source source;
    open_source(&source, text, is_wide);
    double value = is_float ? strtof(source.text, &source.end) : strtod(source.text, &source.end);
    store_end_pointer(&source, text, end, is_wide);
    return value;
}

#define TEXT_END_BASE (const void *text, const char **end, int base)

DEFINE_BOTH(crt_long, strtol, wcstol, TEXT_END_BASE,
            (crt_long)read_signed(text, end, base, INT32_MAX, is_wide))
DEFINE_BOTH(int64_t, strtoll, wcstoll, TEXT_END_BASE,
            read_signed(text, end, base, INT64_MAX, is_wide))
DEFINE_BOTH(crt_unsigned_long, strtoul, wcstoul, TEXT_END_BASE,
            (crt_unsigned_long)read_unsigned(text, end, base, UINT32_MAX, is_wide))
DEFINE_BOTH(uint64_t, strtoull, wcstoull, TEXT_END_BASE,
            read_unsigned(text, end, base, UINT64_MAX, is_wide))
DEFINE_BOTH(double, strtod, wcstod, (const void *text, const char **end),
            read_real(text, end, false, is_wide))
DEFINE_BOTH(float, strtof, wcstof, (const void *text, const char **end),
            (float)read_real(text, end, true, is_wide))
DEFINE_BOTH(int, atoi, wtoi, (const void *text),
            (int)read_signed(text, nullptr, 10, INT64_MAX, is_wide))
DEFINE_BOTH(int64_t, atoi64, wtoi64, (const void *text),
            read_signed(text, nullptr, 10, INT64_MAX, is_wide))
DEFINE_BOTH(double, atof, wtof, (const void *text), read_real(text, nullptr, false, is_wide))

/* ---- To text ---- */

static int write_digits(uint64_t value, bool is_negative, void *buffer, size_t capacity,
                        unsigned radix, bool is_wide)
{
    char digits[66] = {0};
    char *start = digits + sizeof digits - 1;
    if (radix < 2 || radix > 36)
        return msvcrt_set_errno(EINVAL);
    value = is_negative ? -value : value;
    do
        *--start = "0123456789abcdefghijklmnopqrstuvwxyz"[value % radix];
    while (value /= radix);
    if (is_negative)
        *--start = '-';
    return windows_copy_to_buffer(start, buffer, capacity, is_wide) < capacity
               ? 0
               : msvcrt_set_errno(ERANGE);
}

/* Only a decimal number has a sign. */
#define DEFINE_WRITERS(prefix, type, is_signed)                                               \
    static int write_##prefix(type value, void *buffer, size_t capacity, unsigned radix,      \
                              bool is_wide)                                                   \
    {                                                                                         \
        type sign = (type)1 << (sizeof value * 8 - 1);                                        \
        bool is_negative = (is_signed) && radix == 10 && value & sign;                        \
        return write_digits(is_negative ? value | ~(uint64_t)(sign - 1) : value, is_negative, \
                            buffer, capacity, radix, is_wide);                                \
    }                                                                                         \
    DEFINE_BOTH(void *, prefix##toa, prefix##tow, (type value, void *buffer, unsigned radix), \
                (write_##prefix(value, buffer, SIZE_MAX, radix, is_wide), buffer))            \
    DEFINE(int, prefix##toa_s, (type value, void *buffer, size_t capacity, unsigned radix),   \
           write_##prefix(value, buffer, capacity, radix, false))
#define EXPORT_WRITERS(prefix) CRT_(prefix##toa), CRT_(prefix##tow), CRT_(prefix##toa_s)

DEFINE_WRITERS(i, uint32_t, true)
DEFINE_WRITERS(ul, uint32_t, false)
DEFINE_WRITERS(i64, uint64_t, true)
DEFINE_WRITERS(ui64, uint64_t, false)
DEFINE(char *, gcvt, (double value, int digits, char *buffer), gcvt(value, digits, buffer))
DEFINE(char *, ecvt, (double value, int digits, int *point, int *sign),
       ecvt(value, digits, point, sign))
DEFINE(char *, fcvt, (double value, int digits, int *point, int *sign),
       fcvt(value, digits, point, sign))

/* ---- Integers ---- */

DEFINE(int, abs, (int value), value < 0 ? (int)-(unsigned)value : value)
DEFINE(int64_t, abs64, (int64_t value), value < 0 ? (int64_t)-(uint64_t)value : value)
DEFINE(uint32_t, rotl, (uint32_t value, unsigned count),
       value << (count & 31) | value >> (-count & 31))
DEFINE(uint32_t, rotr, (uint32_t value, unsigned count), crt_rotl(value, -count))
DEFINE(uint64_t, rotl64, (uint64_t value, unsigned count),
       value << (count & 63) | value >> (-count & 63))
DEFINE(uint64_t, rotr64, (uint64_t value, unsigned count), crt_rotl64(value, -count))

/* An 8-byte struct is returned in the same registers as an integer. */
DEFINE(uint64_t, div, (int dividend, int divisor),
       (uint64_t)(uint32_t)(dividend % divisor) << 32 | (uint32_t)(dividend / divisor))

/* The sequence must equal that of Microsoft's generator. */
static CDECL int crt_rand(void)
{
    uint32_t *seed = &windows_get_current_thread()->random_seed;
    *seed = *seed * 214013 + 2531011;
    return (int)(*seed >> 16 & 0x7fff);
}

static CDECL void crt_srand(uint32_t seed)
{
    windows_get_current_thread()->random_seed = seed;
}

DEFINE(int, rand_s, (uint32_t *value), getrandom(value, sizeof *value, 0) < 0 ? errno : 0)

const windows_export msvcrt_numbers_exports[] = {
    CRT(strtol),
    CRT(wcstol),
    CRT(strtoul),
    CRT(wcstoul),
    CRT(strtoll),
    CRT(wcstoll),
    CRT(strtoull),
    CRT(wcstoull),
    CRT_AS(_strtoi64, strtoll),
    CRT_AS(_wcstoi64, wcstoll),
    CRT_AS(_strtoui64, strtoull),
    CRT_AS(_wcstoui64, wcstoull),
    CRT(strtod),
    CRT(wcstod),
    CRT(strtof),
    CRT(wcstof),
    CRT(atoi),
    CRT_(wtoi),
    CRT_AS(atol, atoi),
    CRT_AS(_wtol, wtoi),
    CRT_(atoi64),
    CRT_(wtoi64),
    CRT_AS(atoll, atoi64),
    CRT(atof),
    CRT_(wtof),
    EXPORT_WRITERS(i),
    EXPORT_WRITERS(ul),
    EXPORT_WRITERS(i64),
    EXPORT_WRITERS(ui64),
    CRT_AS(_ltoa, itoa),
    CRT_AS(_ltow, itow),
    CRT_AS(_ltoa_s, itoa_s),
    CRT_(gcvt),
    CRT_(ecvt),
    CRT_(fcvt),
    CRT(abs),
    CRT_AS(labs, abs),
    CRT_(abs64),
    CRT_AS(llabs, abs64),
    CRT_(rotl),
    CRT_(rotr),
    CRT_AS(_lrotl, rotl),
    CRT_AS(_lrotr, rotr),
    CRT(div),
    CRT_AS(ldiv, div),
    CRT(rand),
    CRT(srand),
    CRT(rand_s),
    CRT_(rotl64),
    CRT_(rotr64),
    {0},
};
