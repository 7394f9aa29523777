/* --error-handling-script: a user's program that may print a hint before an error is reported. */
#include "link/diagnostics/messages.h"

#include <errno.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

void run_error_script(linker *link, const char *keyword, lode_string name)
{
    const char *path = link->options->error_script;
    if (!path)
        return;
    const char *arguments[] = {path, keyword, arena_string(&link->arena, name).data, nullptr};
    pid_t child;
    int error = posix_spawnp(&child, path, nullptr, nullptr, (char *const *)arguments, environ);
    if (error)
        report_warning(link->report, FILE_LOCATION(path),
                       "cannot run the error handling script: %s", strerror(error));
    while (!error && waitpid(child, nullptr, 0) < 0 && errno == EINTR)
        continue;
}
