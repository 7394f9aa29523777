/* `lode ldd`: glibc's ldd's command line. */
#include "inspect/ldd/ldd.h"
#include "cli/commands.h"
#include "cli/inspector.h"

#include <errno.h>
#include <gnu/libc-version.h>
#include <limits.h>

enum {
    OPTION_TREE = INSPECTOR_FIRST_OWN,
    OPTION_SYSROOT,
    OPTION_VERBOSE,
    OPTION_VERSION,
};

static const lode_option option_table[] = {
    {OPTION_TREE, "--tree", NULL, "show who needs each library, and which rule found it"},
    {OPTION_SYSROOT, "--sysroot", "DIR", "search the system that is in this directory"},
    {OPTION_VERBOSE, "-v --verbose", NULL, "also list the symbol versions that each file needs"},
    {INSPECTOR_JSON, "--json", NULL, "print JSON"},
    {INSPECTOR_HELP, "--help", NULL, "print this help"},
    {OPTION_VERSION, "--version", NULL, "print the version"},
    {INSPECTOR_UNSUPPORTED, "-d --data-relocs", NULL, NULL},
    {INSPECTOR_UNSUPPORTED, "-r --function-relocs", NULL, NULL},
    {INSPECTOR_UNSUPPORTED, "-u --unused", NULL, NULL},
};

int command_ldd(char **arguments)
{
    inspector tool;
    ldd_options options = {0};
    char root[PATH_MAX];
    inspector_open(&tool, "ldd", arguments, option_table, COUNT_OF(option_table));
    for (option_match match; inspector_next(&tool, &match);) {
        options.shows_tree |= match.id == OPTION_TREE;
        options.shows_versions |= match.id == OPTION_VERBOSE;
        if (match.id == OPTION_VERSION) {
            /* Scripts take the C library's name and version from this line. */
            printf("ldd (lode " LODE_VERSION ", for GNU libc, GLIBC) %s\n", gnu_get_libc_version());
            return inspector_close(&tool);
        }
        if (match.id == OPTION_SYSROOT && !realpath(match.value, root))
            report_error(&tool.report, FILE_LOCATION(match.value), "%s", strerror(errno));
        else if (match.id == OPTION_SYSROOT)
            options.root = strcmp(root, "/") == 0 ? NULL : root;
    }
    if (inspector_start(&tool, NULL)) {
        options.paths = tool.paths.items;
        options.path_count = tool.paths.count;
        ldd_print(&tool.out, &options);
    }
    return inspector_close(&tool);
}
