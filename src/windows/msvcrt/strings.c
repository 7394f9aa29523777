/* Memory and strings. Linux's wide characters have 32 bits, so its wide functions are no help. */
#include "windows/msvcrt/msvcrt.h"

#include <ctype.h>
#include <unistd.h>

#define TRUNCATE SIZE_MAX

/* Some programs count on -1, 0 or 1. */
static int get_sign(int order)
{
    return (order > 0) - (order < 0);
}

static char *get_unit_address(const void *text, size_t index, bool is_wide)
{
    return (char *)text + index * windows_get_unit_size(is_wide);
}

static size_t get_length(const void *text, bool is_wide)
{
    return windows_get_length(text, SIZE_MAX, is_wide);
}

/* ---- Memory ---- */

/* Microsoft's memcpy allows the two to overlap. */
DEFINE(void *, memmove, (void *target, const void *source, size_t size),
       memmove(target, source, size))
DEFINE(void *, memset, (void *target, int byte, size_t size), memset(target, byte, size))
DEFINE(const void *, memchr, (const void *bytes, int byte, size_t size), memchr(bytes, byte, size))
DEFINE(int, memcmp, (const void *left, const void *right, size_t size),
       get_sign(memcmp(left, right, size)))
DEFINE(void *, memccpy, (void *target, const void *source, int last, size_t size),
       memccpy(target, source, last, size))

static CDECL int crt_memmove_s(void *target, size_t capacity, const void *source, size_t size)
{
    if (size > capacity)
        return msvcrt_set_errno(ERANGE);
    memmove(target, source, size);
    return 0;
}

static CDECL int crt_memicmp(const uint8_t *left, const uint8_t *right, size_t size)
{
    int order = 0;
    for (size_t index = 0; index < size && order == 0; index++)
        order = tolower(left[index]) - tolower(right[index]);
    return order;
}

/* ---- Copying ---- */

static void *copy_padded(void *target, const void *source, size_t count, bool is_wide)
{
    size_t unit_size = windows_get_unit_size(is_wide);
    size_t length = windows_get_length(source, count, is_wide);
    memmove(target, source, length * unit_size);
    memset(get_unit_address(target, length, is_wide), 0, (count - length) * unit_size);
    return target;
}

static int copy_checked(void *target, size_t capacity, size_t start, const void *source,
                        size_t limit, bool is_wide)
{
    if (!target || !source || start >= capacity)
        return msvcrt_set_errno(EINVAL);
    bool fits = windows_get_length(source, limit, is_wide) < capacity - start;
    if (!fits && limit != TRUNCATE) {
        windows_set_unit(target, 0, 0, is_wide);
        return msvcrt_set_errno(ERANGE);
    }
    windows_copy_text(get_unit_address(target, start, is_wide), source,
                      fits ? limit : capacity - start - 1, is_wide);
    return fits ? 0 : CRT_STRUNCATE;
}

static void *duplicate_string(const void *text, bool is_wide)
{
    void *copy =
        text ? calloc(get_length(text, is_wide) + 1, windows_get_unit_size(is_wide)) : nullptr;
    return copy ? windows_copy_text(copy, text, SIZE_MAX, is_wide) : nullptr;
}

static size_t transform_string(void *target, const void *source, size_t capacity, bool is_wide)
{
    size_t length = get_length(source, is_wide);
    if (length < capacity)
        windows_copy_text(target, source, length, is_wide);
    return length;
}

#define TARGET_SOURCE void *target, const void *source
#define TARGET_CAPACITY_SOURCE void *target, size_t capacity, const void *source

DEFINE_BOTH(void *, strcpy, wcscpy, (TARGET_SOURCE),
            windows_copy_text(target, source, SIZE_MAX, is_wide))
DEFINE_BOTH(void *, strcat, wcscat, (TARGET_SOURCE),
            windows_append_text(target, source, SIZE_MAX, is_wide))
DEFINE_BOTH(void *, strncpy, wcsncpy, (TARGET_SOURCE, size_t count),
            copy_padded(target, source, count, is_wide))
DEFINE_BOTH(void *, strncat, wcsncat, (TARGET_SOURCE, size_t limit),
            windows_append_text(target, source, limit, is_wide))
