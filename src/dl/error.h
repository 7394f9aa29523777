/* Errors and messages of the dynamic linker. Nothing here allocates memory. */
#pragma once

#include "base/bits.h"
#include "base/compiler.h"
#include "lode/dl.h"

/* These two return false. The error may be NULL. */
PRINTF_LIKE(3)
bool dl_set_error(lode_dl_error *error, lode_dl_status status, const char *format, ...);
bool dl_set_memory_error(lode_dl_error *error);

/* Adds a line to the notes of an error. */
PRINTF_LIKE(2) void dl_add_note(lode_dl_error *error, const char *format, ...);

/* One line to standard error, in one write and with '?' for each control character. */
PRINTF_LIKE(1) void dl_log_message(const char *format, ...);

/* Prints the error and ends the process, where there is no caller to return it to. */
_Noreturn void dl_exit_with_error(const lode_dl_error *error);
