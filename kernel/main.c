/* The two ways that the kernel's C code is entered: once at boot, and then for each trap. */
#include "bytes.h"
#include "console.h"
#include "exec.h"
#include "memory.h"
#include "syscalls.h"

enum {
    STATUS_KERNEL_FAILED = 125
};

/* The parts that matter of the PVH protocol's tables. */
typedef struct {
    uint32_t magic, version, flags, module_count;
    uint64_t modules;
} boot_information;

typedef struct {
    uint64_t address, size;
} boot_module;

extern uint8_t kernel_end[];

_Noreturn void kernel_main(uint32_t information_address);
_Noreturn void kernel_trap(const cpu_registers *registers);

static void require_memory(bool was_granted)
{
    if (was_granted)
        return;
    console_print(LODE_BOOT_LOG, "kernel: error: too little memory to start a process\n");
    console_power_off(STATUS_KERNEL_FAILED);
}

static const char *const *list_arguments(const lode_boot_archive *archive)
{
    const char **arguments = pages_allocate((archive->argument_count + 1) * sizeof *arguments);
    require_memory(arguments);
    const char *next = (const char *)archive + archive->arguments_offset;
    for (uint32_t index = 0; index < archive->argument_count; index++) {
        arguments[index] = next;
        next += text_size(next, '\0') + 1;
    }
    return arguments;
}

void kernel_main(uint32_t information_address)
{
    console_start();
    cpu_start();
    space_start();

    /* QEMU puts the module at the top of memory, so all between it and the kernel is free. */
    const boot_information *information = memory_get_pointer(information_address);
    const boot_module *module = memory_get_pointer(information->modules);
    uint8_t *archive_bytes = memory_get_pointer(module->address);
    memory_start(kernel_end, archive_bytes);

    const lode_boot_archive *archive = (const lode_boot_archive *)archive_bytes;
    for (uint32_t index = 0; index < archive->file_count; index++) {
        const lode_boot_file *file = &archive->files[index];
        require_memory(file_create(file->name, archive_bytes + file->offset, file->size));
    }
    const char *const *arguments = list_arguments(archive);
    kernel_process *first = process_create(arguments[0]);
    require_memory(first);
    require_memory(descriptor_open(&first->descriptors, 0, DESCRIPTION_CONSOLE_INPUT, NULL) == 0);
    require_memory(descriptor_open(&first->descriptors, 1, DESCRIPTION_CONSOLE_OUTPUT, NULL) == 1);
    exec_program(first, NULL, arguments);
}

static void log_fault(const char *name, const cpu_registers *registers)
{
    static const char *const faults[] = {
        [0] = "division error", [1] = "debug trap",        [6] = "invalid instruction",
        [12] = "stack fault",   [13] = "protection fault", [14] = "page fault",
    };
    bool is_named = registers->vector < sizeof faults / sizeof *faults && faults[registers->vector];
    console_print(LODE_BOOT_LOG, "%s: %s (exception %d) in the instruction at 0x%lx", name,
                  is_named ? faults[registers->vector] : "fault", (int)registers->vector,
                  registers->rip);
    if (registers->vector == VECTOR_PAGE_FAULT)
        console_print(LODE_BOOT_LOG, ", on address 0x%lx", cpu_get_fault_address());
    console_print(LODE_BOOT_LOG, "\n");
}

void kernel_trap(const cpu_registers *registers)
{
    bool is_from_program = (registers->cs & 3) == 3;
    kernel_process *process = process_current();
    if (is_from_program) {
        process->registers = *registers;
        cpu_save_vectors(&process->vectors);
    }
    if (registers->vector == VECTOR_SYSCALL) {
        process->registers.rax = (uint64_t)syscall_handle(process);
        process_resume(process);
    }
    if (registers->vector >= VECTOR_TIMER) {
        cpu_acknowledge_timer();
        process_yield();
    }
    log_fault(is_from_program ? process->name : "kernel", registers);
    if (is_from_program)
        process_exit(process, -1);
    console_power_off(STATUS_KERNEL_FAILED);
}
