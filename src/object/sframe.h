/* Writes .sframe, version 3, for x86-64: a compact table of where each address has its CFA, return
 * address and frame pointer, for stack tracers. Call it after object_lay_out(). */
#pragma once

#include "object/cfi.h"

/* Is called for each function whose rules SFrame cannot express. */
typedef void sframe_omission_handler(void *context, const cfi_function *function,
                                     const char *reason);

void sframe_write_section(object_file *object, const cfi_table *table, object_section *section,
                          sframe_omission_handler *handle_omission, void *context);
