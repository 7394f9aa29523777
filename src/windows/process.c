#include "windows/process.h"

#include "windows/command_line.h"
#include "windows/filesystem/delete_on_close.h"
#include "windows/handle.h"
#include "windows/msvcrt/msvcrt.h"
#include "windows/pages.h"
#include "windows/text.h"
#include "windows/thread.h"

#include <ucontext.h>
#include <unistd.h>

enum {
    MIN_STACK_SIZE = 8 << 20,
    STACK_HEADROOM = 256, /* some programs write above their first frame */
    FAILURE_STATUS = 127,
};

windows_process_state windows_process = {.block.heap = WINDOWS_PROCESS_HEAP};

void windows_release_shared_resources(void)
{
    windows_close_temporary_files();
    windows_unregister_all_names();
}

void windows_exit_with_error(const char *format, ...)
{
    lode_buffer message = {0};
    lode_report report = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vformat(&message, format, arguments);
    va_end(arguments);
    report_add(&report, SEVERITY_ERROR, nullptr, buffer_string(&message));
    msvcrt_flush_at_exit();
    report_print(&report, stderr);
    windows_release_shared_resources();
    _exit(FAILURE_STATUS);
}

void windows_exit(DWORD code)
{
    /* The lock is never released, so a second exiting thread blocks until the process ends. */
    windows_lock_loader();
    windows_notify_modules(DLL_PROCESS_DETACH);
    msvcrt_flush_at_exit();
    windows_release_shared_resources();
    _exit(windows_get_host_status(code));
}

void windows_set_arguments(char **arguments)
{
    int count = 0;
    while (arguments[count])
        count++;
    windows_process.argument_count = count;
    windows_process.arguments = arguments;
    windows_process.command_line = windows_join_command_line(arguments);
    windows_process.wide_command_line = windows_duplicate_text(windows_process.command_line, true);
    msvcrt_start();
}

/* ---- The environment ---- */

static const char *find_variable(const char *name)
{
    const char *found = nullptr;
    size_t size = strlen(name);
    for (char **entry = environ; size && entry && *entry; entry++) {
        if (strncasecmp(*entry, name, size) == 0 && (*entry)[size] == '=' &&
            (!found || strncmp(*entry, name, size) == 0))
            found = *entry;
    }
    return found;
}

const char *windows_get_variable(const char *name)
{
    const char *entry = find_variable(name);
    return entry ? entry + strlen(name) + 1 : nullptr;
}

bool windows_set_variable(const char *name, const char *value)
{
    const char *entry = find_variable(name);
    char *spelling = strndup(entry ? entry : name, strlen(name));
    bool is_set = spelling && (value ? setenv(spelling, value, true) : unsetenv(spelling)) == 0;
    free(spelling);
    return is_set;
}

/* ---- Running ---- */

static void enter_program(void)
{
    typedef WINAPI DWORD entry_point(void *process_block);
    windows_module *program = windows_process.program;
    lode_report report = {0};
    if (!windows_start_module(program, &report)) {
        msvcrt_flush_at_exit();
        report_print(&report, stderr);
        windows_release_shared_resources();
        _exit(EXIT_FAILURE);
    }
    windows_process.is_running = true;
    entry_point *entry = (entry_point *)(program->base + program->file.image.entry);
    windows_exit(entry(&windows_process.block));
}

static bool check_program(const windows_module *program, lode_report *report)
{
    const coff_file *file = &program->file;
    if (file->flags & COFF_FILE_DLL || file->image.entry == 0) {
        report_error(report, FILE_LOCATION(program->path), "%s, so it cannot be run",
                     file->flags & COFF_FILE_DLL ? "a DLL" : "it has no entry point");
        return false;
    }
    if (file->image.subsystem != PE_SUBSYSTEM_CONSOLE &&
        file->image.subsystem != PE_SUBSYSTEM_WINDOWS) {
        report_error(report, FILE_LOCATION(program->path),
                     "a driver or firmware (subsystem %u), not a program for Windows' console",
                     file->image.subsystem);
        return false;
    }
    return true;
}

/* The image's stack reserve may exceed the size of Linux's main stack. */
static void run_on_new_stack(const windows_module *program, lode_report *report)
{
    uint64_t size = align_up(program->file.image.stack_reserve, WINDOWS_GRANULARITY);
    size = (size > MIN_STACK_SIZE ? size : MIN_STACK_SIZE) + WINDOWS_GRANULARITY;
    char *stack = size <= SIZE_MAX / 2
                      ? windows_map_pages(nullptr, (size_t)size, PAGE_READWRITE, MEM_PRIVATE)
                      : nullptr;
    if (!stack) {
        report_error(report, FILE_LOCATION(program->path), "cannot allocate its stack");
        return;
    }
    windows_protect_pages(stack, WINDOWS_GRANULARITY, PAGE_NOACCESS);
    windows_attach_thread(windows_allocate_thread_id(), stack, (size_t)size);

    ucontext_t context;
    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = (size_t)size - STACK_HEADROOM};
    context.uc_link = nullptr;
    makecontext(&context, enter_program, 0);
    setcontext(&context);
}

void windows_run(const char *path, lode_file source, char **arguments, lode_report *report)
{
    windows_set_arguments(arguments);
    windows_module *program = windows_load_file(path, source, report);
    if (!program || !check_program(program, report))
        return;

    /* Messages so far used the path as given. From here on, the program may change its directory.
     */
    char *given_path = program->path;
    program->path = windows_duplicate_text(
        windows_get_host_path(FULL_PATH(given_path), false, &(windows_name_buffer){0}), false);
    program->name = windows_get_base_name(program->path);
    free(given_path);
    windows_process.program = program;
    windows_process.block.image_base = program->base;
    msvcrt_prepare_console();
    run_on_new_stack(program, report);
}
