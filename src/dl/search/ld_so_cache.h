/* /etc/ld.so.cache: the index of installed libraries that ldconfig writes. */
#pragma once

#include "base/string_view.h"
#include "dl/search/hwcaps.h"

/* Writes the paths that the cache has for a name, the best for this hardware first, and returns
 * their number. They may be for any machine. A malformed cache has none. */
size_t dl_find_in_ld_so_cache(lode_string cache, const char *name, const dl_hwcaps *hwcaps,
                              const char **paths, size_t capacity);
