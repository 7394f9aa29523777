/* Code pages, and kernel32's own string functions. */
#include "windows/handle.h"
#include "windows/text.h"

#include <ctype.h>

enum {
    CP_WINDOWS_1252 = 1252,
    CP_ASCII = 20127,
    CP_LATIN_1 = 28591,
    CP_UTF8 = 65001,
    LAST_DEFAULT_PAGE = 3, /* the numbers up to this one stand for the system's pages */
    MB_ERR_INVALID_CHARS = 0x8,
    WC_ERR_INVALID_CHARS = 0x80,
    LOCALE_ENGLISH_US = 0x409,
};

/* Where Windows-1252 departs from Latin-1: the bytes from 0x80 on. */
static const WCHAR extras_of_1252[] = u"€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8dŽ\x8f\x90‘’“”•–—˜™š›œ\x9džŸ";

/* ---- Code pages ---- */

static bool is_utf8(DWORD page)
{
    return page <= LAST_DEFAULT_PAGE || page == CP_UTF8;
}

static WINAPI BOOL IsValidCodePage(DWORD page)
{
    return is_utf8(page) || page == CP_WINDOWS_1252 || page == CP_LATIN_1 || page == CP_ASCII;
}

static uint32_t decode_byte(uint8_t byte, DWORD page)
{
    if (page == CP_WINDOWS_1252 && byte >= 0x80 && byte < 0xa0)
        return extras_of_1252[byte - 0x80];
    return page == CP_ASCII ? byte & 0x7fU : byte;
}

/* -1 if the page has none. */
static int encode_character(uint32_t character, DWORD page)
{
    for (int byte = character < 0x80 ? (int)character : 0x80; byte <= UINT8_MAX; byte++) {
        if (decode_byte((uint8_t)byte, page) == character)
            return byte;
    }
    return -1;
}

/* Frees `text`. If `capacity` is 0, only returns its length. */
static int return_converted_text(lode_buffer *text, bool is_valid, void *buffer, int capacity,
                                 bool is_wide)
{
    int count = (int)(text->count / windows_get_unit_size(is_wide));
    if (!is_valid)
        count = windows_set_error(ERROR_NO_UNICODE_TRANSLATION);
    else if (capacity && count > capacity)
        count = windows_set_error(ERROR_INSUFFICIENT_BUFFER);
    else if (capacity)
        memcpy(buffer, text->items, text->count);
    VECTOR_FREE(text);
    return count;
}

static size_t get_source_length(const void *source, int count, bool is_wide)
{
    return count < 0 ? windows_get_length(source, SIZE_MAX, is_wide) + 1 : (size_t)count;
}

static WINAPI int MultiByteToWideChar(DWORD page, DWORD flags, const char *source, int count,
                                      WCHAR *buffer, int capacity)
{
    if (!IsValidCodePage(page) || !source || count == 0)
        return windows_set_error(ERROR_INVALID_PARAMETER);
    lode_string bytes = {source, get_source_length(source, count, false)};
    lode_buffer text = {0};
    bool is_valid = !is_utf8(page) || windows_append_from_utf8(&text, bytes, true);
    for (size_t index = 0; !is_utf8(page) && index < bytes.size; index++)
        windows_append_character(&text, decode_byte((uint8_t)source[index], page), true);
    return return_converted_text(&text, is_valid || !(flags & MB_ERR_INVALID_CHARS), buffer,
                                 capacity, true);
}

static WINAPI int WideCharToMultiByte(DWORD page, DWORD flags, const WCHAR *source, int count,
                                      char *buffer, int capacity, const char *substitute,
                                      BOOL *has_substituted)
{
    if (!IsValidCodePage(page) || !source || count == 0)
        return windows_set_error(ERROR_INVALID_PARAMETER);
    size_t length = get_source_length(source, count, true);
    lode_buffer text = {0};
    bool is_valid = !is_utf8(page) || windows_append_as_utf8(&text, source, length, true);
    for (size_t index = 0; !is_utf8(page) && index < length; index++) {
        int byte = encode_character(source[index], page);
        is_valid &= byte >= 0;
        VECTOR_PUSH(&text, (char)(byte >= 0 ? byte : *(substitute ? substitute : "?")));
    }
    if (has_substituted)
        *has_substituted = !is_valid;
    return return_converted_text(&text, is_valid || !(flags & WC_ERR_INVALID_CHARS), buffer,
                                 capacity, false);
}

static WINAPI DWORD GetACP(void)
{
    return CP_UTF8;
}

static WINAPI BOOL GetCPInfo(DWORD page, DWORD info[5])
{
    memset(info, 0, 5 * sizeof *info);
    info[0] = is_utf8(page) ? 4 : 1;
    info[1] = '?';
    return IsValidCodePage(page) || windows_set_error(ERROR_INVALID_PARAMETER);
}

/* None of these pages is a double-byte one. */
static WINAPI BOOL IsDBCSLeadByte(UNUSED uint8_t byte)
{
    return false;
}

