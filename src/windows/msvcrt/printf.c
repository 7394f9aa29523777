/* The printf functions: their destinations and overflow rules. */
#include "windows/msvcrt/msvcrt.h"

typedef enum {
    OVERFLOW_FILLS,  /* _snprintf: -1, and no terminator */
    OVERFLOW_COUNTS, /* ISO C: the length that it would have had */
    OVERFLOW_CUTS,   /* -1, and as much as fits with a terminator */
    OVERFLOW_EMPTIES,
} overflow_rule;

/* Among the options of UCRT's functions. */
enum {
    UCRT_FILLS = 1,
    UCRT_COUNTS = 2,
};

#define CLASSIC ((crt_dialect){.is_wide = is_wide})
#define STANDARD ((crt_dialect){.is_wide = is_wide, .is_standard = true})

static int print_to_file(crt_file *file, const void *format, windows_arguments arguments,
                         crt_dialect dialect)
{
    lode_buffer text = {0};
    bool is_valid = msvcrt_format(&text, format, arguments, dialect);
    size_t length = text.count / windows_get_unit_size(dialect.is_wide);
    is_valid &=
        msvcrt_write_text(file, buffer_string(&text).data, length, dialect.is_wide) == length;
    VECTOR_FREE(&text);
    return is_valid ? (int)length : -1;
}

static int print_to_buffer(void *buffer, size_t capacity, overflow_rule rule, const void *format,
                           windows_arguments arguments, crt_dialect dialect)
{
    lode_buffer text = {0};
    size_t unit_size = windows_get_unit_size(dialect.is_wide);
    bool is_valid = msvcrt_format(&text, format, arguments, dialect);
    size_t length = text.count / unit_size;
    size_t limit = rule == OVERFLOW_FILLS || capacity == 0 ? capacity : capacity - 1;
    size_t kept = length <= limit ? length : limit;
    if (length > limit && rule == OVERFLOW_EMPTIES)
        kept = 0;
    if (buffer)
        memcpy(buffer, buffer_string(&text).data, kept * unit_size);
    if (buffer && kept < capacity)
        windows_set_unit(buffer, kept, 0, dialect.is_wide);
    VECTOR_FREE(&text);
    return is_valid && (length <= limit || rule == OVERFLOW_COUNTS || !buffer) ? (int)length : -1;
}

/* A `count` of SIZE_MAX (_TRUNCATE) requests as much as fits. */
static int print_with_limit(void *buffer, size_t capacity, size_t count, const void *format,
                            windows_arguments arguments, crt_dialect dialect)
{
    overflow_rule rule = count < capacity || count == SIZE_MAX ? OVERFLOW_CUTS : OVERFLOW_EMPTIES;
    return print_to_buffer(buffer, count < capacity ? count + 1 : capacity, rule, format, arguments,
                           dialect);
}

/* Four functions: narrow and wide, each with "..." and with a va_list. The parameters are those
 * before the format, and end in a comma. */
#define DEFINE_FAMILY(narrow, wide, function, parameters, ...)                       \
    DEFINE_BOTH(int, narrow, wide, (UNPACK parameters const void *format, ...),      \
                function(__VA_ARGS__, format, ARGUMENTS_AFTER(format), CLASSIC))     \
    DEFINE_BOTH(int, v##narrow, v##wide,                                             \
                (UNPACK parameters const void *format, windows_arguments arguments), \
                function(__VA_ARGS__, format, arguments, CLASSIC))
#define UNPACK(...) __VA_ARGS__

DEFINE_FAMILY(printf, wprintf, print_to_file, (), CRT_STDOUT)
DEFINE_FAMILY(fprintf, fwprintf, print_to_file, (crt_file * file, ), file)
DEFINE_FAMILY(sprintf, swprintf, print_to_buffer, (void *buffer, ), buffer, SIZE_MAX,
              OVERFLOW_FILLS)
DEFINE_FAMILY(snprintf, snwprintf, print_to_buffer, (void *buffer, size_t capacity, ), buffer,
              capacity, OVERFLOW_FILLS)
DEFINE_FAMILY(scprintf, scwprintf, print_to_buffer, (), nullptr, 0, OVERFLOW_COUNTS)
DEFINE_FAMILY(sprintf_s, swprintf_s, print_to_buffer, (void *buffer, size_t capacity, ), buffer,
              capacity, OVERFLOW_EMPTIES)
