/* The Windows state of a thread: its TEB, at GS in 64 bits and FS in 32. Linux's C library uses the
 * other segment register, so they do not conflict. */
#pragma once

#include "windows/loader/module.h"

#include <setjmp.h>

enum {
    WINDOWS_TLS_SLOT_COUNT = 1088,
    WINDOWS_TLS_SLOTS_OFFSET = sizeof(void *) == 8 ? 0x1480 : 0xe10,
};

typedef struct windows_thread_block windows_thread_block;

struct windows_thread_block {
    void *exception_list; /* 32 bits: the chain of handlers */
    void *stack_base;     /* the high end */
    void *stack_limit;
    void *unused_1[3];
    windows_thread_block *self;
    void *unused_2;
    uintptr_t process_id;
    uintptr_t thread_id;
    void *unused_3;
    void **tls_blocks; /* by a module's TLS index */
    void *process_block;
    DWORD last_error;
    char unused_4[WINDOWS_TLS_SLOTS_OFFSET - 13 * sizeof(void *) - sizeof(DWORD)];
    void *slots[WINDOWS_TLS_SLOT_COUNT]; /* for TlsAlloc */
};

static_assert(offsetof(windows_thread_block, self) == (sizeof(void *) == 8 ? 0x30 : 0x18),
              "programs read the block's own address from here");

typedef struct windows_thread {
    windows_thread_block block;
    void *tls_blocks[WINDOWS_MAX_TLS_MODULE_COUNT];
    struct windows_object *object; /* what its handles name; made on demand for a foreign thread */
    struct windows_handler_frame *handler_frames; /* see x86_64/frames.c */
    jmp_buf *exit_point;                          /* for a thread that Windows code started */
    DWORD exit_code;
    uint32_t random_seed;
} windows_thread;

/* On a thread's first call, allocates its thread block and notifies the modules. */
windows_thread *windows_get_current_thread(void);

/* The same for a thread whose id is already known, or whose stack is not its first. */
windows_thread *windows_attach_thread(DWORD id, char *stack, size_t stack_size);
void windows_detach_thread(void);

DWORD windows_allocate_thread_id(void);

/* These require the loader lock. They allocate or free the module's TLS block in every thread. */
bool windows_add_tls(windows_module *module, lode_report *report);
void windows_remove_tls(const windows_module *module);

/* ---- Slots, as TlsAlloc and FlsAlloc hand them out ---- */

typedef WINAPI void windows_slot_destructor(void *value);

/* UINT32_MAX if there are no more. The destructor may be NULL. */
DWORD windows_allocate_slot(windows_slot_destructor *destructor);
bool windows_free_slot(DWORD index);
