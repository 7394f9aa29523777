/* A pointer from a program is checked against its page tables, and then used as it is: nothing can
 * change them while the kernel runs. */
#include "syscalls.h"

#include "bytes.h"
#include "console.h"
#include "exec.h"

enum {
    CALL_HALT,
    CALL_EXIT,
    CALL_FORK,
    CALL_EXEC,
    CALL_WAIT,
    CALL_CREATE,
    CALL_REMOVE,
    CALL_OPEN,
    CALL_FILESIZE,
    CALL_READ,
    CALL_WRITE,
    CALL_SEEK,
    CALL_TELL,
    CALL_CLOSE,
    CALL_DUP2 = 22,
};

enum {
    FIRST_FILE_DESCRIPTOR = 2
};

static _Noreturn void reject_pointer(kernel_process *process, uint64_t address)
{
    console_print(LODE_BOOT_LOG, "%s: system call %d was given the bad pointer 0x%lx\n",
                  process->name, (int)process->registers.rax, address);
    process_exit(process, -1);
}

static const char *get_user_string(kernel_process *process, uint64_t address)
{
    if (!space_has_string(process->space, address))
        reject_pointer(process, address);
    return (const char *)address;
}

static void *get_user_buffer(kernel_process *process, uint64_t address, uint32_t size,
                             bool is_write)
{
    if (!space_allows(process->space, address, size, is_write))
        reject_pointer(process, address);
    return (void *)address;
}

static int open_file(kernel_process *process, const char *name)
{
    kernel_file *file = file_find(name, text_size(name, '\0'));
    if (!file)
        return -1;
    return descriptor_open(&process->descriptors, FIRST_FILE_DESCRIPTOR, DESCRIPTION_FILE, file);
}

/* As in Pintos, blocks until all bytes have arrived or the input has ended. */
static uint32_t read_console(kernel_process *process, uint8_t *buffer, uint32_t size)
{
    while (process->console_progress < size) {
        uint32_t done = process->console_progress;
        int count = console_read(buffer + done, size - done);
        if (count == CONSOLE_NOT_YET)
            process_retry_later(process);
        if (count == 0)
            break;
        process->console_progress += (uint32_t)count;
    }
    size = process->console_progress;
    process->console_progress = 0;
    return size;
}

static int64_t read_from(kernel_process *process, file_description *description, uint64_t address,
                         uint32_t size)
{
    void *buffer = get_user_buffer(process, address, size, true);
    if (!description || description->kind == DESCRIPTION_CONSOLE_OUTPUT)
        return -1;
    if (description->kind == DESCRIPTION_CONSOLE_INPUT)
        return read_console(process, buffer, size);
    size = file_read(description->file, description->offset, buffer, size);
    description->offset += size;
    return size;
}

static int64_t write_to(kernel_process *process, file_description *description, uint64_t address,
                        uint32_t size)
{
    const void *data = get_user_buffer(process, address, size, false);
    if (!description || description->kind == DESCRIPTION_CONSOLE_INPUT)
        return -1;
    if (description->kind == DESCRIPTION_CONSOLE_OUTPUT) {
        console_write(LODE_BOOT_OUTPUT, data, size);
        return size;
    }
    size = file_write(description->file, description->offset, data, size);
    description->offset += size;
    return size;
}

/* The calls whose first argument is a descriptor. */
static int64_t handle_descriptor_call(kernel_process *process, const cpu_registers *call)
{
    int number = (int)call->rdi;
    file_description *description = descriptor_find(&process->descriptors, number);
    bool is_file = description && description->kind == DESCRIPTION_FILE;
    switch (call->rax) {
    case CALL_FILESIZE:
        return is_file ? (int64_t)description->file->size : -1;
    case CALL_READ:
        return read_from(process, description, call->rsi, (uint32_t)call->rdx);
    case CALL_WRITE:
        return write_to(process, description, call->rsi, (uint32_t)call->rdx);
    case CALL_SEEK:
        if (is_file)
            description->offset = (uint32_t)call->rsi;
        return is_file ? 0 : -1;
    case CALL_TELL:
        return is_file ? (int64_t)description->offset : -1;
    case CALL_CLOSE:
        return descriptor_close(&process->descriptors, number) ? 0 : -1;
    case CALL_DUP2:
        return descriptor_duplicate(&process->descriptors, number, (int)call->rsi);
    default:
        console_print(LODE_BOOT_LOG, "%s: there is no system call %d\n", process->name,
                      (int)call->rax);
        process_exit(process, -1);
    }
}

int64_t syscall_handle(kernel_process *process)
{
    const cpu_registers *call = &process->registers;
    switch (call->rax) {
    case CALL_HALT:
        console_power_off(0);
    case CALL_EXIT:
        process_exit(process, (int)call->rdi);
    case CALL_FORK:
        return process_fork(process, get_user_string(process, call->rdi));
    case CALL_EXEC:
        exec_program(process, get_user_string(process, call->rdi), NULL);
    case CALL_WAIT:
        return process_wait(process, (int)call->rdi);
    case CALL_CREATE:
        return file_create(get_user_string(process, call->rdi), NULL, (uint32_t)call->rsi);
    case CALL_REMOVE:
        return file_remove(get_user_string(process, call->rdi));
    case CALL_OPEN:
        return open_file(process, get_user_string(process, call->rdi));
    default:
        return handle_descriptor_call(process, call);
    }
}
