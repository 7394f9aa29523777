/* The layout of a process's memory, as /proc shows it: the kernel's `struct prctl_mm_map`, whose
 * pointer has 64 bits for a 32-bit program too. */
#pragma once

#include <elf.h>
#include <stdint.h>

typedef struct {
    uint64_t start_code, end_code, start_data, end_data, start_brk, brk, start_stack;
    uint64_t arg_start, arg_end, env_start, env_end, auxv;
    uint32_t auxv_size, exe_fd;
} mm_map;

/* The host finds the map's address in this entry of the auxiliary vector, which is always zero
 * otherwise. It passes the map to the kernel again, once the program has its base address. */
enum {
    MM_MAP_AUXV_TYPE = AT_FLAGS
};
