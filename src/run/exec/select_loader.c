/* Chooses between a program's own interpreter, which is the default, and lode's dynamic linker. For
 * that one it starts lode-host, with a TLS segment and stack permissions that suit the program. */
#include "run/exec/launch.h"

#include "run/exec/helper_protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/personality.h>
#include <unistd.h>

#define ASK_PERSONALITY 0xffffffff

enum {
    INITIAL_TLS_SIZE = 1024 /* if the program needs more, the host starts lode again */
};

static const char host_name[] = "lode-host";

/* NULL if there is none. */
static const char *find_incompatibility(run_launch *launch, const char *interpreter)
{
    static const char variables[][24] = {
        "LD_AUDIT",       "LD_BIND_NOT", "LD_DEBUG",     "LD_DYNAMIC_WEAK",         "LD_HWCAP_MASK",
        "LD_ORIGIN_PATH", "LD_PROFILE",  "LD_SHOW_AUXV", "LD_TRACE_LOADED_OBJECTS",
    };
    lode_arena *arena = &launch->job.arena;
    if (strcmp(interpreter, DL_INTERPRETER_64) != 0)
        return arena_format(arena, "its interpreter is %s", interpreter).data;
    for (size_t index = 0; index < COUNT_OF(variables); index++) {
        if (getenv(variables[index]))
            return arena_format(arena, "%s is set", variables[index]).data;
    }
    struct stat status;
    return stat("/etc/ld.so.preload", &status) == 0 && status.st_size > 0
               ? "/etc/ld.so.preload names libraries"
               : NULL;
}

/* Checking for a tracer takes 70 microseconds, so it is done only if a debugger is likely: gdb sets
 * LINES, and debuggers turn address randomisation off. */
static bool is_traced(void)
{
    if (!getenv("LINES") && !(personality(ASK_PERSONALITY) & ADDR_NO_RANDOMIZE))
        return false;
    char text[512] = "";
    int descriptor = open("/proc/self/status", O_RDONLY | O_CLOEXEC);
    bool is_read = read(descriptor, text, sizeof text - 1) > 0;
    close(descriptor);
    return is_read && strstr(text, "\nTracerPid:\t") && !strstr(text, "\nTracerPid:\t0\n");
}

/* Moves the helper's arguments from the front of `arguments` to the end of the environment. */
static char **make_host_environment(run_launch *launch)
{
    size_t count = 0;
    for (; environ[count]; count++) {
        if (string_starts_with(string_from(environ[count]), STRING("LD_PRELOAD=")))
            environ[count][0] = HELPER_HIDDEN_PRELOAD[0];
    }
    char **environment = ARENA_ARRAY(&launch->job.arena, char *, count + HELPER_ARGUMENT_COUNT + 1);
    run_string_list *arguments = &launch->arguments;
    memcpy(environment, environ, count * sizeof(char *));
    memcpy(environment + count, arguments->items, HELPER_ARGUMENT_COUNT * sizeof(char *));
    arguments->count -= HELPER_ARGUMENT_COUNT;
    memmove(arguments->items, arguments->items + HELPER_ARGUMENT_COUNT,
            arguments->count * sizeof(char *));
    return environment;
}

/* glibc reads the host's program headers in memory. It takes the TLS segment from the stack of
 * every thread, so that is cut to the size in `flags`. From version 2.41 on, only PT_GNU_STACK of
 * the program that it starts can make the stacks of threads executable. */
