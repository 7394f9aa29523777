/* dlsym on an opened library, without a version. */
#pragma once

#include "dl/object.h"

/* Looks in the library, then in those that it needs. */
void *dl_look_up_export(dl_object *head, const char *name, lode_dl_error *error);
