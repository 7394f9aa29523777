/* Processes and scheduling.
 *
 * The kernel has one stack and is never interrupted, so it needs no locks, and the state of a
 * process that is not running is only its registers. A system call that would block is restarted.
 */
#pragma once

#include "cpu.h"
#include "descriptors.h"
#include "space.h"

enum {
    PROCESS_NAME_LIMIT = 15
};

typedef struct kernel_process {
    cpu_registers registers;
    cpu_vectors vectors;
    page_table *space;
    kernel_file *executable;
    descriptor_list descriptors;
    uint32_t console_progress; /* the bytes that an unfinished read has got */

    char name[PROCESS_NAME_LIMIT + 1];
    int id;
    bool is_waiting;
    bool has_exited;
    int exit_status;
    struct kernel_process *parent; /* NULL once that has exited */
    struct kernel_process *first_child;
    struct kernel_process *next_sibling;
    struct kernel_process *next_ready;
} kernel_process;

/* NULL while the processor is idle. */
kernel_process *process_current(void);

/* With no program yet. The machine stops when the first process exits. NULL if memory runs out. */
kernel_process *process_create(const char *name);

/* Replaces the process's address space and executable. Both may be NULL. */
void process_set_program(kernel_process *process, page_table *space, kernel_file *executable);

/* These two return what the system call does. */
int process_fork(kernel_process *parent, const char *name);
int process_wait(kernel_process *parent, int id);

_Noreturn void process_exit(kernel_process *process, int status);
_Noreturn void process_resume(kernel_process *process);

/* Lets the others run, then makes the current system call again. */
_Noreturn void process_retry_later(kernel_process *process);

/* Ends the time slice of the current process, if there is one. */
_Noreturn void process_yield(void);