static WINAPI BOOL IsDBCSLeadByteEx(UNUSED DWORD page, uint8_t byte)
{
    return IsDBCSLeadByte(byte);
}

static WINAPI BOOL AreFileApisANSI(void)
{
    return true;
}

static WINAPI DWORD get_locale(void)
{
    return LOCALE_ENGLISH_US;
}

/* ---- Strings ---- */

/* Dictionary order: case only breaks a tie, with lower case first. */
static int compare_strings(const void *left, const void *right, bool ignores_case, bool is_wide)
{
    if (!left || !right) /* which comes before any text */
        return (left != nullptr) - (right != nullptr);
    int order = windows_compare_text(left, right, SIZE_MAX, true, is_wide);
    if (order == 0 && !ignores_case)
        order = windows_compare_text(right, left, SIZE_MAX, false, is_wide);
    return (order > 0) - (order < 0);
}

/* A string pointer with a small value is a single character. */
static void *change_case(void *text, int (*change)(int), bool is_wide)
{
    uintptr_t number = (uintptr_t)text;
    if (number <= UINT16_MAX)
        return number < 0x80 ? (void *)(intptr_t)change((int)number) : text;
    return windows_change_case(text, change, is_wide);
}

DEFINE_A_W(int, lstrlen, (const void *text),
           text ? (int)windows_get_length(text, SIZE_MAX, is_wide) : 0)
DEFINE_A_W(void *, lstrcpy, (void *target, const void *source),
           windows_copy_text(target, source, SIZE_MAX, is_wide))
DEFINE_A_W(void *, lstrcpyn, (void *target, const void *source, DWORD capacity),
           capacity ? windows_copy_text(target, source, capacity - 1, is_wide) : target)
DEFINE_A_W(void *, lstrcat, (void *target, const void *source),
           windows_append_text(target, source, SIZE_MAX, is_wide))
DEFINE_A_W(int, lstrcmp, (const void *left, const void *right),
           compare_strings(left, right, false, is_wide))
DEFINE_A_W(int, lstrcmpi, (const void *left, const void *right),
           compare_strings(left, right, true, is_wide))
DEFINE_A_W(void *, CharUpper, (void *text), change_case(text, toupper, is_wide))
DEFINE_A_W(void *, CharLower, (void *text), change_case(text, tolower, is_wide))

static WINAPI void RtlMoveMemory(void *target, const void *source, size_t size)
{
    memmove(target, source, size);
}

static WINAPI void RtlFillMemory(void *target, size_t size, uint8_t byte)
{
    memset(target, byte, size);
}

static WINAPI void RtlZeroMemory(void *target, size_t size)
{
    memset(target, 0, size);
}

/* Rounds to the nearest; -1 if there is no such number in 32 bits. */
static WINAPI int MulDiv(int left, int right, int divisor)
{
    if (divisor == 0)
        return -1;
    int64_t product = (int64_t)left * right;
    int64_t half = llabs(divisor) / 2;
    int64_t result = (product < 0 ? product - half : product + half) / divisor;
    return result == (int)result ? (int)result : -1;
}

static WINAPI BOOL set_console_code_page(DWORD code_page)
{
    return code_page == CP_UTF8 || windows_set_error(ERROR_NOT_SUPPORTED);
}

const windows_export kernel32_strings_exports[] = {
    EXPORT(IsValidCodePage),
    EXPORT(MultiByteToWideChar),
    EXPORT(WideCharToMultiByte),
    EXPORT(GetACP),
    EXPORT_AS("GetOEMCP", GetACP),
    EXPORT_AS("GetConsoleCP", GetACP),
    EXPORT_AS("GetConsoleOutputCP", GetACP),
    EXPORT_AS("SetConsoleCP", set_console_code_page),
    EXPORT_AS("SetConsoleOutputCP", set_console_code_page),
    EXPORT(GetCPInfo),
    EXPORT(IsDBCSLeadByte),
    EXPORT(IsDBCSLeadByteEx),
    EXPORT(AreFileApisANSI),
    EXPORT_AS("GetThreadLocale", get_locale),
    EXPORT_AS("GetUserDefaultLCID", get_locale),
    EXPORT_AS("GetUserDefaultLangID", get_locale),
    EXPORT_A_W(lstrlen),
    EXPORT_A_W(lstrcpy),
    EXPORT_A_W(lstrcpyn),
    EXPORT_A_W(lstrcat),
    EXPORT_A_W(lstrcmp),
    EXPORT_A_W(lstrcmpi),
    EXPORT_AS("lstrlen", lstrlenA),
    EXPORT_AS("lstrcpy", lstrcpyA),
    EXPORT_AS("lstrcat", lstrcatA),
    EXPORT_AS("lstrcmp", lstrcmpA),
    EXPORT_A_W(CharUpper),
    EXPORT_A_W(CharLower),
    EXPORT(RtlMoveMemory),
    EXPORT(RtlFillMemory),
    EXPORT(RtlZeroMemory),
    EXPORT(MulDiv),
    {0},
};