DEFINE_FAMILY(snprintf_s, snwprintf_s, print_with_limit,
              (void *buffer, size_t capacity, size_t count, ), buffer, capacity, count)

DEFINE(int, standard_snprintf, (void *buffer, size_t capacity, const void *format, ...),
       print_to_buffer(buffer, capacity, OVERFLOW_COUNTS, format, ARGUMENTS_AFTER(format),
                       (crt_dialect){0}))
DEFINE_A_W(int, wvsprintf, (void *buffer, const void *format, windows_arguments arguments),
           print_to_buffer(buffer, 1024, OVERFLOW_CUTS, format, arguments, CLASSIC))

/* ---- UCRT has one function for each destination ---- */

static overflow_rule get_overflow_rule(uint64_t options)
{
    if (options & UCRT_COUNTS)
        return OVERFLOW_COUNTS;
    return options & UCRT_FILLS ? OVERFLOW_FILLS : OVERFLOW_CUTS;
}

#define FORMAT_LOCALE_ARGUMENTS const void *format, UNUSED void *locale, windows_arguments arguments

DEFINE_BOTH(int, common_vfprintf, common_vfwprintf,
            (UNUSED uint64_t options, crt_file *file, FORMAT_LOCALE_ARGUMENTS),
            print_to_file(file, format, arguments, STANDARD))
DEFINE_BOTH(int, common_vsprintf, common_vswprintf,
            (uint64_t options, void *buffer, size_t capacity, FORMAT_LOCALE_ARGUMENTS),
            print_to_buffer(buffer, capacity, get_overflow_rule(options), format, arguments,
                            STANDARD))
DEFINE_BOTH(int, common_vsprintf_s, common_vswprintf_s,
            (UNUSED uint64_t options, void *buffer, size_t capacity, FORMAT_LOCALE_ARGUMENTS),
            print_to_buffer(buffer, capacity, OVERFLOW_EMPTIES, format, arguments, STANDARD))
DEFINE_BOTH(int, common_vsnprintf_s, common_vsnwprintf_s,
            (UNUSED uint64_t options, void *buffer, size_t capacity, size_t count,
             FORMAT_LOCALE_ARGUMENTS),
            print_with_limit(buffer, capacity, count, format, arguments, STANDARD))

#define FAMILY(narrow, wide) CRT(narrow), CRT(wide), CRT(v##narrow), CRT(v##wide)
#define FAMILY_(narrow, wide) CRT_(narrow), CRT_(wide), CRT_(v##narrow), CRT_(v##wide)
#define ALSO_SAFE(name) CRT_AS(name##_s, name), CRT_AS(v##name##_s, v##name)
#define COMMON(name) CRT_AS(__stdio_common_##name, common_##name)

const windows_export msvcrt_printf_exports[] = {
    FAMILY(printf, wprintf),
    FAMILY(fprintf, fwprintf),
    FAMILY(sprintf, swprintf),
    FAMILY(sprintf_s, swprintf_s),
    FAMILY_(snprintf, snwprintf),
    FAMILY_(scprintf, scwprintf),
    FAMILY_(snprintf_s, snwprintf_s),
    ALSO_SAFE(printf),
    ALSO_SAFE(wprintf),
    ALSO_SAFE(fprintf),
    ALSO_SAFE(fwprintf),
    CRT_AS(_swprintf, swprintf),
    CRT_AS(_vswprintf, vswprintf),
    CRT_AS(vsnprintf, vsnprintf),
    CRT_AS(snprintf, standard_snprintf),
    CRT_AS(_cprintf, printf),
    COMMON(vfprintf),
    COMMON(vfwprintf),
    COMMON(vsprintf),
    COMMON(vswprintf),
    COMMON(vsprintf_s),
    COMMON(vswprintf_s),
    COMMON(vsnprintf_s),
    COMMON(vsnwprintf_s),
    CRT_AS(__stdio_common_vfprintf_s, common_vfprintf),
    {0},
};

const windows_export user32_printf_exports[] = {
    CRT_AS(wsprintfA, sprintf),
    CRT_AS(wsprintfW, swprintf),
    EXPORT_A_W(wvsprintf),
    {0},
};
