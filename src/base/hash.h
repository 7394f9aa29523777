/* The one hash function for names and contents. */
#pragma once

#include "base/string_view.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

static inline uint64_t hash_string(lode_string string)
{
    return XXH3_64bits(string.data, string.size);
}
