/* The environment that makes a program load lode-exec.so. Nothing here allocates, since programs
 * call execve after vfork. */
#pragma once

#include <stddef.h>

#define EXEC_LIBRARY_NAME "lode-exec.so"

/* How many bytes exec_build_environment() needs. */
size_t exec_get_environment_size(char *const *environment, const char *lode_directory);

/* Builds in `buffer` a copy of `environment`, which may be NULL, that preloads the library in
 * `lode_directory` or, without `preloads`, does not. */
char **exec_build_environment(void *buffer, char *const *environment, const char *lode_directory,
                              bool preloads);
