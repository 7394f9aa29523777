/* Named events, mutexes and semaphores, which all the Windows programs of one user share. The
 * caller holds windows_objects_lock. */
#pragma once

#include "windows/handle.h"

typedef enum {
    NAME_IS_NEW,
    NAME_EXISTS, /* in another process; the object now has the state that it has there */
    NAME_HAS_OTHER_KIND,
    NAME_IS_ABSENT,
    NAME_IS_UNAVAILABLE, /* with errno */
} name_status;

/* Enters an object that this process does not have yet. Without `creates`, only if it exists. */
name_status windows_register_name(windows_object *object, bool creates);
void windows_unregister_name(windows_object *object);

/* Between these two, the state of the named ones among the objects is current, and only this
 * process can change it. The first returns whether there are any. */
bool windows_load_shared_state(windows_object *const *objects, size_t count);
void windows_store_shared_state(windows_object *const *objects, size_t count);