static bool adjust_host_headers(run_launch *launch, unsigned flags)
{
    const lode_plan *plan = &launch->host.plan;
    void *page = (void *)dl_page_start(plan->headers_address);
    int protection = dl_get_protection(plan->segments[0].permissions);
    if (mprotect(page, DL_PAGE_SIZE, PROT_READ | PROT_WRITE) != 0)
        return false;
    Elf64_Phdr *headers = (Elf64_Phdr *)plan->headers_address;
    for (Elf64_Phdr *header = headers; header < headers + plan->header_count; header++) {
        if (header->p_type == PT_TLS) {
            header->p_vaddr += header->p_memsz - helper_get_tls_size(flags);
            header->p_filesz = header->p_memsz = helper_get_tls_size(flags);
        } else if (header->p_type == PT_GNU_STACK && flags & HELPER_HAS_EXECUTABLE_STACK) {
            header->p_flags |= PF_X;
        }
    }
    return mprotect(page, DL_PAGE_SIZE, protection) == 0;
}

static bool load_host(run_launch *launch, const char *path, unsigned flags)
{
    dl_image *host = &launch->host;
    int error = dl_image_open(host, path);
    if (error) {
        report_error(launch->job.report, FILE_LOCATION(path), "cannot open this part of lode: %s",
                     strerror(error));
        return false;
    }
    launch->start.host = host;
    launch->start.has_executable_stack = flags & HELPER_HAS_EXECUTABLE_STACK;
    launch->start.exe_link = exe_link_find_method(&launch->program);
    bool is_loaded = launch_plan(launch, host) && launch_load(launch, host);
    close(host->descriptor);
    if (!is_loaded || adjust_host_headers(launch, flags))
        return is_loaded;
    report_error(launch->job.report, FILE_LOCATION(path), "cannot change its program headers: %s",
                 strerror(errno));
    return false;
}

/* A debugger loses track of a process that changes its program without execve. The host's headers
 * then stay as they are in its file. */
static bool launch_hosted(run_launch *launch, unsigned flags)
{
    bool is_debugged = is_traced();
    if (is_debugged)
        flags = helper_set_tls_size(flags | HELPER_IS_DEBUGGED, HELPER_MAX_TLS_SIZE) &
                ~(unsigned)HELPER_HAS_EXECUTABLE_STACK;
    const char *path = launch_prepend_helper_arguments(launch, host_name, flags);
    if (!path)
        return false;
    launch->start.host_environment = make_host_environment(launch);
    if (!is_debugged)
        return load_host(launch, path, flags) && launch_prepare_entry(launch);
    launch_by_execve(launch, path, launch->start.host_environment);
    return true;
}

int run_restart_host(char **arguments)
{
    return launch_as_helper(arguments, launch_hosted);
}

static unsigned get_host_flags(const run_launch *launch)
{
    const run_options *options = launch->job.options;
    const lode_plan *plan = &launch->program.plan;
    unsigned flags = (options->traces ? HELPER_TRACES : 0) |
                     (options->binds_now ? HELPER_BINDS_NOW : 0) |
                     (plan->wants_executable_stack ? HELPER_HAS_EXECUTABLE_STACK : 0);
    return helper_set_tls_size(flags, INITIAL_TLS_SIZE);
}

bool launch_with_chosen_loader(run_launch *launch)
{
    const run_options *options = launch->job.options;
    lode_report *report = launch->job.report;
    if (!run_requests_own_loader(options))
        return launch_directly(launch);
    if (options->loader == RUN_LOADER_SYSTEM) {
        report_error(report, NULL, "--trace and --now need lode's own loader, not --loader=system");
        report_note(report, NULL, "glibc's has LD_DEBUG=libs,bindings and LD_BIND_NOW=1");
        return false;
    }
    const char *interpreter = launch_read_interpreter_path(launch, &launch->program);
    if (!interpreter || !*interpreter)
        return interpreter && launch_directly(launch);
    const char *incompatibility = launch_find_privilege(&launch->program);
    if (!incompatibility)
        incompatibility = find_incompatibility(launch, interpreter);
    if (!incompatibility)
        return launch_hosted(launch, get_host_flags(launch));
    report_error(report, FILE_LOCATION(launch->program.path), "%s", incompatibility);
    report_note(report, NULL, HELPER_CANNOT_HOST_NOTE);
    return false;
}
