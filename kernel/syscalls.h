/* The system calls of Pintos's user programs. */
#pragma once

#include "process.h"

/* Takes the number and the arguments from the process's registers, and returns the result. */
int64_t syscall_handle(kernel_process *process);
