#include "run/exec/launch.h"

#include "base/input_file.h"
#include "base/memory.h"
#include "monitor/signal_handlers.h"
#include "run/exec/helper_protocol.h"
#include "run/file_type.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/xattr.h>
#include <unistd.h>

/* As many as fit in the 64 KiB of program headers that Linux accepts. */
enum {
    MAX_SEGMENT_COUNT = 65536 / sizeof(Elf64_Phdr),
    USUAL_SEGMENT_COUNT = 8,
};

void launch_prepend_argument(run_launch *launch, const char *argument)
{
    run_string_list *arguments = &launch->arguments;
    VECTOR_PUSH(arguments, NULL);
    memmove(arguments->items + 1, arguments->items, (arguments->count - 1) * sizeof(char *));
    arguments->items[0] = argument;
}

void launch_append_arguments(run_launch *launch, char *const *arguments)
{
    do
        VECTOR_PUSH(&launch->arguments, *arguments);
    while (*arguments++);
}

/* ---- Mapping ---- */

bool launch_open_interpreter(run_launch *launch, dl_image *image, const char *path,
                             const char *user)
{
    int error = dl_image_open(image, path);
    if (error)
        report_error(launch->job.report, FILE_LOCATION(user),
                     "cannot open its interpreter '%s': %s", path, strerror(error));
    return !error;
}

static lode_status plan_with_capacity(run_launch *launch, dl_image *image, size_t capacity)
{
    image->plan.segments = ARENA_ARRAY(&launch->job.arena, lode_segment, capacity);
    image->plan.segment_capacity = capacity;
    return dl_image_plan(image, true);
}

bool launch_plan(run_launch *launch, dl_image *image)
{
    lode_status status = plan_with_capacity(launch, image, USUAL_SEGMENT_COUNT);
    if (status == LODE_TOO_MANY_SEGMENTS)
        status = plan_with_capacity(launch, image, MAX_SEGMENT_COUNT);
    if (status != LODE_OK)
        run_report_load_error(launch->job.report, image->path, dl_image_get_first_bytes(image),
                              &image->plan, status);
    return status == LODE_OK;
}

bool launch_map(run_launch *launch, dl_image *image)
{
    lode_status status = dl_image_map(image);
    if (status == LODE_MAP_FAILED)
        report_error(launch->job.report, FILE_LOCATION(image->path),
                     "cannot map the segment of %" PRIuPTR " bytes at %#" PRIxPTR ": %s",
                     image->failed_segment->memory_size, image->failed_segment->linked_address,
                     errno == EEXIST ? "the addresses are in use" : strerror(errno));
    else if (status != LODE_OK)
        report_error(launch->job.report, FILE_LOCATION(image->path), "%s",
                     lode_status_text(status));
    else
        run_end_step(&launch->job, "load", image->path);
    return status == LODE_OK;
}

const char *launch_read_interpreter_path(run_launch *launch, const dl_image *image)
{
    lode_range range = image->plan.interpreter;
    if (range.size == 0)
        return "";
    char *path = range.size <= PATH_MAX ? arena_allocate(&launch->job.arena, range.size) : NULL;
    if (path && dl_image_read(image, range.start, path, range.size) && !path[range.size - 1])
        return path;
    report_error(launch->job.report, FILE_LOCATION(image->path),
                 "the path of its interpreter is truncated or too long");
    return NULL;
}

/* ---- $ORIGIN ---- */

/* The mapped bytes from a linked address to the end of their segment's contents, or none. */
static lode_string get_mapped_bytes(const dl_image *image, uintptr_t linked_address)
{
    for (size_t index = 0; index < image->plan.segment_count; index++) {
        const lode_segment *segment = &image->plan.segments[index];
        uintptr_t offset = linked_address - segment->linked_address;
        if (offset < segment->file_size && segment->permissions & LODE_READ)
            return (lode_string){(const char *)segment->address + offset,
                                 segment->file_size - offset};
    }
    return STRING("");
}

