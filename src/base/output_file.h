/* Output files that appear whole or not at all.
 *
 * The bytes go to a new file that gets its name only when it is complete, by one atomic rename. So
 * a failure leaves no half-written output, the path never ceases to exist, and a program that is
 * running from the old file is not disturbed. A device or pipe is never replaced. A writable file
 * whose name cannot be replaced is overwritten, once the output is complete.
 *
 * Functions return 0 or an errno value. */
#pragma once

#include "base/string_view.h"

#include <stdint.h>
#include <sys/types.h>

typedef enum : uint8_t {
    OUTPUT_NAMELESS,
    OUTPUT_IN_PLACE,         /* a device, such as /dev/null */
    OUTPUT_COPIED_TO_STREAM, /* from memory, to a pipe, a terminal or an inherited descriptor */
    OUTPUT_COPIED_TO_FILE,   /* from memory, where no nameless file can be created */
} output_route;

typedef struct {
    int descriptor; /* it can seek */
    int stream;
    output_route route;
    bool replaces; /* a regular file was at the path */
    mode_t mode;
    char *path;
} lode_output;

/* The mode is 0666, or 0777 for an executable; the umask applies. A file that is replaced passes on
 * its own permissions instead, unless `mode` is 0600. */
int output_open(lode_output *output, const char *path, mode_t mode);
int output_append(lode_output *output, lode_string bytes);

/* One of these two ends every opened output. */
int output_commit(lode_output *output);
void output_abandon(lode_output *output);

/* Commits if `error` is 0, and otherwise abandons the output and returns that. */
int output_finish(lode_output *output, int error);

/* Open, append and commit. */
int output_write_file(const char *path, lode_string bytes, mode_t mode);

/* Whether the one output would replace the other. */
bool output_paths_collide(const char *first_path, const char *second_path);
