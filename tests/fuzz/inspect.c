/* An ELF, COFF or PE file or an archive, through the inspectors. */
#include "fuzz.h"

#include "cli/commands.h"
#include "cli/explain.h"
#include "cli/objdump_decoder.h"

#define WORDS(...) ((char **)(const char *[]){"lode", __VA_ARGS__, FUZZ_PATH, NULL})

disasm_backend objdump_load_decoder(char **, lode_report *)
{
    return disasm_get_backend();
}

void fuzz(lode_string input)
{
    (void)input;
    command_readelf(WORDS("-a"));
    command_nm(WORDS("-l"));
    command_size(WORDS("-A"));
    command_objdump(WORDS("-xdl"));
    explain_file(WORDS("--json"));
}
