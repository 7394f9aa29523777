/* Common definitions for the built-in DLLs. This directory is compiled for both widths, so a
 * pointer here has the same size as in the Windows program.
 *
 * Functions and types that Windows defines keep their Windows names. Unlike the rest of lode, they
 * keep their state in globals, because the Windows API passes no context. */
#pragma once

#include "base/bits.h"
#include "base/compiler.h"

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Most Windows functions tolerate a misaligned stack, so these realign it. */
#ifdef __x86_64__
#define CDECL __attribute__((ms_abi, force_align_arg_pointer))
#define WINAPI CDECL
#define ARGUMENTS_AFTER(last)               \
    __extension__({                         \
        __builtin_ms_va_list list_;         \
        __builtin_ms_va_start(list_, last); \
        (windows_arguments) list_;          \
    })
#else
#define CDECL __attribute__((cdecl, force_align_arg_pointer))
#define WINAPI __attribute__((stdcall, force_align_arg_pointer))
#define ARGUMENTS_AFTER(last)      \
    __extension__({                \
        va_list list_;             \
        va_start(list_, last);     \
        (windows_arguments) list_; \
    })
#endif

/* A parameter that has no effect here, such as a security descriptor. */
#define UNUSED __attribute__((unused))

typedef int32_t BOOL;
typedef uint16_t WORD;
typedef uint32_t DWORD;
typedef uint16_t WCHAR;
typedef intptr_t HANDLE;

enum {
    WINDOWS_PAGE_SIZE = 4096,
    WINDOWS_GRANULARITY = 1 << 16, /* of the addresses of images and allocations */
};

/* Windows' va_list: the address of the next argument. Each occupies whole machine words. */
typedef const char *windows_arguments;

/* An argument of up to 8 bytes, extended with zeros. */
static inline uint64_t windows_read_argument(windows_arguments *arguments, size_t size)
{
    uint64_t value = 0;
    memcpy(&value, *arguments, size);
    *arguments += align_up(size, sizeof(void *));
    return value;
}

static inline void *windows_read_pointer(windows_arguments *arguments)
{
    return (void *)(uintptr_t)windows_read_argument(arguments, sizeof(void *));
}

/* ---- Exports. Each file ends in a table of them, which builtin.c lists. ---- */

typedef struct {
    const char *name; /* NULL ends a table */
    const void *address;
} windows_export;

// clang-format off
#define EXPORT(name) {#name, (const void *)(name)}
#define EXPORT_AS(name, address) {name, (const void *)(address)}
#define EXPORT_A_W(name) EXPORT(name##A), EXPORT(name##W)
#define EXPORT_FOR_BOTH(name) EXPORT_AS(#name "A", name), EXPORT_AS(#name "W", name)
// clang-format on

/* Defines two functions that return the same expression, in which `is_wide` is true if the strings
 * are UTF-16. */
#define NARROW_AND_WIDE(head, narrow_name, wide_name, parameters, ...) \
    static head narrow_name parameters                                 \
    {                                                                  \
        const bool is_wide = false;                                    \
        return __VA_ARGS__;                                            \
    }                                                                  \
    static head wide_name parameters                                   \
    {                                                                  \
        const bool is_wide = true;                                     \
        return __VA_ARGS__;                                            \
    }

#define DEFINE_A_W(type, name, parameters, ...) \
    NARROW_AND_WIDE(WINAPI type, name##A, name##W, parameters, __VA_ARGS__)

/* Ends the process with "lode: error: ...", for errors that cannot be returned to the program. */
[[noreturn]] PRINTF_LIKE(1) void windows_exit_with_error(const char *format, ...);
