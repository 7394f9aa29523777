/* Errors and warnings, with the source line and the macro expansion backtrace. */
#pragma once

#include "asm/gas/context.h"

/* `text` points at the offending token in the current buffer. Errors return false. */
[[gnu::cold]] PRINTF_LIKE(3) bool gas_error(gas_state *gas, const char *text, const char *format,
                                            ...);
[[gnu::cold]] PRINTF_LIKE(3) bool gas_error_at(gas_state *gas, gas_location location,
                                               const char *format, ...);
[[gnu::cold]] PRINTF_LIKE(3) void gas_warn(gas_state *gas, const char *text, const char *format,
                                           ...);
[[gnu::cold]] PRINTF_LIKE(3) void gas_warn_at(gas_state *gas, gas_location location,
                                              const char *format, ...);

/* An error about all of `range`. */
[[gnu::cold]] PRINTF_LIKE(3) bool gas_error_in(gas_state *gas, lode_string range,
                                               const char *format, ...);

/* An error that ends the assembly. */
[[gnu::cold]] PRINTF_LIKE(3) bool gas_fatal(gas_state *gas, gas_location location,
                                            const char *format, ...);

/* "expected WHAT, found 'TOKEN'", at the cursor. */
[[gnu::cold]] bool gas_expected(gas_state *gas, const char *what);

/* These add to the latest message. */
PRINTF_LIKE(2) void gas_note(gas_state *gas, const char *format, ...);
void gas_note_at(gas_state *gas, gas_location location, const char *text);

/* A suggestion compares every name, so only the first messages get one. */
bool gas_can_suggest(const gas_state *gas);

/* Completes the latest message. */
void gas_flush_messages(gas_state *gas);
