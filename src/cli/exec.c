/* `lode exec`: runs a build with lode in place of its assembler and linker. */
#include "base/input_file.h"
#include "base/memory.h"
#include "cli/commands.h"
#include "cli/frame.h"
#include "exec/environment.h"
#include "exec/redirection.h"

#include <errno.h>
#include <unistd.h>

/* As from env and the shells */
enum {
    STATUS_NOT_EXECUTABLE = 126,
    STATUS_NOT_FOUND = 127,
};

static const lode_option option_table[] = {
    {FRAME_HELP, "-h --help", NULL, "print this help"},
};

/* Without the library, the build would silently use its own linker. */
static bool find_lode_directory(char directory[PATH_MAX], lode_report *report)
{
    int error = file_beside_program(directory, EXEC_LIBRARY_NAME);
    if (error || access(directory, R_OK) != 0) {
        report_error(report, NULL, "cannot find %s beside lode: %s", EXEC_LIBRARY_NAME,
                     strerror(error ? error : errno));
        return false;
    }
    *strrchr(directory, '/') = '\0';
    if (!strpbrk(directory, ":;$"))
        return true;
    report_error(report, FILE_LOCATION(directory),
                 "LD_PRELOAD cannot name a directory whose path contains ':', ';' or '$'");
    return false;
}

/* Returns only if the command cannot be started, with the errno value. The tool directory goes last
 * in PATH, for a system that lacks a tool. */
static int start_command(char **arguments, const char *directory)
{
    const char *search_path = getenv("PATH");
    lode_buffer text = {0};
    buffer_format(&text, "%s:%s/tools%c", search_path ? search_path : "/usr/bin:/bin", directory,
                  0);
    setenv("PATH", text.items, true);
    const char *tool = exec_find_replacement(arguments[0], arguments);
    if (tool) {
        text.count = 0;
        buffer_format(&text, "%s/tools/%s%c", directory, tool, 0);
        arguments[0] = text.items;
    }
    void *buffer = memory_resize(NULL, exec_get_environment_size(environ, directory), 1);
    execvpe(
        arguments[0], arguments,
        exec_build_environment(buffer, environ, directory, exec_can_preload_into(arguments[0])));
    int error = errno;
    free(buffer);
    VECTOR_FREE(&text);
    return error;
}

int command_exec(char **arguments)
{
    command_frame frame;
    frame_open(&frame, "lode exec [--] PROGRAM [ARGS...]", arguments, option_table,
               COUNT_OF(option_table));
    option_match match;
    bool has_program = frame_next(&frame, &match);
    frame_require(&frame, has_program || frame.report.error_count, "no program given");
    char directory[PATH_MAX];
    if (!frame_start(&frame) || !find_lode_directory(directory, &frame.report))
        return frame_close(&frame);
    int error = start_command((char **)frame.reader.arguments - 1, directory);
    report_error(&frame.report, FILE_LOCATION(match.value), "cannot execute: %s", strerror(error));
    frame_close(&frame);
    return error == ENOENT ? STATUS_NOT_FOUND : STATUS_NOT_EXECUTABLE;
}
