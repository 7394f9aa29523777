/* A second thread for a program with very large libraries. It reads half of their data, and takes
 * the page faults that their constructors would.
 *
 * The C library never learns of it, and it is gone before the first constructor runs. It shares
 * the first thread's errno, and so makes its system calls itself. */
#include "run/host/host.h"

#include "dl/allocate.h"

#include <linux/futex.h>
#include <sched.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    PIECE_SIZE = 2 << 20, /* a huge page */
    MAX_JOB_COUNT = 4096,
    STACK_SIZE = 8 << 10,
};

/* Without a size, it only touches the address. */
typedef struct {
    char *address;
    size_t size;
    uint64_t offset;
    int descriptor;
} prefaulter_job;

/* The first thread adds jobs, and both take them. */
typedef struct {
    atomic_size_t count;
    atomic_size_t next;
    prefaulter_job items[MAX_JOB_COUNT];
} job_queue;

typedef struct {
    pid_t id;
    atomic_int is_alive;
    atomic_int job_sequence; /* a futex that is incremented when a job is added */
    atomic_int unread_count;
    atomic_bool has_failed;
    atomic_bool must_end;
    job_queue reads;
    job_queue touches;
    _Alignas(16) char stack[STACK_SIZE];
} prefaulter_state;

static prefaulter_state *prefaulter;

static long call_kernel(long number, long first, long second, long third, long fourth)
{
    register long r10 __asm__("r10") = fourth;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(first), "S"(second), "d"(third), "r"(r10)
                     : "rcx", "r11", "memory");
    return number;
}

static void wait_while(atomic_int *word, int value)
{
    call_kernel(SYS_futex, (long)word, FUTEX_WAIT, value, 0);
}

static void wake(atomic_int *word)
{
    call_kernel(SYS_futex, (long)word, FUTEX_WAKE, 1, 0);
}

static void publish_value(void)
{
    prefaulter->job_sequence++;
    wake(&prefaulter->job_sequence);
}

static bool add_job(job_queue *queue, prefaulter_job job)
{
    if (queue->count == MAX_JOB_COUNT)
        return false;
    queue->items[queue->count] = job;
    queue->count++;
    return true;
}

/* False if there was none. */
static bool run_job_item(job_queue *queue)
{
    size_t next = queue->next;
    do {
        if (next >= queue->count)
            return false;
    } while (!atomic_compare_exchange_weak(&queue->next, &next, next + 1));
    const prefaulter_job *job = &queue->items[next];
    if (!job->size) {
        (void)*(volatile char *)job->address;
        return true;
    }
    if (call_kernel(SYS_pread64, job->descriptor, (long)job->address, (long)job->size,
                    (long)job->offset) != (long)job->size)
        prefaulter->has_failed = true;
    if (--prefaulter->unread_count == 0)
        wake(&prefaulter->unread_count);
    return true;
}

static int run_prefaulter(void *unused)
{
    (void)unused;
    for (int job_sequence = prefaulter->job_sequence; !prefaulter->must_end;
         job_sequence = prefaulter->job_sequence) {
        if (!run_job_item(&prefaulter->reads) && !run_job_item(&prefaulter->touches))
            wait_while(&prefaulter->job_sequence, job_sequence);
    }
    return 0;
}

/* If no thread can be created, the main thread does all the jobs. */
static bool start_prefaulter(void)
{
    cpu_set_t processors;
    if (prefaulter || sched_getaffinity(0, sizeof processors, &processors) != 0 ||
        CPU_COUNT(&processors) < 2)
        return prefaulter != NULL;
    if (!(prefaulter = dl_allocate(sizeof *prefaulter)))
        return false;
    uint64_t all = UINT64_MAX;
    uint64_t blocked;
    call_kernel(SYS_rt_sigprocmask, SIG_SETMASK, (long)&all, (long)&blocked, sizeof all);
    prefaulter->is_alive = true;
    prefaulter->id = clone(run_prefaulter, prefaulter->stack + STACK_SIZE,
                           CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD |
                               CLONE_CHILD_CLEARTID,
                           NULL, NULL, NULL, &prefaulter->is_alive);
    call_kernel(SYS_rt_sigprocmask, SIG_SETMASK, (long)&blocked, 0, sizeof all);
    return true;
}

bool host_read_in_bulk(const dl_image *image, uint64_t offset, char *buffer, size_t size)
{
    if (size <= PIECE_SIZE || !start_prefaulter())
        return false;
    for (size_t done = 0, piece; done < size; done += piece) {
        piece = PIECE_SIZE - (uintptr_t)(buffer + done) % PIECE_SIZE;
        piece = piece < size - done ? piece : size - done;
        prefaulter->unread_count++;
        if (!add_job(&prefaulter->reads,
                     (prefaulter_job){buffer + done, piece, offset + done, image->descriptor})) {
            prefaulter->unread_count--;
            prefaulter->has_failed = true;
        }
    }
    publish_value();
    while (run_job_item(&prefaulter->reads))
        continue;
    for (int count; (count = prefaulter->unread_count) > 0;) {
        if (!run_job_item(&prefaulter->touches))
            wait_while(&prefaulter->unread_count, count);
    }
    return !prefaulter->has_failed;
}

void host_queue_prefault(uintptr_t address)
{
    if (prefaulter)
        add_job(&prefaulter->touches, (prefaulter_job){.address = (char *)address});
}

void host_start_prefaulting(void)
{
    if (prefaulter)
        publish_value();
}

void host_stop_prefaulter(void)
{
    dl_process.read_in_bulk = NULL;
    if (!prefaulter)
        return;
    while (run_job_item(&prefaulter->touches))
        continue;
    prefaulter->must_end = true;
    publish_value();
    while (prefaulter->id > 0 && prefaulter->is_alive)
        wait_while(&prefaulter->is_alive, true);
    /* The kernel counts the thread a moment longer, and some calls fail in a process with two
     * threads. */
    while (prefaulter->id > 0 && tgkill(getpid(), prefaulter->id, 0) == 0)
        sched_yield();
    dl_free(prefaulter);
    prefaulter = NULL;
}
