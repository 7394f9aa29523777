#include "base/sigbus.h"

#include "base/diagnostics.h"

#include <inttypes.h>
#include <signal.h>
#include <unistd.h>

/* NULL if no file is mapped there. */
static const char *find_mapped_file(uintptr_t address)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    char *line = NULL;
    for (size_t capacity = 0; maps && getline(&line, &capacity, maps) > 0;) {
        char *rest;
        uintptr_t start = strtoumax(line, &rest, 16);
        if (address >= start && address < strtoumax(rest + 1, NULL, 16))
            return strchr(strsep(&line, "\n"), '/');
    }
    return NULL;
}

/* The signal comes from reading an input, so never from within malloc() or fopen(). If it has
 * another cause, it takes its usual course. */
static void report_truncated_file(int number, siginfo_t *details, void *)
{
    const char *path = find_mapped_file((uintptr_t)details->si_addr);
    if (!path) {
        signal(number, SIG_DFL);
        raise(number);
        return;
    }
    lode_report report = {0};
    report_error(&report, FILE_LOCATION(path),
                 "the file shrank, or failed, while it was being read");
    report_print(&report, stderr);
    _exit(EXIT_FAILURE);
}

struct sigaction install_sigbus_handler(void)
{
    struct sigaction action = {.sa_sigaction = report_truncated_file, .sa_flags = SA_SIGINFO};
    struct sigaction previous;
    sigaction(SIGBUS, &action, &previous);
    return previous;
}
