/* `lode run` and `lode build`: the same steps, ending in a process or in a file. */
#include "run/run.h"
#include "cli/commands.h"
#include "cli/frame.h"

enum {
    OPTION_WITH = FRAME_FIRST_OWN,
    OPTION_LIBRARY,
    OPTION_LIBRARY_DIRECTORY,
    OPTION_INCLUDE_DIRECTORY,
    OPTION_DEFINE,
    OPTION_FORMAT,
    OPTION_VERBOSE,
    OPTION_OUTPUT,
    OPTION_CHECK_ABI,
    OPTION_EXPLAIN,
    OPTION_LOADER,
    OPTION_NOW,
    OPTION_TRACE,
};

/* The first one is for `lode build` only, and those after --help for `lode run` only. */
static const lode_option option_table[] = {
    {OPTION_OUTPUT, "-o --output", "OUT", "the executable to write (default: a.out)"},
    {OPTION_WITH, "--with", "FILE", "also link this source, object, archive or shared library"},
    {OPTION_LIBRARY, "-l", "NAME", "also link libNAME.a"},
    {OPTION_LIBRARY_DIRECTORY, "-L", "DIR", "search this directory for libraries"},
    {OPTION_INCLUDE_DIRECTORY, "-I", "DIR", "search this directory for included files"},
    {OPTION_DEFINE, "-D", "NAME", "define a macro, as NAME or NAME=TEXT"},
    {OPTION_FORMAT, "-f", "FORMAT",
     "what sources are for: elf64 (the default), elf32, win64 or win32"},
    {OPTION_VERBOSE, "-v --verbose", NULL, "show the steps and their times"},
    {FRAME_HELP, "-h --help", NULL, "print this help"},
    {OPTION_CHECK_ABI, "--check-abi", NULL, "check each call into or out of assembly code"},
    {OPTION_EXPLAIN, RUN_EXPLAIN_OPTION, NULL, NULL},
    {OPTION_LOADER, "--loader", "WHICH",
     "who loads the libraries: own (lode), or system (the default)"},
    {OPTION_NOW, "--now", NULL, "bind every function at the start, not on its first call"},
    {OPTION_TRACE, "--trace", NULL, "show each library and each binding as it happens"},
};

typedef struct {
    command_frame frame;
    run_options options;
    const char *output_path;
    bool explains_fault;
} run_command_line;

static void choose_loader(run_command_line *line, const char *name)
{
    static const char *const names[] = {
        [RUN_LOADER_AUTO] = "auto", [RUN_LOADER_OWN] = "own", [RUN_LOADER_SYSTEM] = "system"};
    for (size_t index = 0; index < COUNT_OF(names); index++) {
        if (strcmp(name, names[index]) == 0) {
            line->options.loader = (run_loader)index;
            return;
        }
    }
    report_error(&line->frame.report, NULL, "--loader takes auto, own or system, not '%s'", name);
}

static void choose_format(run_command_line *line, const char *name)
{
    static const char *const names[] = {"elf64", "elf32", "win64", "win32"};
    line->options.format = name;
    for (size_t index = 0; index < COUNT_OF(names); index++) {
        if (strcmp(name, names[index]) == 0)
            return;
    }
    report_error(&line->frame.report, NULL, "-f takes elf64, elf32, win64 or win32, not '%s'",
                 name);
}

static void apply_option(run_command_line *line, option_match match)
{
    run_options *options = &line->options;
    switch (match.id) {
    case OPTION_OPERAND:
    case OPTION_WITH:
        VECTOR_PUSH(&options->files, match.value);
        break;
    case OPTION_LIBRARY:
        VECTOR_PUSH(&options->libraries, match.value);
        break;
    case OPTION_LIBRARY_DIRECTORY:
        VECTOR_PUSH(&options->library_directories, match.value);
        break;
    case OPTION_INCLUDE_DIRECTORY:
        VECTOR_PUSH(&options->include_directories, match.value);
        break;
    case OPTION_DEFINE:
        VECTOR_PUSH(&options->definitions, match.value);
        break;
    case OPTION_FORMAT:
        choose_format(line, match.value);
        break;
    case OPTION_CHECK_ABI:
        options->checks_abi = true;
        break;
    case OPTION_EXPLAIN:
        line->explains_fault = true;
        break;
    case OPTION_LOADER:
        choose_loader(line, match.value);
        break;
    case OPTION_NOW:
        options->binds_now = true;
        break;
    case OPTION_TRACE:
        options->traces = true;
        break;
    case OPTION_VERBOSE:
        options->is_verbose = true;
        break;
    default:
        line->output_path = match.value;
    }
}

int command_run(char **arguments)
{
    run_command_line line = {0};
    command_frame *frame = &line.frame;
    frame_open(frame, "lode run [OPTIONS] FILE [ARGS...]", arguments, option_table + 1,
               COUNT_OF(option_table) - 1);
    run_string_list *files = &line.options.files;
    VECTOR_PUSH(files, NULL);
    for (option_match match; !files->items[0] && frame_next(frame, &match);) {
        if (match.id == OPTION_OPERAND)
            files->items[0] = match.value;
        else
            apply_option(&line, match);
    }
    line.options.own_arguments = arguments + 1;
    line.options.own_argument_count =
        (size_t)(frame->reader.arguments - line.options.own_arguments);
    frame_require(frame, files->items[0] || frame->report.error_count, "no file given");

    if (frame_start(frame)) {
        run_exec_plan exec_plan = {0};
        if (line.explains_fault)
            run_diagnose_fault(&line.options, &frame->report);
        else if (run_prepare(&line.options, frame->reader.arguments, &exec_plan, &frame->report))
            run_exec_program(&exec_plan, &frame->report);
    }
    run_options_free(&line.options);
    return frame_close(frame);
}

int command_build(char **arguments)
{
    size_t option_count = 1;
    while (option_table[option_count - 1].id != FRAME_HELP)
        option_count++;
    run_command_line line = {.output_path = "a.out"};
    command_frame *frame = &line.frame;
    frame_open(frame, "lode build [OPTIONS] FILE... -o OUT", arguments, option_table, option_count);
    for (option_match match; frame_next(frame, &match);)
        apply_option(&line, match);
    frame_require(frame, line.options.files.count || frame->report.error_count, "no file given");

    if (frame_start(frame))
        run_build(&line.options, line.output_path, &frame->report);
    run_options_free(&line.options);
    return frame_close(frame);
}
