/* Finds loaded objects by name or by inode, in a hash table. The caller holds the lock. */
#pragma once

#include "dl/object.h"

/* Enters the object's DT_SONAME, path and inode. */
void dl_index_add(dl_object *object);

/* Enters another name. Without memory, that name is only searched for again. */
void dl_index_add_alias(dl_object *object, const char *name);

void dl_index_remove(dl_object *object);

/* Both return the first match that the namespace can see, or NULL. */
dl_object *dl_index_find_name(const dl_namespace *namespace, const char *name);
dl_object *dl_index_find_file(const dl_namespace *namespace, const struct stat *status);
