#include "process.h"

#include "bytes.h"
#include "console.h"
#include "memory.h"

enum {
    FIRST_ID = 1,
    SYSCALL_INSTRUCTION_SIZE = 2,
};

static struct {
    kernel_process *current;
    kernel_process *first_ready;
    kernel_process *last_ready;
    int last_id;
} processes;

/* ---- Scheduling ---- */

kernel_process *process_current(void)
{
    return processes.current;
}

static void make_ready(kernel_process *process)
{
    process->is_waiting = false;
    process->next_ready = NULL;
    if (processes.first_ready)
        processes.last_ready->next_ready = process;
    else
        processes.first_ready = process;
    processes.last_ready = process;
}

void process_resume(kernel_process *process)
{
    processes.current = process;
    space_activate(process->space);
    cpu_restore_vectors(&process->vectors);
    cpu_resume(&process->registers);
}

static _Noreturn void sleep_until_timer(void)
{
    processes.current = NULL;
    cpu_idle();
}

static _Noreturn void run_next(void)
{
    kernel_process *next = processes.first_ready;
    if (!next)
        sleep_until_timer();
    processes.first_ready = next->next_ready;
    process_resume(next);
}

void process_yield(void)
{
    if (processes.current)
        make_ready(processes.current);
    run_next();
}

/* When the process next runs, it is at its SYSCALL again, with the same registers. */
static void repeat_call(kernel_process *process)
{
    process->registers.rip -= SYSCALL_INSTRUCTION_SIZE;
}

void process_retry_later(kernel_process *process)
{
    repeat_call(process);
    make_ready(process);
    if (processes.first_ready == process)
        sleep_until_timer();
    run_next();
}

/* ---- Creation and termination ---- */

kernel_process *process_create(const char *name)
{
    kernel_process *process = pages_allocate(sizeof *process);
    if (!process)
        return NULL;
    size_t size = text_size(name, '\0');
    memcpy(process->name, name, size < PROCESS_NAME_LIMIT ? size : PROCESS_NAME_LIMIT);
    process->id = ++processes.last_id;
    return process;
}

void process_set_program(kernel_process *process, page_table *space, kernel_file *executable)
{
    if (executable) {
        file_hold(executable);
        executable->executing_process_count++;
    }
    if (process->executable) {
        process->executable->executing_process_count--;
        file_release(process->executable);
    }
    if (process->space)
        space_free(process->space);
    process->space = space;
    process->executable = executable;
}

static void release_resources(kernel_process *process)
{
    descriptors_close_all(&process->descriptors);
    process_set_program(process, NULL, NULL);
}

int process_fork(kernel_process *parent, const char *name)
{
    kernel_process *child = process_create(name);
    if (!child)
        return -1;
    process_set_program(child, space_copy(parent->space), parent->executable);
    if (!child->space || !descriptors_copy(&child->descriptors, &parent->descriptors)) {
        release_resources(child);
        pages_free(child, sizeof *child);
        return -1;
    }
    child->registers = parent->registers;
    child->registers.rax = 0;
    child->vectors = parent->vectors;
    child->parent = parent;
    child->next_sibling = parent->first_child;
    parent->first_child = child;
    make_ready(child);
    return child->id;
}

int process_wait(kernel_process *parent, int id)
{
    kernel_process **link = &parent->first_child;
    while (*link && (*link)->id != id)
        link = &(*link)->next_sibling;
    kernel_process *child = *link;
    if (!child)
        return -1;
    if (!child->has_exited) {
        repeat_call(parent);
        parent->is_waiting = true;
        run_next();
    }
    int status = child->exit_status;
    *link = child->next_sibling;
    pages_free(child, sizeof *child);
    return status;
}

/* An exited process is a zombie: it keeps its status while its parent can still wait for it. */
static void free_if_reaped(kernel_process *process)
{
    if (process->has_exited && !process->parent)
        pages_free(process, sizeof *process);
}

void process_exit(kernel_process *process, int status)
{
    console_print(LODE_BOOT_OUTPUT, "%s: exit(%d)\n", process->name, status);
    if (process->id == FIRST_ID)
        console_power_off(status);
    release_resources(process);
    while (process->first_child) {
        kernel_process *child = process->first_child;
        process->first_child = child->next_sibling;
        child->parent = NULL;
        free_if_reaped(child);
    }
    process->has_exited = true;
    process->exit_status = status;
    if (process->parent && process->parent->is_waiting)
        make_ready(process->parent);
    free_if_reaped(process);
    run_next();
}
