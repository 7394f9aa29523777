/* In the static lode, getting the decoder re-executes the command as lode-objdump. */
#include "cli/objdump_decoder.h"

#include "base/input_file.h"

#include <errno.h>
#include <unistd.h>

disasm_backend objdump_load_decoder(char **arguments, lode_report *report)
{
    char path[PATH_MAX];
    int error = file_beside_program(path, "lode-objdump");
    if (!error) {
        execv(path, arguments);
        error = errno;
    }
    report_error(report, NULL, "disassembling needs the program lode-objdump beside lode: %s",
                 strerror(error));
    return (disasm_backend){};
}
