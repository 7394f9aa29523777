/* Strings that carry their length, and so can point into a mapped file. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

typedef struct {
    const char *data;
    size_t size;
} lode_string;

#define STRING(literal) ((lode_string){"" literal, sizeof(literal) - 1})

/* The two arguments that printf's "%.*s" takes. */
#define STRING_ARGS(string) (int)(string).size, (string).data

static inline lode_string string_from(const char *terminated)
{
    return (lode_string){terminated, strlen(terminated)};
}

/* The part from `start` up to `end`, both within the string. */
static inline lode_string string_slice(lode_string string, size_t start, size_t end)
{
    return (lode_string){string.data + start, end - start};
}

static inline lode_string string_skip(lode_string string, size_t count)
{
    return string_slice(string, count, string.size);
}

static inline bool string_starts_with(lode_string string, lode_string prefix)
{
    return string.size >= prefix.size &&
           (prefix.size == 0 || memcmp(string.data, prefix.data, prefix.size) == 0);
}

static inline bool string_equal(lode_string left, lode_string right)
{
    return left.size == right.size && string_starts_with(left, right);
}

static inline bool string_ends_with(lode_string string, lode_string suffix)
{
    return string.size >= suffix.size &&
           string_equal(string_skip(string, string.size - suffix.size), suffix);
}

static inline bool string_equal_any_case(lode_string left, lode_string right)
{
    return left.size == right.size &&
           (left.size == 0 || strncasecmp(left.data, right.data, left.size) == 0);
}