DEFINE_BOTH(size_t, strxfrm, wcsxfrm, (TARGET_SOURCE, size_t capacity),
            transform_string(target, source, capacity, is_wide))
DEFINE_BOTH(void *, strdup, wcsdup, (const void *text), duplicate_string(text, is_wide))
DEFINE_BOTH(int, strcpy_s, wcscpy_s, (TARGET_CAPACITY_SOURCE),
            copy_checked(target, capacity, 0, source, capacity, is_wide))
DEFINE_BOTH(int, strncpy_s, wcsncpy_s, (TARGET_CAPACITY_SOURCE, size_t limit),
            copy_checked(target, capacity, 0, source, limit, is_wide))
DEFINE_BOTH(int, strcat_s, wcscat_s, (TARGET_CAPACITY_SOURCE),
            copy_checked(target, capacity, windows_get_length(target, capacity, is_wide), source,
                         capacity, is_wide))
DEFINE_BOTH(int, strncat_s, wcsncat_s, (TARGET_CAPACITY_SOURCE, size_t limit),
            copy_checked(target, capacity, windows_get_length(target, capacity, is_wide), source,
                         limit, is_wide))

/* ---- Measuring and comparing ---- */

#define LEFT_RIGHT const void *left, const void *right

DEFINE_BOTH(size_t, strlen, wcslen, (const void *text), get_length(text, is_wide))
DEFINE_BOTH(size_t, strnlen, wcsnlen, (const void *text, size_t limit),
            windows_get_length(text, limit, is_wide))
DEFINE_BOTH(int, strcmp, wcscmp, (LEFT_RIGHT),
            get_sign(is_wide ? windows_compare_text(left, right, SIZE_MAX, false, true)
                             : strcmp(left, right)))
DEFINE_BOTH(int, strncmp, wcsncmp, (LEFT_RIGHT, size_t limit),
            get_sign(is_wide ? windows_compare_text(left, right, limit, false, true)
                             : strncmp(left, right, limit)))
DEFINE_BOTH(int, stricmp, wcsicmp, (LEFT_RIGHT),
            windows_compare_text(left, right, SIZE_MAX, true, is_wide))
DEFINE_BOTH(int, strnicmp, wcsnicmp, (LEFT_RIGHT, size_t limit),
            windows_compare_text(left, right, limit, true, is_wide))

/* ---- Searching ---- */

static const WCHAR *find_wide(const WCHAR *text, WCHAR unit, bool finds_last)
{
    const WCHAR *found = nullptr;
    do
        found = *text == unit ? text : found;
    while (*text++ && (finds_last || !found));
    return found;
}

static const WCHAR *find_wide_text(const WCHAR *text, const WCHAR *needle)
{
    size_t length = get_length(needle, true);
    for (; windows_compare_text(text, needle, length, false, true) != 0; text++) {
        if (!*text)
            return nullptr;
    }
    return text;
}

static size_t get_span_length(const void *text, const void *set, bool is_inside, bool is_wide)
{
    if (!is_wide)
        return is_inside ? strspn(text, set) : strcspn(text, set);
    const WCHAR *next = text;
    while (*next && (find_wide(set, *next, false) != nullptr) == is_inside)
        next++;
    return (size_t)(next - (const WCHAR *)text);
}

static void *find_any(const void *text, const void *set, bool is_wide)
{
    size_t index = get_span_length(text, set, false, is_wide);
    return windows_get_unit(text, index, is_wide) ? get_unit_address(text, index, is_wide)
                                                  : nullptr;
}

static void *get_next_token(void *text, const void *separators, void **rest, bool is_wide)
{
    text = text ? text : *rest;
    if (!text)
        return nullptr;
    void *token = get_unit_address(text, get_span_length(text, separators, true, is_wide), is_wide);
    void *end = find_any(token, separators, is_wide);
    if (end)
        windows_set_unit(end, 0, 0, is_wide);
    *rest = end ? get_unit_address(end, 1, is_wide) : nullptr;
    return windows_get_unit(token, 0, is_wide) ? token : nullptr;
}

static _Thread_local void *token_remainders[2]; /* for each width */

#define TEXT_SET const void *text, const void *set

DEFINE_BOTH(const void *, strchr, wcschr, (const void *text, int unit),
            is_wide ? (const void *)find_wide(text, (WCHAR)unit, false) : strchr(text, unit))
