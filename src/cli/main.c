/* Selects the command: by the name that lode was invoked as, or else by the first argument. */
#include "base/diagnostics.h"
#include "base/input_file.h"
#include "base/sigbus.h"
#include "base/spelling_suggestion.h"
#include "cli/commands.h"
#include "run/exec/helper_protocol.h"
#include "run/run.h"

typedef struct {
    const char *name;
    int (*run)(char **arguments);
    const char *help;
    const char *tool_names[2]; /* the links to this command in the tool directory */
} lode_command;

static int command_tool_dir(char **arguments);
static int command_version(char **arguments);
static int command_help(char **arguments);

static const lode_command commands[] = {
    {"run", command_run, "run a source, an object or an executable", {NULL}},
    {"build", command_build, "make an executable from sources and objects", {NULL}},
    {"exec", command_exec, "run a build with lode as its nasm and ld", {NULL}},
    {"as", command_as, "assemble, with NASM's command line", {"nasm"}},
    {"gas", command_gas, "assemble, with GNU as's command line", {"as"}},
    {"ld", command_ld, "link, with GNU ld's command line", {"ld", "ld.lode"}},
    {"readelf", command_readelf, "show the structures of an ELF file", {"readelf"}},
    {"nm", command_nm, "list symbols", {"nm"}},
    {"size", command_size, "add up code and data", {"size"}},
    {"objdump", command_objdump, "disassemble, with GNU objdump's command line", {"objdump"}},
    {"ndisasm",
     command_ndisasm,
     "disassemble a flat file, with ndisasm's command line",
     {"ndisasm"}},
    {"ldd", command_ldd, "list the libraries that a file needs", {"ldd"}},
    {"explain", command_explain, "show how a file loads, a call, or the first stack", {NULL}},
    {"boot", command_boot, "run a program on the reference kernel, in QEMU", {NULL}},
    {"image", command_image, "make a ROM image from an ELF file", {NULL}},
    {"--tool-dir", command_tool_dir, "print the directory of links for PATH or gcc -B", {NULL}},
    {"--tool-dir=all", command_tool_dir, "the same, with as and ndisasm too", {NULL}},
    {"--version", command_version, "print lode's version", {NULL}},
    {"--help", command_help, "print this list", {NULL}},
};

static int command_tool_dir(char **arguments)
{
    char path[PATH_MAX];
    int error = file_beside_program(path, strchr(arguments[0], '=') ? "tools-all" : "tools");
    if (error) {
        fprintf(stderr, "lode: error: cannot find lode's own file: %s\n", strerror(error));
        return EXIT_FAILURE;
    }
    puts(path);
    return EXIT_SUCCESS;
}

static int command_version(char **arguments)
{
    (void)arguments;
    puts("lode " LODE_VERSION);
    return EXIT_SUCCESS;
}

static void print_usage(FILE *stream)
{
    fputs("usage: lode COMMAND [OPTIONS]\n\n", stream);
    for (size_t index = 0; index < COUNT_OF(commands); index++)
        fprintf(stream, "  %-16s%s\n", commands[index].name, commands[index].help);
    fputs("\n'lode COMMAND --help' lists a command's options.\n", stream);
}

static int command_help(char **arguments)
{
    (void)arguments;
    print_usage(stdout);
    return EXIT_SUCCESS;
}

static const lode_command *find_tool(const char *path)
{
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    const char *hyphen = strrchr(name, '-'); /* the end of a target prefix, as in x86_64-elf-ld */
    name = hyphen ? hyphen + 1 : name;
    for (size_t index = 0; index < COUNT_OF(commands); index++) {
        const lode_command *command = &commands[index];
        for (size_t link = 0; link < COUNT_OF(command->tool_names); link++) {
            if (command->tool_names[link] && strcmp(command->tool_names[link], name) == 0)
                return command;
        }
    }
    return NULL;
}

static int reject_command(const char *name)
{
    lode_report report = {0};
    lode_suggestion suggestion = {.misspelt = string_from(name)};
    for (size_t index = 0; index < COUNT_OF(commands); index++)
        suggestion_offer(&suggestion, string_from(commands[index].name));
    report_error(&report, NULL, "unknown command '%s'", name);
    if (suggestion.best.size)
        report_note(&report, NULL, "did you mean '%.*s'?", STRING_ARGS(suggestion.best));
    else
        report_note(&report, NULL, "'lode --help' lists the commands");
    report_print(&report, stderr);
    return EXIT_FAILURE;
}

static int run_command(const lode_command *command, char **arguments)
{
    if (command->run != command_run) /* whose program must inherit no handler */
        install_sigbus_handler();
    return report_exit_status(command->run(arguments));
}

int main(int count, char **arguments)
{
    const lode_command *tool = count > 0 ? find_tool(arguments[0]) : NULL;
    if (tool)
        return run_command(tool, arguments);
    if (count > 0 && strcmp(arguments[0], HELPER_OF_LODE) == 0)
        return run_restart_host(arguments);
    if (count < 2) {
        print_usage(stderr);
        return EXIT_FAILURE;
    }
    for (size_t index = 0; index < COUNT_OF(commands); index++) {
        if (strcmp(commands[index].name, arguments[1]) == 0)
            return run_command(&commands[index], arguments + 1);
    }
    return reject_command(arguments[1]);
}
