#include "dl/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MAX_LINE_LENGTH = 1200,
    STATUS_OF_FAILED_LINK = 127, /* as with glibc's loader */
};

bool dl_set_error(lode_dl_error *error, lode_dl_status status, const char *format, ...)
{
    if (!error)
        return false;
    error->status = status;
    error->notes[0] = '\0';
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return false;
}

bool dl_set_memory_error(lode_dl_error *error)
{
    return dl_set_error(error, LODE_DL_NO_MEMORY, "out of memory");
}

void dl_add_note(lode_dl_error *error, const char *format, ...)
{
    size_t used = error ? strlen(error->notes) : SIZE_MAX;
    if (used >= sizeof error->notes - 2)
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->notes + used, sizeof error->notes - used - 1, format, arguments);
    va_end(arguments);
    stpcpy(strchr(error->notes + used, '\0'), "\n");
}

void dl_log_message(const char *format, ...)
{
    int saved_error = errno;
    char line[MAX_LINE_LENGTH];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    char *end = line;
    for (; *end; end++) {
        if ((unsigned char)*end < ' ' || *end == 0x7f)
            *end = '?';
    }
    *end++ = '\n';
    /* Not write(), where the thread could be cancelled. */
    while (syscall(SYS_write, STDERR_FILENO, line, end - line) < 0 && errno == EINTR)
        continue;
    errno = saved_error;
}

void dl_exit_with_error(const lode_dl_error *error)
{
    dl_log_message("lode: error: %s", error->message);
    for (const char *note = error->notes; *note;) {
        int size = (int)strcspn(note, "\n");
        dl_log_message("  note: %.*s", size, note);
        note += size + 1;
    }
    _exit(STATUS_OF_FAILED_LINK);
}
