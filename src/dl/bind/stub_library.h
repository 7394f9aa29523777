/* Two operations must update every thread, which only glibc can do without a race: giving a library
 * from dlopen a static TLS block, and making the stacks executable. So glibc loads a stub shared
 * object, built in memory, that has the same requirement. */
#pragma once

#include "dl/object.h"

/* Sets the object's TLS offset. Returns false if glibc's static TLS surplus is used up. */
bool dl_allocate_static_tls_by_stub(dl_object *object);
void dl_close_stub(dl_object *object);

bool dl_make_stacks_executable(void);
