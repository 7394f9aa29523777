/* How /proc/self/exe can be made to name a program that lode loads into its own process. Programs
 * find their files and restart themselves through that link. */
#pragma once

#include "dl/map_segments.h"

typedef enum {
    EXE_LINK_FIXED,            /* only execve can change it */
    EXE_LINK_BY_CAPABILITY,    /* this process has CAP_CHECKPOINT_RESTORE or CAP_SYS_ADMIN */
    EXE_LINK_BY_USER_NAMESPACE /* a child that shares its memory has them in a new namespace */
} exe_link_method;

#define EXE_LINK_CLONE_FLAGS (CLONE_NEWUSER | CLONE_VM | CLONE_FILES | CLONE_VFORK)

/* Whether the user has execute permission for the file, on a mount that allows execution. */
bool exe_link_can_execute(const dl_image *program);

exe_link_method exe_link_find_method(const dl_image *program);
