/* Classes of characters, and the locale, which is always "C". */
#include "windows/msvcrt/msvcrt.h"

#include <ctype.h>
#include <locale.h>
#include <pthread.h>
#include <wctype.h>

enum {
    UPPER = 0x1,
    LOWER = 0x2,
    DIGIT = 0x4,
    SPACE = 0x8,
    PUNCTUATION = 0x10,
    CONTROL = 0x20,
    BLANK = 0x40,
    HEXADECIMAL = 0x80,
    LETTER = 0x100,
    ALPHABETIC = LETTER | UPPER | LOWER,
};

static WORD classes[1 + 256]; /* from EOF on */
static const WORD *class_table = classes + 1;
static int mb_cur_max = 1;
static locale_t unicode;

static WORD classify_character(wint_t unit, locale_t locale)
{
    return (iswupper_l(unit, locale) ? UPPER : 0) | (iswlower_l(unit, locale) ? LOWER : 0) |
           (iswdigit_l(unit, locale) ? DIGIT : 0) | (iswspace_l(unit, locale) ? SPACE : 0) |
           (iswpunct_l(unit, locale) ? PUNCTUATION : 0) | (iswcntrl_l(unit, locale) ? CONTROL : 0) |
           (unit == ' ' ? BLANK : 0) | (iswxdigit_l(unit, locale) ? HEXADECIMAL : 0) |
           (iswalpha_l(unit, locale) ? LETTER : 0);
}

void msvcrt_start_characters(void)
{
    unicode = newlocale(LC_ALL_MASK, "C", nullptr);
    for (wint_t unit = 0; unit < 0x80; unit++)
        classes[1 + unit] = classify_character(unit, unicode);
}

static void load_unicode(void)
{
    locale_t loaded = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    unicode = loaded ? loaded : unicode;
}

static CDECL int crt_iswctype(WCHAR unit, WORD mask)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (unit < 0x80)
        return class_table[unit] & mask;
    pthread_once(&once, load_unicode);
    return classify_character(unit, unicode) & mask;
}

DEFINE(int, isctype, (int byte, int mask), byte >= 0 && byte < 0x80 ? class_table[byte] & mask : 0)

#define EACH_CLASS(X)                          \
    X(upper, UPPER)                            \
    X(lower, LOWER)                            \
    X(digit, DIGIT)                            \
    X(space, SPACE)                            \
    X(punct, PUNCTUATION)                      \
    X(cntrl, CONTROL)                          \
    X(xdigit, HEXADECIMAL)                     \
    X(alpha, ALPHABETIC)                       \
    X(alnum, ALPHABETIC | DIGIT)               \
    X(graph, ALPHABETIC | DIGIT | PUNCTUATION) \
    X(print, ALPHABETIC | DIGIT | PUNCTUATION | BLANK)
