/* The contents of /etc/ld.so.cache. A path that is found must end within them. */
#include "fuzz.h"

#include "base/compiler.h"
#include "dl/search/ld_so_cache.h"

void fuzz(lode_string input)
{
    static const dl_hwcaps hwcaps = {{"glibc-hwcaps/x86-64-v2/"}, .count = 1, .level_count = 1};
    const char *paths[4];
    size_t count = dl_find_in_ld_so_cache(input, "libsmall.so.1", &hwcaps, paths, COUNT_OF(paths));
    for (size_t index = 0; index < count; index++)
        require(strlen(paths[index]) < input.size);
}
