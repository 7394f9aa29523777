/* The monitor's runtime: it runs inside the program, with no library and no variables of its own.
 */
#pragma once

#include "monitor/protocol.h"

#include <stdbool.h>
#include <stddef.h>
#include <sys/syscall.h>

#define SETTINGS ((const monitor_settings *)MONITOR_SETTINGS)
#define TEXT_OF(macro) TEXT_OF_TOKENS(macro)
#define TEXT_OF_TOKENS(tokens) #tokens

enum {
    MAX_THREAD_COUNT = 4096
};

typedef struct {
    _Atomic int is_reporting;
    _Atomic bool has_warned;
    struct {
        _Atomic uintptr_t id;
        struct thread_record *record;
    } threads[MAX_THREAD_COUNT];
} monitor_state;

#define STATE ((monitor_state *)MONITOR_STATE)

_Static_assert(sizeof(monitor_state) <= MONITOR_SIGNAL_STACK - MONITOR_STATE,
               "it has only that space");

static inline long system_call(long number, long first, long second, long third, long fourth)
{
#ifdef __x86_64__
    register long r10 __asm__("r10") = fourth;
    register long r8 __asm__("r8") = -1; /* for mmap: no file */
    register long r9 __asm__("r9") = 0;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(first), "S"(second), "d"(third), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
#else
    __asm__ volatile("int $0x80"
                     : "+a"(number)
                     : "b"(first), "c"(second), "d"(third), "S"(fourth)
                     : "memory");
#endif
    return number;
}

/* Has lode explain it on standard error, and waits for that. Every signal is blocked afterwards. */
void report_fault(monitor_fault_record *fault);

static inline uint64_t read_word(uint64_t address)
{
    uint64_t word;
    __builtin_memcpy(&word, (const void *)(uintptr_t)address, sizeof word);
    return word;
}

/* Also sets where the instruction ends. One that is not understood is said to go to itself. */
uint64_t decode_branch_target(const uint8_t *instruction, const uint64_t *registers, uint64_t *end);
