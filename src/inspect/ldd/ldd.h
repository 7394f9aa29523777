/* ldd: the libraries that a file would be loaded with, found by the dynamic linker's own search.
 * Nothing is executed, so the file may be for any machine. */
#pragma once

#include "inspect/output/stream.h"

typedef struct {
    const char *const *paths;
    size_t path_count;
    const char *root; /* may be NULL */
    bool shows_tree;
    bool shows_versions;
} ldd_options;

void ldd_print(record_stream *out, const ldd_options *options);
