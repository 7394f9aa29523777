#include "exec.h"

#include "bytes.h"
#include "console.h"
#include "memory.h"

enum {
    MACHINE_X86_64 = 62,
    MAX_SEGMENTS = 32,
    PROGRAM_BASE = 0x400000, /* for a position-independent program */
    STACK_TOP = 0x47480000,
};

/* The loader knows of one window. This keeps segments out of the stack's page, which lies in it. */
static bool covers_stack(const lode_plan *plan)
{
    for (size_t index = 0; index < plan->segment_count; index++) {
        const lode_segment *segment = &plan->segments[index];
        if (segment->address < STACK_TOP &&
            segment->address + segment->memory_size > STACK_TOP - PAGE_SIZE)
            return true;
    }
    return false;
}

/* The new address space is built separately, since the command line is still in the old one. */
static lode_status load(kernel_process *process, kernel_file *file, const lode_stack *stack)
{
    lode_target target = {
        .map = space_map,
        .page_size = PAGE_SIZE,
        .window_start = PAGE_SIZE,
        .window_end = USER_END,
        .base = PROGRAM_BASE,
        .machine = MACHINE_X86_64,
        .word_size = 8,
        .byte_order = LODE_LITTLE_ENDIAN,
    };
    lode_source source = {lode_read_memory, file->bytes, file->size};
    lode_segment segments[MAX_SEGMENTS];
    lode_plan plan = {.target = &target, .segments = segments, .segment_capacity = MAX_SEGMENTS};
    lode_status status = lode_plan_file(&plan, &source);
    if (status != LODE_OK)
        return status;
    if (covers_stack(&plan))
        return LODE_OUTSIDE_WINDOW;

    page_table *space = space_create();
    if (!space)
        return LODE_MAP_FAILED;
    target.context = space;
    lode_stack_layout layout;
    status = lode_build_stack(&target, stack, &layout);
    if (status == LODE_OK)
        status = lode_load(&plan, &source);
    if (status != LODE_OK) {
        space_free(space);
        return status;
    }

    process_set_program(process, space, file);
    cpu_reset_state(&process->registers, &process->vectors);
    process->registers.rip = plan.entry;
    process->registers.rsp = layout.stack_pointer;
    process->registers.rdi = layout.argc;
    process->registers.rsi = layout.argv;
    return LODE_OK;
}

void exec_program(kernel_process *process, const char *command_line, const char *const *arguments)
{
    const char *name = command_line ? command_line : arguments[0];
    while (command_line && *name == ' ')
        name++;
    size_t name_size = text_size(name, command_line ? ' ' : '\0');
    kernel_file *file = file_find(name, name_size);
    if (!file) {
        console_print(LODE_BOOT_OUTPUT, "load: %.*s: open failed\n", (int)name_size, name);
        process_exit(process, -1);
    }

    lode_stack stack = {
        .style = LODE_STACK_PINTOS,
        .top = STACK_TOP,
        .size = PAGE_SIZE,
        .command_line = command_line,
        .arguments = arguments,
    };
    lode_status status = load(process, file, &stack);
    if (status != LODE_OK) {
        console_print(LODE_BOOT_LOG, "%s: error: %s\n", file->name, lode_status_text(status));
        process_exit(process, -1);
    }
    process_resume(process);
}