static bool names_origin(const dl_image *image)
{
    lode_range dynamic = image->plan.dynamic;
    lode_string table = get_mapped_bytes(image, dynamic.start);
    size_t count = dynamic.size <= table.size ? dynamic.size / sizeof(ElfW(Dyn)) : 0;
    const ElfW(Dyn) *entries = (const ElfW(Dyn) *)table.data;
    uintptr_t strings = 0;
    for (size_t index = 0; index < count; index++) {
        if (entries[index].d_tag == DT_STRTAB)
            strings = entries[index].d_un.d_ptr;
    }
    for (size_t index = 0; index < count; index++) {
        int64_t tag = entries[index].d_tag;
        if (tag != DT_NEEDED && tag != DT_RPATH && tag != DT_RUNPATH)
            continue;
        lode_string text = get_mapped_bytes(image, strings + entries[index].d_un.d_val);
        if (memmem(text.data, strnlen(text.data, text.size), "ORIGIN", strlen("ORIGIN")))
            return true;
    }
    return false;
}

static void unmap_image(const dl_image *image)
{
    for (size_t index = 0; index < image->plan.segment_count; index++) {
        const lode_segment *segment = &image->plan.segments[index];
        uintptr_t start = dl_page_start(segment->address);
        munmap((void *)start, segment->address + segment->memory_size - start);
    }
}

/* A dynamic linker takes $ORIGIN from /proc/self/exe, which cannot name a file without execute
 * permission. So the linker is run as a command with the program's path. Those of glibc and musl
 * both take these arguments. */
static void keep_origin(run_launch *launch)
{
    const dl_image *program = &launch->program;
    if (launch->start.exe_link != EXE_LINK_FIXED || !program->status.st_nlink ||
        !names_origin(program))
        return;
    char *path = arena_allocate(&launch->job.arena, PATH_MAX);
    if (!realpath(program->path, path))
        return;
    unmap_image(program);
    const char *name = launch->arguments.items[0];
    launch->arguments.items[0] = path;
    launch_prepend_argument(launch, name);
    launch_prepend_argument(launch, "--argv0");
    launch_prepend_argument(launch, launch->interpreter.path);
    launch->start.hidden_argument_count = 3;
    launch->start.names_program_to_interpreter = true;
}

/* ---- The exec plan ---- */

static bool load_interpreter(run_launch *launch, const dl_image *user, const char *path)
{
    dl_image *interpreter = &launch->interpreter;
    if (!launch_open_interpreter(launch, interpreter, path, user->path))
        return false;
    bool is_loaded = launch_plan(launch, interpreter) && launch_map(launch, interpreter);
    close(interpreter->descriptor);
    if (!is_loaded) {
        report_note(launch->job.report, NULL, "that is the interpreter of '%s'", user->path);
        return false;
    }
    launch->start.interpreter = interpreter;
    if (user == &launch->program)
        keep_origin(launch);
    return true;
}

bool launch_load(run_launch *launch, dl_image *image)
{
    const char *interpreter = launch_read_interpreter_path(launch, image);
    return interpreter && launch_map(launch, image) &&
           (!*interpreter || load_interpreter(launch, image, interpreter));
}

bool launch_prepare_entry(run_launch *launch)
{
    launch->start.program = &launch->program;
    launch->start.arguments = launch->arguments.items;
    launch->exec_plan->trampoline = run_prepare_trampoline(&launch->start, launch->job.report);
    run_end_step(&launch->job, "prepare", "the stack and registers");
    return launch->exec_plan->trampoline != NULL;
}

const char *launch_find_privilege(const dl_image *program)
{
    mode_t mode = program->status.st_mode;
    if (mode & S_ISUID)
        return "it is a set-user-id program";
    if (mode & S_ISGID && mode & S_IXGRP)
        return "it is a set-group-id program";
    bool has_capabilities = fgetxattr(program->descriptor, "security.capability", NULL, 0) > 0;
    return has_capabilities ? "it has file capabilities" : NULL;
}

/* execve would remove the crash handler and the checker from a program that was built from sources.
 * So that one goes without /proc/self/exe, unless it contains the end of that path. */
static bool needs_exe_link(const run_launch *launch)
{
    if (launch->program.status.st_nlink)
        return true;
    lode_file file;
    bool names_link = !launch->job.options->checks_abi &&
                      file_open_descriptor(&file, launch->program.descriptor) == 0;
    if (names_link) {
        names_link = memmem(file.contents.data, file.contents.size, "/exe", sizeof "/exe");
        file_close(&file);
    }
    return names_link;
}

