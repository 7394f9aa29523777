/* The directory of the loader's cache: private, bounded in size, and written atomically. */
#pragma once

#include "base/string_view.h"

#include <limits.h>
#include <stdint.h>

typedef struct {
    char path[PATH_MAX]; /* of the entry */
    size_t directory_size;
} cache_path;

/* False if the user has no home. */
bool cache_find_path(cache_path *location, uint64_t name);

/* Maps the entry, or gives nothing. */
lode_string cache_read(const cache_path *location);

/* False if an entry could not be written there. */
bool cache_prepare_directory(const cache_path *location);
bool cache_write(const cache_path *location, lode_string entry);

/* Overwrites the end of an entry, if it still has that size. */
void cache_amend(const cache_path *location, size_t offset, lode_string bytes);
