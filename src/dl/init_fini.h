/* Constructors, destructors and unloading, in glibc's order. All but the last need the lock. */
#pragma once

#include "dl/process.h"

/* Sets `init_order` of an object that has its search list. */
bool dl_sort_search_list(dl_object *head, lode_dl_error *error);

void dl_call_constructors(const dl_object *object, int array_tag, int size_tag);

/* Runs an object's constructors, unless that has begun. */
void dl_run_constructors(dl_object *object);

/* Runs the constructors of every library in `ordered`. A hosted program runs its own, later. */
void dl_run_library_constructors(const dl_scope *ordered);

/* Unloads every object that no open, NODELETE or permanent object reaches. `closed` is the object
 * of a dlclose, or NULL: from glibc 2.39 on, its destructors run first, even in a cycle. */
void dl_unload_unused(dl_object *closed);

/* Runs the remaining destructors, as the process ends. */
void dl_run_all_destructors(void);
