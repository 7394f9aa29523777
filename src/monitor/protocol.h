/* A program that is run from sources is monitored for crashes and, on request, for violations of
 * the calling convention. This file is the protocol between lode and the monitor's runtime.
 *
 * The runtime is a few kilobytes of freestanding code. It is appended to the executable's file, and
 * mapped at a fixed address below the program, so the program's layout does not change. It only
 * records a fault; lode is then started again, to rebuild the program and diagnose the record. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* runtime/runtime.ld has the same addresses. */
#define MONITOR_STATE 0x310000 /* the table of threads, then the stack for signals */
#define MONITOR_SIGNAL_STACK 0x330000
#define MONITOR_CODE 0x350000 /* starts with the addresses of the entries below */
#define MONITOR_SETTINGS 0x352000
#define MONITOR_END 0x400000

enum {
    MONITOR_VIOLATION_STATUS = 125,
    MONITOR_MAX_STACK_SIZE = 64 << 10,
    MONITOR_MAX_RANGE_COUNT = 256,
    MONITOR_PROBE_SIZE = 12,
};

/* The first five are in the order of the assembler's probes. Each takes 8 bytes in both widths. */
typedef enum {
    MONITOR_ENTRY_LABEL,
    MONITOR_ENTRY_CALL,
    MONITOR_ENTRY_RETURNED,
    MONITOR_ENTRY_JUMP,
    MONITOR_ENTRY_RETURN,
    MONITOR_ENTRY_SIGNAL,
    MONITOR_ENTRY_SIGNAL_RETURN,
    MONITOR_ENTRY_COUNT,
} monitor_entry;

typedef struct {
    uint32_t start;
    uint32_t end;
    uint32_t source; /* which of the assembly sources, from 1 */
} monitor_range;

/* The strings and the two lists follow. Addresses are those in the program. */
typedef struct {
    uint64_t start_time; /* in nanoseconds since 1970 */
    uint32_t directory;
    uint32_t report_arguments; /* as for execve */
    uint32_t report_environment;

    /* For --check-abi */
    uint32_t is_freestanding; /* it has no C library, and so no thread pointer */
    uint32_t callee_saved;
    uint32_t clobbered;
    uint32_t shadow_size;
    uint32_t range_count;
    monitor_range ranges[MONITOR_MAX_RANGE_COUNT]; /* of assembly code */
} monitor_settings;

/* The last bytes of the executable. */
typedef struct {
    uint64_t offset; /* of the monitor's code, a multiple of the page size */
    uint64_t magic;
} monitor_footer;

#define MONITOR_MAGIC 0x7265686374617721ULL

typedef enum {
    MONITOR_CRASH,
    MONITOR_MISALIGNED,
    MONITOR_NO_SHADOW_SPACE,
    MONITOR_DIRECTION_AT_CALL,
    MONITOR_DIRECTION_AT_RETURN,
    MONITOR_REGISTER_CHANGED,
    MONITOR_STACK_UNBALANCED,
    MONITOR_RETURN_ADDRESS_CHANGED,
    MONITOR_SCRATCH_USED,
} monitor_fault_kind;

/* The report reads this from standard input, and after it the top of the stack. */
typedef struct {
    uint64_t registers[16]; /* in the processor's order */
    uint64_t instruction;
    uint64_t flags;
    uint64_t start_time;
    uint64_t address; /* of a fault */
    uint64_t entry;   /* of the assembly function that was called from outside */
    uint64_t call;   /* the return address of that call, or of the call that clobbered a register */
    uint64_t popped; /* the word below the stack pointer, which a return has just used */
    int64_t amount;  /* bytes, or a set of registers */
    uint32_t kind;   /* monitor_fault_kind */
    int32_t signal;
    int32_t signal_code;
    uint32_t word_size;
} monitor_fault_record;

/* The poison in a scratch register after an outgoing call: never a valid address. One of the two
 * forms carries out of its low half-word when 1 is added, and the other when 1 is subtracted. */
static inline uint64_t monitor_get_poison(unsigned reg, unsigned form)
{
    return 0xdead0000ba000000ULL + ((uint64_t)reg << 20) + (form ? 0xc0000 : 0x4ffff);
}

/* Of any register, even after some counting. */
static inline bool monitor_is_poison(uint64_t value)
{
    return value >> 24 == monitor_get_poison(0, 0) >> 24;
}
