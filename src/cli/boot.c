/* `lode boot`: a program on the reference kernel. */
#include "boot/boot.h"
#include "base/arena.h"
#include "base/input_file.h"
#include "cli/commands.h"
#include "cli/frame.h"
#include "lode/boot.h"

#include <unistd.h>

#define USAGE "lode boot [OPTIONS] PROGRAM [ARGS...]"

enum {
    OPTION_PUT = FRAME_FIRST_OWN,
    OPTION_MEMORY,
    OPTION_TIMEOUT,
};

enum {
    DEFAULT_MEMORY = 256,
    MAX_TIMEOUT = 1000000,
};

static const lode_option option_table[] = {
    {OPTION_PUT, "--put", "FILE[:NAME]", "copy a file into the kernel's file system"},
    {OPTION_MEMORY, "--memory", "MB", "the machine's memory (default: 256)"},
    {OPTION_TIMEOUT, "--timeout", "SECONDS", "stop after this long, with status 124"},
    {FRAME_HELP, "-h --help", NULL, "print this help"},
};

/* A path may have colons too, so one that exists is taken whole. */
static boot_file parse_file(lode_arena *arena, const char *text)
{
    const char *colon = strrchr(text, ':');
    if (!colon || access(text, F_OK) == 0)
        return (boot_file){text, basename(text)};
    lode_string path = {text, (size_t)(colon - text)};
    return (boot_file){arena_string(arena, path).data, colon + 1};
}

static double parse_number(lode_report *report, const char *option, const char *text, double lowest,
                           double highest)
{
    char *end;
    double number = strtod(text, &end);
    if (end > text && !*end && number >= lowest && number <= highest)
        return number;
    report_error(report, NULL, "%s takes a number from %g to %.0f, not '%s'", option, lowest,
                 highest, text);
    return lowest;
}

/* The program is a file that was put already, by its name or its path, or else one more to put. */
static const char *name_program(boot_options *options, const char *program)
{
    VECTOR_EACH (file, &options->files) {
        if (strcmp(file->name, program) == 0 || strcmp(file->path, program) == 0)
            return file->name;
    }
    VECTOR_PUSH(&options->files, (boot_file){program, basename(program)});
    return basename(program);
}

/* All arguments after the program are passed to it. */
static void read_options(command_frame *frame, boot_options *options, lode_arena *arena)
{
    lode_report *report = &frame->report;
    for (option_match match; !options->arguments.count && frame_next(frame, &match);) {
        if (match.id == OPTION_OPERAND)
            VECTOR_PUSH(&options->arguments, name_program(options, match.value));
        else if (match.id == OPTION_PUT)
            VECTOR_PUSH(&options->files, parse_file(arena, match.value));
        else if (match.id == OPTION_MEMORY)
            options->memory_size = (unsigned)parse_number(
                report, "--memory", match.value, BOOT_MIN_MEMORY_SIZE, LODE_BOOT_MEMORY_LIMIT);
        else
            options->timeout = parse_number(report, "--timeout", match.value, 0, MAX_TIMEOUT);
    }
    for (char *const *word = frame->reader.arguments; *word; word++)
        VECTOR_PUSH(&options->arguments, *word);
    frame_require(frame, options->arguments.count, "no program given");
}

int command_boot(char **arguments)
{
    command_frame frame;
    frame_open(&frame, USAGE, arguments, option_table, COUNT_OF(option_table));
    lode_arena arena = {0};
    char kernel_path[PATH_MAX];
    boot_options options = {.kernel_path = kernel_path, .memory_size = DEFAULT_MEMORY};
    read_options(&frame, &options, &arena);
    int error = file_beside_program(kernel_path, "kernel.elf");
    if (error)
        report_error(&frame.report, NULL, "cannot find lode's own file: %s", strerror(error));
    int program_status = frame_start(&frame) ? boot_run(&options, &frame.report) : EXIT_SUCCESS;
    VECTOR_FREE(&options.files);
    VECTOR_FREE(&options.arguments);
    arena_free(&arena);
    int own_status = frame_close(&frame);
    return program_status ? program_status : own_status;
}
