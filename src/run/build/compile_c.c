/* Runs the system's compiler: on a C source, or as the preprocessor for an assembly source. */
#include "run/build/build.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* Returns 0 or an errno value. While SIGCHLD is ignored, a child leaves no status behind. */
static int run_command(const char *const *arguments, const posix_spawn_file_actions_t *actions,
                       int *status)
{
    struct sigaction inherited;
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &inherited);
    pid_t child;
    int error = posix_spawnp(&child, arguments[0], actions, NULL, (char **)arguments, environ);
    if (!error && waitpid(child, status, 0) < 0)
        error = errno;
    sigaction(SIGCHLD, &inherited, NULL);
    return error;
}

bool build_capture_output(const char *const *arguments, lode_file *output)
{
    int descriptor = memfd_create("output", MFD_CLOEXEC);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, descriptor, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    int status = 0;
    bool succeeded = descriptor >= 0 && run_command(arguments, &actions, &status) == 0 &&
                     status == 0 && file_open_descriptor(output, descriptor) == 0;
    posix_spawn_file_actions_destroy(&actions);
    close(descriptor);
    return succeeded;
}

/* ---- Included files ---- */

/* Consumes one file name of a make rule that the compiler has written. */
static void read_prerequisite(lode_string *rule, lode_buffer *name)
{
    name->count = 0;
    while (rule->size && rule->data[0] != ' ' && rule->data[0] != '\n') {
        bool is_escape = string_starts_with(*rule, STRING("$$")) ||
                         (rule->data[0] == '\\' && rule->size > 1 && strchr(" \t#", rule->data[1]));
        VECTOR_PUSH(name, rule->data[is_escape]);
        *rule = string_skip(*rule, 1 + is_escape);
    }
    *rule = string_skip(*rule, rule->size > 0);
    VECTOR_PUSH(name, '\0');
}

static bool check_included_files(run_job *job, int rule_descriptor, const struct stat *output)
{
    lode_file rule;
    if (file_open_descriptor(&rule, rule_descriptor) != 0)
        return true;
    lode_buffer name = {0};
    bool is_output = false;
    for (lode_string rest = rule.contents; rest.size && !is_output;) {
        read_prerequisite(&rest, &name);
        struct stat status;
        is_output = stat(name.items, &status) == 0 && status.st_dev == output->st_dev &&
                    status.st_ino == output->st_ino;
    }
    if (is_output)
        report_error(job->report, FILE_LOCATION(name.items), "the output would replace this input");
    VECTOR_FREE(&name);
    file_close(&rule);
    return !is_output;
}

/* ---- Compiling ---- */

#define ADD_ARGUMENTS(arguments, ...) add_arguments(arguments, (const char *[]){__VA_ARGS__, NULL})

static void add_arguments(run_string_list *arguments, const char *const *added)
{
    while (*added)
        VECTOR_PUSH(arguments, *added++);
}

static const char *get_descriptor_path(run_job *job, int descriptor)
{
    return arena_format(&job->arena, "/dev/fd/%d", descriptor).data;
}

static run_string_list build_compiler_command(run_job *job, const char *path, bool is_assembly,
                                              int object_descriptor)
{
    const char *source =
        arena_format(&job->arena, "%s%s", strchr("-@", path[0]) ? "./" : "", path).data;
    bool is_i386 = run_targets_i386(job->options);
    bool is_for_windows = run_targets_windows(job->options);
    const char *mingw = is_i386 ? "i686-w64-mingw32-gcc" : "x86_64-w64-mingw32-gcc";
    run_string_list arguments = {0};
    ADD_ARGUMENTS(&arguments, is_for_windows ? mingw : "cc", is_i386 ? "-m32" : "-m64",
                  is_assembly ? "-E" : "-c", "-pipe", is_assembly ? "-xassembler-with-cpp" : "-xc",
                  source, "-o", get_descriptor_path(job, object_descriptor));
    if (job->is_explaining)
        ADD_ARGUMENTS(&arguments, "-g1", "-w");
    if (is_for_windows) /* MinGW's own printf is in a library that is not linked */
        ADD_ARGUMENTS(&arguments, "-D__USE_MINGW_ANSI_STDIO=0");
    else if (is_i386) /* without gcc-multilib, Debian has <asm/errno.h> only there */
        ADD_ARGUMENTS(&arguments, "-idirafter", "/usr/include/x86_64-linux-gnu");
    VECTOR_EACH (definition, &job->options->definitions)
        ADD_ARGUMENTS(&arguments, "-D", *definition);
    VECTOR_EACH (directory, &job->options->include_directories)
        ADD_ARGUMENTS(&arguments, "-I", *directory);
    return arguments;
}

/* Replaces the unit's file by the compiler's output. */
static bool run_compiler(run_job *job, build_unit *unit, bool is_assembly, const char *output_path)
{
    int descriptor = memfd_create("object", 0);
    run_string_list arguments = build_compiler_command(job, unit->path, is_assembly, descriptor);
    const char *compiler = arguments.items[0];
    struct stat output;
    bool replaces_file = output_path && stat(output_path, &output) == 0 && S_ISREG(output.st_mode);
    int rule_descriptor = replaces_file ? memfd_create("dependencies", 0) : -1;
    if (replaces_file)
        ADD_ARGUMENTS(&arguments, "-MD", "-MF", get_descriptor_path(job, rule_descriptor));
    VECTOR_PUSH(&arguments, NULL);

    int status = 0;
    int error = descriptor < 0 ? errno : run_command(arguments.items, NULL, &status);
    file_close(&unit->file);
    if (!error && status == 0)
        error = file_open_descriptor(&unit->file, descriptor);
    close(descriptor);
    VECTOR_FREE(&arguments);
    if (error)
        report_error(job->report, FILE_LOCATION(unit->path), "cannot run the C compiler '%s': %s",
                     compiler, strerror(error));
    else if (status != 0)
        report_error(job->report, FILE_LOCATION(unit->path), "the C compiler '%s' failed",
                     compiler);
    bool succeeded = !error && status == 0;
    if (replaces_file) {
        succeeded = succeeded && check_included_files(job, rule_descriptor, &output);
        close(rule_descriptor);
    }
    run_end_step(job, is_assembly ? "preprocess" : "compile", unit->path);
    return succeeded;
}

bool build_compile_c(run_job *job, build_unit *unit, const char *output_path)
{
    bool succeeded = run_compiler(job, unit, false, output_path);
    unit->object = unit->file.contents;
    job->has_compiled_c = true;
    return succeeded;
}

bool build_preprocess_assembly(run_job *job, build_unit *unit, const char *output_path)
{
    return run_compiler(job, unit, true, output_path);
}
