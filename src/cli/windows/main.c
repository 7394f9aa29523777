/* lode-win64 and lode-win32, to which `lode run` hands a Windows program. */
#include "monitor/signal_handlers.h"
#include "run/exec/helper_protocol.h"
#include "windows/exception.h"
#include "windows/process.h"

#include <unistd.h>

static void run_request(const helper_request *request, lode_report *report)
{
    lode_file source;
    int error = file_open_descriptor(&source, request->descriptor);
    if (!monitor_install_handlers(request->descriptor))
        windows_catch_faults();
    close(request->descriptor);
    if (error)
        report_error(report, FILE_LOCATION(request->path), "cannot read: %s", strerror(error));
    else
        windows_run(request->path, source, request->arguments, report);
}

int main(UNUSED int count, char **arguments)
{
    lode_report report = {0};
    helper_request request;
    if (helper_read_request(arguments, &request))
        run_request(&request, &report);
    else
        report_error(&report, NULL, "this program is started by 'lode run'");
    report_print(&report, stderr);
    return EXIT_FAILURE;
}
