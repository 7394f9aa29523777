/* In the static lode, loading a plug-in re-executes the command as lode-ld. */
#include "cli/ld_plugin.h"

#include "base/input_file.h"

#include <errno.h>
#include <unistd.h>

link_plugin_entry *ld_load_plugin(const link_options *options, lode_report *report)
{
    char path[PATH_MAX];
    int error = file_beside_program(path, "lode-ld");
    if (!error) {
        execv(path, options->plugin_context);
        error = errno;
    }
    report_error(report, NULL, "link-time optimisation needs the program lode-ld beside lode: %s",
                 strerror(error));
    return NULL;
}
