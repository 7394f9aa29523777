/* Starting a program in a process, through lode's loader. */
#pragma once

#include "process.h"

/* Executes the file that the first argument names, or terminates the process with -1. The arguments
 * are a command line, or else a NULL-terminated list. */
_Noreturn void exec_program(kernel_process *process, const char *command_line,
                            const char *const *arguments);
