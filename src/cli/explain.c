/* `lode explain TOPIC`. */
#include "cli/explain.h"
#include "base/diagnostics.h"
#include "cli/commands.h"

static const struct {
    const char *name;
    int (*explain)(char **arguments);
    const char *help;
} topics[] = {
    {"call", explain_call, "where a function's arguments and result travel"},
    {"file", explain_file, "how the bytes of an ELF file become a process"},
    {"stack", explain_stack, "the first stack of a program"},
};

static int print_topics(void)
{
    puts("usage: lode explain TOPIC [OPTIONS] ...\n");
    for (size_t index = 0; index < COUNT_OF(topics); index++)
        printf("  %-8s%s\n", topics[index].name, topics[index].help);
    puts("\n'lode explain TOPIC --help' lists a topic's options.");
    return EXIT_SUCCESS;
}

static int reject_topic(const char *name)
{
    lode_report report = {0};
    if (name)
        report_error(&report, NULL, "there is no topic '%s'", name);
    else
        report_error(&report, NULL, "no topic is named");
    for (size_t index = 0; index < COUNT_OF(topics); index++)
        report_note(&report, NULL, "lode explain %s: %s", topics[index].name, topics[index].help);
    report_print(&report, stderr);
    return EXIT_FAILURE;
}

int command_explain(char **arguments)
{
    const char *name = arguments[1];
    if (name && (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0))
        return print_topics();
    for (size_t index = 0; name && index < COUNT_OF(topics); index++) {
        if (strcmp(name, topics[index].name) == 0)
            return topics[index].explain(arguments + 1);
    }
    return reject_topic(name);
}
