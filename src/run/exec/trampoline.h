/* The last step: leaving the process as execve would, and entering the program. */
#pragma once

#include "run/exec/exe_link.h"
#include "run/run.h"

typedef struct {
    const dl_image *program;           /* its descriptor stays open until the program is entered */
    const dl_image *host;              /* if set, it is entered instead, and maps the program */
    const dl_image *interpreter;       /* NULL for a static program */
    bool names_program_to_interpreter; /* the interpreter runs as a command, and loads it again */
    const char *const *arguments;
    char **host_environment;      /* with the helper's arguments at its end */
    size_t hidden_argument_count; /* those at the front that /proc/self/cmdline leaves out */
    const char *started_path;     /* for AT_EXECFN and the process name */
    exe_link_method exe_link;
    bool has_executable_stack;
} run_start;

/* NULL after an error. */
run_trampoline *run_prepare_trampoline(const run_start *start, lode_report *report);

_Noreturn void run_enter_trampoline(const run_trampoline *trampoline);
