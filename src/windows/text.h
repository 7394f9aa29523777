/* Strings and paths between Windows and Linux. The "ANSI" code page is UTF-8 here, so only UTF-16
 * needs converting. A `void *` with `is_wide` is a string of either kind. */
#pragma once

#include "base/buffer.h"
#include "windows/api.h"

#include <limits.h>

enum {
    WINDOWS_REPLACEMENT = 0xfffd,
    WINDOWS_INVALID = 0x110000, /* a decoder's result for an invalid sequence */
};

static inline unsigned windows_get_unit(const void *text, size_t index, bool is_wide)
{
    return is_wide ? ((const WCHAR *)text)[index] : ((const uint8_t *)text)[index];
}

static inline void windows_set_unit(void *text, size_t index, unsigned unit, bool is_wide)
{
    if (is_wide)
        ((WCHAR *)text)[index] = (WCHAR)unit;
    else
        ((uint8_t *)text)[index] = (uint8_t)unit;
}

static inline size_t windows_get_unit_size(bool is_wide)
{
    return is_wide ? sizeof(WCHAR) : 1;
}

/* In units, and no more than the limit. */
size_t windows_get_length(const void *text, size_t limit, bool is_wide);

/* As strncmp does. */
int windows_compare_text(const void *left, const void *right, size_t limit, bool ignores_case,
                         bool is_wide);

/* These return the modified text. At most `limit` units are copied, then a terminator. */
void *windows_copy_text(void *target, const void *source, size_t limit, bool is_wide);
void *windows_append_text(void *target, const void *source, size_t limit, bool is_wide);
void *windows_change_case(void *text, int (*change)(int), bool is_wide); /* of ASCII */

/* Of the character that starts with this byte; 1 if none does. */
size_t windows_get_utf8_size(uint8_t first);
bool windows_is_high_surrogate(uint32_t unit);

/* These two consume one character from `text`, which must not be empty. */
uint32_t windows_decode_utf8(lode_string *text);
uint32_t windows_decode_utf16(const WCHAR **text, const WCHAR *end);

void windows_append_character(lode_buffer *out, uint32_t character, bool is_wide);

/* Both return false if they had to replace something invalid. */
bool windows_append_as_utf8(lode_buffer *out, const void *text, size_t count, bool is_wide);
bool windows_append_from_utf8(lode_buffer *out, lode_string text, bool is_wide);

/* Release these with free(). */
char *windows_duplicate_as_utf8(const void *text, bool is_wide);
void *windows_duplicate_text(const char *text, bool is_wide);

/* Returns the length if `text` fits with its terminator. Otherwise leaves `buffer` unchanged, and
 * returns the required capacity. */
DWORD windows_copy_to_buffer(const char *text, void *buffer, size_t capacity, bool is_wide);

/* ---- Names and paths. An overlong one is truncated to a length that Linux rejects. ---- */

typedef struct {
    char text[PATH_MAX + 1];
} windows_name_buffer;

/* NULL stays NULL. */
const char *windows_convert_name(const void *text, bool is_wide, windows_name_buffer *buffer);

/* Any drive is Linux's root, and a name that does not exist matches one in another letter case. */
const char *windows_get_host_path(const void *path, bool is_wide, windows_name_buffer *buffer);

/* Absolute, and in Windows' form: "Z:\home\me". Links are not followed. */
const char *windows_get_full_path(const char *path, windows_name_buffer *buffer);

/* The results last until the end of the block. The first two need an `is_wide`. */
#define NARROW(text) windows_convert_name(text, is_wide, &(windows_name_buffer){0})
#define HOST_PATH(path) windows_get_host_path(path, is_wide, &(windows_name_buffer){0})
#define FULL_PATH(path) windows_get_full_path(path, &(windows_name_buffer){0})

/* What follows the last separator. */
const char *windows_get_base_name(const char *path);
