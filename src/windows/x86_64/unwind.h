/* Walking a 64-bit stack by the tables in each image's .pdata and .xdata. */
#pragma once

#include "windows/exception.h"

enum {
    UNWIND_HAS_EXCEPTION_HANDLER = 1,
    UNWIND_HAS_TERMINATION_HANDLER = 2,
};

typedef struct {
    DWORD start;
    DWORD end;
    DWORD unwind_info;
} RUNTIME_FUNCTION;

/* NULL for a leaf function, which has no entry. `*base` is zero outside every image. */
WINAPI const RUNTIME_FUNCTION *RtlLookupFunctionEntry(uint64_t address, uint64_t *base,
                                                      void *history);

/* Turns the context into the caller's. Returns the function's handler, if it has one of this kind
 * and the address is in its body. */
WINAPI void *RtlVirtualUnwind(DWORD handler_kind, uint64_t base, uint64_t address,
                              const RUNTIME_FUNCTION *function, CONTEXT *context,
                              const void **handler_data, uint64_t *frame, void *context_pointers);

/* Pops the return address. */
void windows_unwind_leaf(CONTEXT *context);