/* Returns why only execve starts the program correctly, or NULL. */
static const char *find_reason_for_execve(run_launch *launch)
{
    const dl_image *program = &launch->program;
    const char *privilege = launch_find_privilege(program);
    if (privilege)
        return privilege;
    launch->start.exe_link = exe_link_find_method(program);
    bool has_wrong_link = launch->start.exe_link == EXE_LINK_FIXED &&
                          exe_link_can_execute(program) && needs_exe_link(launch);
    return has_wrong_link ? "this process may not change /proc/self/exe" : NULL;
}

bool launch_directly(run_launch *launch)
{
    dl_image *program = &launch->program;
    const char *reason = find_reason_for_execve(launch);
    if (!reason) {
        launch->start.has_executable_stack = program->plan.wants_executable_stack;
        return launch_load(launch, program) && launch_prepare_entry(launch);
    }
    if (launch->job.options->is_verbose)
        report_note(launch->job.report, FILE_LOCATION("lode"), "the kernel loads the program: %s",
                    reason);
    fcntl(program->descriptor, F_SETFD, FD_CLOEXEC);
    *launch->exec_plan =
        (run_exec_plan){.arguments = (char **)launch->arguments.items,
                        .path = program->path,
                        .environment = environ,
                        .descriptor = program->status.st_nlink ? -1 : program->descriptor};
    return true;
}

const char *launch_prepend_helper_arguments(run_launch *launch, const char *name, unsigned flags)
{
    run_job *job = &launch->job;
    char buffer[PATH_MAX];
    int error = file_beside_program(buffer, name);
    if (error) {
        report_error(job->report, NULL, "cannot find lode's own file: %s", strerror(error));
        return NULL;
    }
    const char *path = arena_string(&job->arena, string_from(buffer)).data;
    char *settings = arena_allocate(&job->arena, HELPER_SETTINGS_SIZE + 1);
    flags |= job->options->is_verbose ? HELPER_IS_VERBOSE : 0;
    helper_write_settings(settings, launch->program.descriptor, flags);
    launch_prepend_argument(launch, launch->start.started_path);
    launch_prepend_argument(launch, launch->program.path);
    launch_prepend_argument(launch, settings);
    launch_prepend_argument(launch, path);
    return path;
}

void launch_by_execve(run_launch *launch, const char *path, char **environment)
{
    fcntl(launch->program.descriptor, F_SETFD, 0);
    *launch->exec_plan =
        (run_exec_plan){NULL, (char **)launch->arguments.items, path, environment, -1};
}

bool launch_by_helper(run_launch *launch, const char *name, unsigned flags)
{
    const char *path = launch_prepend_helper_arguments(launch, name, flags);
    if (path)
        launch_by_execve(launch, path, environ);
    return path != NULL;
}

void run_exec_program(const run_exec_plan *exec_plan, lode_report *report)
{
    report_print(report, stderr);
    if (exec_plan->trampoline)
        run_enter_trampoline(exec_plan->trampoline);
    if (exec_plan->descriptor >= 0)
        fexecve(exec_plan->descriptor, exec_plan->arguments, exec_plan->environment);
    else
        execve(exec_plan->path, exec_plan->arguments, exec_plan->environment);
    report_error(report, FILE_LOCATION(exec_plan->path), "cannot execute: %s", strerror(errno));
}

int launch_as_helper(char **arguments, bool start(run_launch *launch, unsigned flags))
{
    lode_report report = {0};
    helper_request request;
    if (helper_read_request(arguments, &request)) {
        run_options options = {.is_verbose = request.flags & HELPER_IS_VERBOSE};
        run_exec_plan exec_plan = {0};
        run_launch launch = {.job = run_start_job(&options, &report), .exec_plan = &exec_plan};
        launch.start.started_path = request.started_path;
        launch_append_arguments(&launch, request.arguments);
        monitor_install_handlers(request.descriptor);
        int error = dl_image_adopt(&launch.program, request.path, request.descriptor);
        if (error)
            report_error(&report, FILE_LOCATION(request.path), "cannot read: %s", strerror(error));
        else if (launch_plan(&launch, &launch.program) && start(&launch, request.flags))
            run_exec_program(&exec_plan, &report);
    } else {
        report_error(&report, NULL, "this program is a part of 'lode run', which starts it");
    }
    report_print(&report, stderr);
    return EXIT_FAILURE;
}

static bool start_directly(run_launch *launch, unsigned)
{
    return launch_directly(launch);
}

int run_as_helper(char **arguments)
{
    return launch_as_helper(arguments, start_directly);
}
