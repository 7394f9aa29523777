#include "base/jobserver.h"

#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Before 4.4, make closes the descriptors for most commands but still names them, and by now they
 * may be other files. */
static bool are_ends_of_pipe(int reader, int writer)
{
    struct stat read_end;
    struct stat write_end;
    return fstat(reader, &read_end) == 0 && fstat(writer, &write_end) == 0 &&
           S_ISFIFO(read_end.st_mode) && read_end.st_ino == write_end.st_ino;
}

int jobserver_open(void)
{
    static const char option[] = "--jobserver-auth=";
    const char *value = NULL;
    for (const char *rest = getenv("MAKEFLAGS"); rest && (rest = strstr(rest, option));)
        value = rest += strlen(option);
    if (!value)
        return -1;

    char path[PATH_MAX];
    char *end;
    int reader = (int)strtol(value, &end, 10);
    if (*end == ',' && are_ends_of_pipe(reader, (int)strtol(end + 1, NULL, 10)))
        snprintf(path, sizeof path, "/proc/self/fd/%d", reader);
    else if (sscanf(value, "fifo:%4095s", path) != 1)
        return -1;
    int descriptor = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
    if (are_ends_of_pipe(descriptor, descriptor))
        return descriptor;
    close(descriptor);
    return -1;
}

size_t jobserver_take(int jobserver, char *tokens, size_t max_count)
{
    ssize_t count = read(jobserver, tokens, max_count);
    return count < 0 ? 0 : (size_t)count;
}

void jobserver_give_back(int jobserver, const char *tokens, size_t count)
{
    if (count && write(jobserver, tokens, count) < 0)
        return; /* make has gone */
}
