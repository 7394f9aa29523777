/* The replacements for glibc's <dlfcn.h> functions, which do not know the objects that lode loads.
 */
#pragma once

#include "dl/object.h"

#include <dlfcn.h>

void dl_replace_dlfcn_functions(void);

/* Looks a name up in an opened object's search list. NULL is also the address of some symbols. */
bool dl_look_up_in(dl_object *object, const char *name, const char *version, void **address,
                   lode_dl_error *error);

/* As dladdr1, _dl_find_object and dl_iterate_phdr, for our objects and glibc's. */
int dl_get_address_info(const void *address, Dl_info *info, void **extra, int flags);
int dl_find_eh_frame(void *address, struct dl_find_object *result);
int dl_iterate_objects(int (*visit)(struct dl_phdr_info *info, size_t size, void *context),
                       void *context);

int dl_get_information(dl_object *object, int request, void *result, lode_dl_error *error);

void dl_replace_backtrace_functions(void);
