#include "monitor/signal_handlers.h"

#include "base/compiler.h"
#include "monitor/protocol.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    HAS_RESTORER = 0x04000000
};

/* The C library's sigaction would install its own restorer, which is unmapped with lode. */
typedef struct {
    uintptr_t handler;
    unsigned long flags;
    uintptr_t restorer;
    uint32_t mask[2];
} kernel_action;

static void install_crash_handlers(const uint64_t *entries)
{
    static const int signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGABRT};
    const kernel_action action = {
        .handler = (uintptr_t)entries[MONITOR_ENTRY_SIGNAL],
        .flags = SA_SIGINFO | SA_ONSTACK | HAS_RESTORER,
        .restorer = (uintptr_t)entries[MONITOR_ENTRY_SIGNAL_RETURN],
        .mask = {UINT32_MAX, UINT32_MAX},
    };
    sigaltstack(&(stack_t){.ss_sp = (void *)MONITOR_SIGNAL_STACK,
                           .ss_size = MONITOR_CODE - MONITOR_SIGNAL_STACK},
                NULL);
    for (size_t index = 0; index < COUNT_OF(signals); index++) {
        kernel_action previous;
        long result =
            syscall(SYS_rt_sigaction, signals[index], &action, &previous, sizeof action.mask);
        if (result == 0 && previous.handler == (uintptr_t)SIG_IGN)
            syscall(SYS_rt_sigaction, signals[index], &previous, NULL, sizeof action.mask);
    }
}

/* Only a file without a name is one that lode has built to run, and so can contain the runtime. */
bool monitor_install_handlers(int descriptor)
{
    struct stat status;
    monitor_footer footer;
    uint64_t entries[MONITOR_ENTRY_COUNT];
    if (fstat(descriptor, &status) != 0 || status.st_nlink > 0 ||
        pread(descriptor, &footer, sizeof footer, status.st_size - (off_t)sizeof footer) !=
            sizeof footer ||
        footer.magic != MONITOR_MAGIC ||
        pread(descriptor, entries, sizeof entries, (off_t)footer.offset) != sizeof entries)
        return false;
    int flags = MAP_PRIVATE | MAP_FIXED_NOREPLACE;
    if (mmap((void *)MONITOR_STATE, MONITOR_CODE - MONITOR_STATE, PROT_READ | PROT_WRITE,
             flags | MAP_ANONYMOUS, -1, 0) == MAP_FAILED ||
        mmap((void *)MONITOR_CODE, (size_t)((uint64_t)status.st_size - footer.offset),
             PROT_READ | PROT_EXEC, flags, descriptor, (off_t)footer.offset) == MAP_FAILED)
        return false;
    install_crash_handlers(entries);
    return true;
}
