/* Input files, whole and in memory. */
#pragma once

#include "base/string_view.h"

#include <limits.h>
#include <sys/types.h>

typedef struct {
    lode_string contents;
    bool is_mapped;
    dev_t device;
    ino_t inode;
} lode_file;

enum {
    FILE_MAX_STREAM_SIZE = 1 << 30
};

/* Maps a regular file, and reads anything else, such as a pipe. Returns 0 or an errno value, which
 * is EFBIG for a stream that is too long, as /dev/zero is. */
int file_open(lode_file *file, const char *path);
int file_read(lode_file *file, const char *path);          /* never maps it */
int file_open_descriptor(lode_file *file, int descriptor); /* the descriptor stays open */
void file_close(lode_file *file);

/* Whether the path is another name of this file, as when an output would replace an input. */
bool file_is_at(const lode_file *file, const char *path);

/* The absolute path of `name` in the running program's directory. Returns 0 or an errno value. */
int file_beside_program(char path[PATH_MAX], const char *name);
