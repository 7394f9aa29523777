/* A Windows program receives one command line, and splits it into arguments itself. */
#pragma once

#include "base/buffer.h"

/* Quotes a NULL-terminated array of arguments so that splitting restores them. The caller frees the
 * result. */
char *windows_join_command_line(char *const *words);

/* Returns the argument count. The arguments are stored consecutively, each with a terminator. */
int windows_split_command_line(const char *line, lode_buffer *words);
