/* lode-objdump: the commands that disassemble, linked dynamically with Zydis. */
#include "base/sigbus.h"
#include "cli/commands.h"
#include "cli/objdump_decoder.h"

disasm_backend objdump_load_decoder(char **, lode_report *)
{
    return disasm_get_backend();
}

int main(int count, char **arguments)
{
    install_sigbus_handler();
    if (count < 1)
        return EXIT_FAILURE;
    bool is_ndisasm = string_ends_with(string_from(arguments[0]), STRING("ndisasm"));
    return report_exit_status(is_ndisasm ? command_ndisasm(arguments) : command_objdump(arguments));
}