DEFINE_BOTH(const void *, strrchr, wcsrchr, (const void *text, int unit),
            is_wide ? (const void *)find_wide(text, (WCHAR)unit, true) : strrchr(text, unit))
DEFINE_BOTH(const void *, strstr, wcsstr, (const void *text, const void *needle),
            is_wide ? (const void *)find_wide_text(text, needle) : strstr(text, needle))
DEFINE_BOTH(size_t, strspn, wcsspn, (TEXT_SET), get_span_length(text, set, true, is_wide))
DEFINE_BOTH(size_t, strcspn, wcscspn, (TEXT_SET), get_span_length(text, set, false, is_wide))
DEFINE_BOTH(void *, strpbrk, wcspbrk, (TEXT_SET), find_any(text, set, is_wide))
DEFINE_BOTH(void *, strtok, wcstok, (void *text, const void *separators),
            get_next_token(text, separators, &token_remainders[is_wide], is_wide))
DEFINE_BOTH(void *, strtok_s, wcstok_s, (void *text, const void *separators, void **rest),
            get_next_token(text, separators, rest, is_wide))

/* ---- Changing in place ---- */

static void *reverse_string(void *text, bool is_wide)
{
    for (size_t low = 0, high = get_length(text, is_wide); low + 1 < high; low++) {
        unsigned unit = windows_get_unit(text, --high, is_wide);
        windows_set_unit(text, high, windows_get_unit(text, low, is_wide), is_wide);
        windows_set_unit(text, low, unit, is_wide);
    }
    return text;
}

DEFINE_BOTH(void *, strlwr, wcslwr, (void *text), windows_change_case(text, tolower, is_wide))
DEFINE_BOTH(void *, strupr, wcsupr, (void *text), windows_change_case(text, toupper, is_wide))
DEFINE_BOTH(int, strlwr_s, wcslwr_s, (void *text), (windows_change_case(text, tolower, is_wide), 0))
DEFINE_BOTH(int, strupr_s, wcsupr_s, (void *text), (windows_change_case(text, toupper, is_wide), 0))
DEFINE(int, swab, (const void *source, void *target, int size), (swab(source, target, size), 0))
DEFINE_BOTH(void *, strrev, wcsrev, (void *text), reverse_string(text, is_wide))
DEFINE(void *, strset, (char *text, int byte), memset(text, byte, strlen(text)))
DEFINE(void *, strnset, (char *text, int byte, size_t limit),
       memset(text, byte, strnlen(text, limit)))

#define BOTH(name) CRT(str##name), CRT(wcs##name)
#define BOTH_(name) CRT_(str##name), CRT_(wcs##name)

const windows_export msvcrt_strings_exports[] = {
    CRT(memmove),
    CRT_AS(memcpy, memmove),
    CRT(memmove_s),
    CRT_AS(memcpy_s, memmove_s),
    CRT(memset),
    CRT(memchr),
    CRT(memcmp),
    CRT_(memccpy),
    CRT_(memicmp),
    BOTH(cpy),
    BOTH(cat),
    BOTH(ncpy),
    BOTH(ncat),
    BOTH(xfrm),
    BOTH_(dup),
    BOTH(cpy_s),
    BOTH(ncpy_s),
    BOTH(cat_s),
    BOTH(ncat_s),
    BOTH(len),
    BOTH(nlen),
    BOTH(cmp),
    BOTH(ncmp),
    BOTH_(icmp),
    BOTH_(nicmp),
    CRT_AS(_strcmpi, stricmp),
    CRT_AS(strcoll, strcmp),
    CRT_AS(wcscoll, wcscmp),
    CRT_AS(_stricoll, stricmp),
    BOTH(chr),
    BOTH(rchr),
    BOTH(str),
    BOTH(spn),
    BOTH(cspn),
    BOTH(pbrk),
    BOTH(tok),
    BOTH(tok_s),
    BOTH_(lwr),
    BOTH_(upr),
    BOTH_(rev),
    CRT_(strset),
    CRT_(strnset),
    BOTH_(lwr_s),
    BOTH_(upr_s),
    CRT_(swab),
    CRT_AS(_strncoll, strncmp),
    CRT_AS(_strnicoll, strnicmp),
    CRT_AS(_wcsicoll, wcsicmp),
    {0},
};