#define DEFINE_CLASS(name, mask)                               \
    DEFINE(int, is##name, (int byte), crt_isctype(byte, mask)) \
    DEFINE(int, isw##name, (WCHAR unit), crt_iswctype(unit, mask))
#define EXPORT_CLASS(name, mask) CRT(is##name), CRT(isw##name),

EACH_CLASS(DEFINE_CLASS)
DEFINE(int, _iscsymf, (int byte), byte == '_' || crt_isalpha(byte))
DEFINE(int, _iscsym, (int byte), byte == '_' || crt_isalnum(byte))
DEFINE(int, is_blank, (int byte), byte == ' ' || byte == '\t')
DEFINE(int, is_ascii, (unsigned byte), byte < 0x80)
DEFINE(int, to_ascii, (int byte), byte & 0x7f)
DEFINE(int, to_lower, (int byte), crt_isupper(byte) ? byte + 'a' - 'A' : byte)
DEFINE(int, to_upper, (int byte), crt_islower(byte) ? byte + 'A' - 'a' : byte)
DEFINE(WCHAR, towlower, (WCHAR unit), (WCHAR)crt_to_lower(unit))
DEFINE(WCHAR, towupper, (WCHAR unit), (WCHAR)crt_to_upper(unit))
DEFINE(const void *, class_table, (void), class_table)
DEFINE(const void *, get_class_table_address, (void), &class_table)

/* ---- The locale ---- */

static const void *set_locale(const char *name, bool is_wide)
{
    if (name && *name && strcmp(name, "C") != 0)
        return nullptr;
    return is_wide ? (const void *)u"C" : "C";
}

static CDECL const void *crt_localeconv(void)
{
    static const struct {
        const char *texts[10];
        char counts[8];
        const WCHAR *wide_texts[8];
    } conventions = {
        {".", "", "", "", "", "", "", "", "", ""},
        {CHAR_MAX, CHAR_MAX, CHAR_MAX, CHAR_MAX, CHAR_MAX, CHAR_MAX, CHAR_MAX, CHAR_MAX},
        {u".", u"", u"", u"", u"", u"", u"", u""},
    };
    return &conventions;
}

DEFINE_BOTH(const void *, setlocale, wsetlocale, (UNUSED int category, const void *name),
            set_locale(NARROW(name), is_wide))
DEFINE(int, zero, (void), 0)
DEFINE(int, mb_cur_max, (void), mb_cur_max)
DEFINE(int *, get_mb_cur_max_address, (void), &mb_cur_max)

/* ---- In that locale, a byte is the character of the same number ---- */

static size_t convert_string(void *target, const void *source, size_t capacity, bool is_to_wide)
{
    size_t count = 0;
    for (; !target || count < capacity; count++) {
        unsigned unit = windows_get_unit(source, count, !is_to_wide);
        if (unit > UINT8_MAX) {
            errno = CRT_EILSEQ;
            return SIZE_MAX;
        }
        if (target)
            windows_set_unit(target, count, unit, is_to_wide);
        if (unit == 0)
            break;
    }
    return count;
}

static int convert_string_checked(size_t *size, void *target, size_t capacity, const void *source,
                                  size_t limit, bool is_to_wide)
{
    size_t length = windows_get_length(source, target ? limit : SIZE_MAX, !is_to_wide);
    int error = 0;
    if (target && length >= capacity) {
        error = limit == SIZE_MAX && capacity ? CRT_STRUNCATE : msvcrt_set_errno(ERANGE);
        length = error == CRT_STRUNCATE ? capacity - 1 : 0;
    }
    if (convert_string(target, source, length, is_to_wide) == SIZE_MAX)
        return CRT_EILSEQ;
    if (target && capacity)
        windows_set_unit(target, length, 0, is_to_wide);
    if (size)
        *size = length + 1;
    return error;
}

static CDECL int crt_mbtowc(WCHAR *unit, const uint8_t *bytes, size_t count)
{
    if (!bytes || count == 0)
        return 0;
    if (unit)
        *unit = *bytes;
    return *bytes != 0;
}

static CDECL int crt_wctomb(char *bytes, WCHAR unit)
{
    if (!bytes)
        return 0;
    return convert_string(bytes, &unit, 1, false) == SIZE_MAX ? -1 : 1;
}

DEFINE_BOTH(size_t, wcstombs, mbstowcs, (void *target, const void *source, size_t capacity),
            convert_string(target, source, capacity, is_wide))
DEFINE_BOTH(int, wcstombs_s, mbstowcs_s,
            (size_t *size, void *target, size_t capacity, const void *source, size_t limit),
            convert_string_checked(size, target, capacity, source, limit, is_wide))
DEFINE(int, mblen, (const uint8_t *bytes, size_t count), crt_mbtowc(nullptr, bytes, count))
DEFINE(size_t, mbrtowc, (WCHAR * unit, const uint8_t *bytes, size_t count),
       (bytes && count == 0) ? (size_t)-2 : (size_t)crt_mbtowc(unit, bytes, count))
DEFINE(size_t, mbrlen, (const uint8_t *bytes, size_t count), crt_mbrtowc(nullptr, bytes, count))
DEFINE(size_t, wcrtomb, (char *bytes, WCHAR unit), bytes ? (size_t)crt_wctomb(bytes, unit) : 1)
DEFINE(WCHAR, btowc, (int byte), byte == EOF ? CRT_WEOF : (uint8_t)byte)
DEFINE(int, wctob, (WCHAR unit), unit > UINT8_MAX ? EOF : unit)

const windows_export msvcrt_characters_exports[] = {
    // clang-format off
    EACH_CLASS(EXPORT_CLASS)
    // clang-format on
    CRT(iswctype),
    CRT_(isctype),
    CRT_AS(isblank, is_blank),
    CRT_AS(__isascii, is_ascii),
    CRT_AS(__toascii, to_ascii),
    CRT_AS(tolower, to_lower),
    CRT_AS(toupper, to_upper),
    CRT_AS(_tolower, to_lower),
    CRT_AS(_toupper, to_upper),
    CRT(towlower),
    CRT(towupper),
    EXPORT_AS("_ctype", classes),
    EXPORT_AS("_pctype", &class_table),
    EXPORT_AS("_pwctype", &class_table),
    CRT_AS(__pctype_func, class_table),
    CRT_AS(__p__pctype, get_class_table_address),
    CRT(setlocale),
    CRT_(wsetlocale),
    CRT(localeconv),
    EXPORT_AS("__mb_cur_max", &mb_cur_max),
    CRT_AS(___mb_cur_max_func, mb_cur_max),
    CRT_AS(__p___mb_cur_max, get_mb_cur_max_address),
    CRT_AS(___lc_codepage_func, zero),
    CRT_AS(_getmbcp, zero),
    CRT_AS(_ismbblead, zero),
    CRT_AS(isleadbyte, zero),
    CRT(mbtowc),
    CRT(wctomb),
    CRT(mblen),
    CRT(wcstombs),
    CRT(mbstowcs),
    CRT(wcstombs_s),
    CRT(mbstowcs_s),
    CRT(mbrtowc),
    CRT(mbrlen),
    CRT(wcrtomb),
    CRT(btowc),
    CRT(wctob),
    CRT_AS(iswascii, is_ascii),
    CRT_AS(is_wctype, iswctype),
    CRT_(_iscsym),
    CRT_(_iscsymf),
    {0},
};
