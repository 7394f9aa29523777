/* lode-ld: the ld command alone, linked dynamically so that it can load a plug-in. */
#include "base/sigbus.h"
#include "cli/commands.h"
#include "cli/ld_plugin.h"

#include <dlfcn.h>

link_plugin_entry *ld_load_plugin(const link_options *options, lode_report *report)
{
    void *library = dlopen(options->plugin, RTLD_NOW);
    void *entry = library ? dlsym(library, "onload") : NULL;
    if (!entry)
        report_error(report, NULL, "cannot load the plug-in: %s", dlerror());
    return (link_plugin_entry *)entry;
}

int main(int count, char **arguments)
{
    install_sigbus_handler();
    return count > 0 ? report_exit_status(command_ld(arguments)) : EXIT_FAILURE;
}
