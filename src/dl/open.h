/* Loads a library by name, with its dependencies, and relocates and initializes them. */
#pragma once

#include "dl/process.h"

typedef struct {
    dl_namespace *namespace;
    dl_object *caller; /* whose run paths count; may be NULL */
    const char *name;
    int mode;          /* dlopen's; 0 for a library that another file needs */
    const void *bytes; /* of the file, if it is in memory */
    size_t size;
} dl_request;

/* NULL after an error, and without one if RTLD_NOLOAD finds nothing. These two take the lock. */
dl_object *dl_open(const dl_request *request, lode_dl_error *error);
bool dl_close(dl_object *object, lode_dl_error *error);

/* ---- The steps, for the host, which takes them for the program ---- */

/* Gives the object that the name stands for, which is mapped if it is new. */
dl_object *dl_find_or_load(const dl_request *request, lode_dl_error *error);

/* Loads all dependencies of the object, after `first_needs`, which may be NULL. Sets its
 * `search_list` and `init_order`. */
bool dl_build_search_list(dl_object *head, const dl_scope *first_needs, lode_dl_error *error);

/* Of each object that is not relocated yet. One with cached relocations was checked before. */
bool dl_check_versions(const dl_scope *search_list, lode_dl_error *error);

/* Checks the versions, registers the TLS blocks, and makes the stacks executable if required. */
bool dl_prepare_search_list(const dl_scope *search_list, lode_dl_error *error);
