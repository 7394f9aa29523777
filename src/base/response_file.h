/* Response files: the argument "@FILE" expands to the arguments in FILE.
 *
 * White space separates arguments; quotes and backslashes work as in the GNU tools. Response files
 * may be nested. */
#pragma once

#include "base/arena.h"
#include "base/diagnostics.h"
#include "base/input_file.h"

/* The files that were read. They are closed, and serve only file_is_at(). */
typedef VECTOR(lode_file) response_files;

/* Both argument lists end with NULL. A file that cannot be read is reported and skipped. */
char **response_expand(char *const *arguments, response_files *files, lode_arena *arena,
                       lode_report *report);

/* The text of one file, with a zero byte after it. Empty after an error. */
lode_string response_read(const char *path, response_files *files, lode_arena *arena,
                          lode_report *report);

/* Reports an error if a path names one of the files, or the same as another. A path may be NULL. */
void response_check_outputs(const response_files *files, const char *const *paths, size_t count,
                            lode_report *report);
