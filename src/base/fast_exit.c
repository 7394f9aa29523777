#include "base/fast_exit.h"

#include "base/memory.h"

#include <fcntl.h>
#include <sched.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    CHILD_STACK_SIZE = 16 << 10,
    MIN_FILE_SIZE = 1 << 20,
    MIN_KILOBYTES = 20 << 10,
};

void fast_exit_hold_file(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size < MIN_FILE_SIZE)
        return;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    // NOLINTNEXTLINE(bugprone-unused-return-value): the mapping only keeps the file open
    (void)mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
}

/* The pipe ends when the parent's descriptors are closed, which is after it has let go of memory.
 */
static int wait_for_parent(void *pipe_end)
{
    char byte;
    return dup2((int)(intptr_t)pipe_end, 0) == 0 && close_range(1, ~0U, 0) == 0 &&
           read(0, &byte, 1) == 0;
}

void fast_exit_defer_unmapping(void)
{
    struct rusage usage;
    int ends[2];
    if (getrusage(RUSAGE_SELF, &usage) == 0 && usage.ru_maxrss >= MIN_KILOBYTES && pipe(ends) == 0)
        clone(wait_for_parent, (char *)memory_allocate(CHILD_STACK_SIZE, 1) + CHILD_STACK_SIZE,
              CLONE_VM, (void *)(intptr_t)ends[0]);
}
