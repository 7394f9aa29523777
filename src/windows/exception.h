/* Structured exception handling: C++'s `throw` in 64-bit programs, and hardware faults in both
 * widths.
 *
 * An exception is dispatched to the vectored handlers, then to each frame's handler, then to the
 * unhandled exception filter. A handler that accepts it unwinds the stack to its own frame. */
#pragma once

#include "windows/api.h"

#include <ucontext.h>

#ifdef __x86_64__

typedef struct {
    uint64_t low;
    uint64_t high;
} windows_xmm;

typedef struct {
    alignas(16) uint64_t unused_1[6];
    DWORD flags;
    DWORD sse_control;
    WORD segments[6];
    DWORD processor_flags;
    uint64_t unused_2[6];
    uint64_t registers[16]; /* in the processor's order */
    uint64_t instruction;
    char x87_state[160];
    windows_xmm xmm[16];
    char unused_3[560];
} CONTEXT;

static_assert(sizeof(CONTEXT) == 1232, "Windows fixes the layout");

#define CONTEXT_STACK(context) ((context)->registers[4])

#else

typedef struct {
    DWORD flags;
    char unused_1[152];
    DWORD edi, esi, ebx, edx, ecx, eax, ebp;
    DWORD instruction;
    DWORD code_segment;
    DWORD processor_flags;
    DWORD esp;
    char unused_2[516];
} CONTEXT;

static_assert(sizeof(CONTEXT) == 716, "Windows fixes the layout");

#define CONTEXT_STACK(context) ((context)->esp)

#endif

#define STATUS_LONGJUMP 0x80000026U

enum {
    EXCEPTION_NONCONTINUABLE = 0x1,
    EXCEPTION_UNWINDING = 0x2,
    EXCEPTION_TARGET_UNWIND = 0x20,
    EXCEPTION_COLLIDED_UNWIND = 0x40,
    EXCEPTION_MAXIMUM_PARAMETERS = 15,
};

/* What a frame's handler returns. A filter has other numbers. */
enum {
    HANDLER_CONTINUE_EXECUTION = 0,
    HANDLER_CONTINUE_SEARCH = 1,
    FILTER_CONTINUE_EXECUTION = -1,
    FILTER_CONTINUE_SEARCH = 0,
};

typedef struct {
    DWORD code;
    DWORD flags;
    void *cause;
    uintptr_t address;
    DWORD parameter_count;
    uintptr_t parameters[EXCEPTION_MAXIMUM_PARAMETERS];
} EXCEPTION_RECORD;

typedef struct {
    EXCEPTION_RECORD *record;
    CONTEXT *context;
} EXCEPTION_POINTERS;

/* ---- exception.c ---- */

/* Returns if a handler continues execution from `context`; otherwise ends the process. */
void windows_raise_exception(EXCEPTION_RECORD *record, CONTEXT *context, int signal);

/* The same, from RaiseException's arguments. */
void windows_raise_software(DWORD code, DWORD flags, DWORD count, const uintptr_t *parameters,
                            CONTEXT *context);

/* Turns the signals of faults into exceptions. */
void windows_catch_faults(void);

/* ---- x86_64/ or i386/ ---- */

typedef struct {
    const char *name;
    int in_signal; /* an index of `gregs` */
    size_t offset; /* in a CONTEXT */
} windows_register;

/* Up to a NULL name. */
extern const windows_register windows_registers[];

/* Returns whether a handler continues execution. */
bool windows_dispatch_to_frames(EXCEPTION_RECORD *record, CONTEXT *context);
