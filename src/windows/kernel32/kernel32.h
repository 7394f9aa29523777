/* What the files of kernel32 share with each other and with the C library. */
#pragma once

#include "windows/api.h"

#include <time.h>

/* Ticks of 100 ns since 1601. It is aligned only to 4 bytes. */
typedef struct {
    DWORD low;
    DWORD high;
} FILETIME;

FILETIME windows_convert_to_file_time(struct timespec time);
struct timespec windows_convert_to_host_time(FILETIME time);

/* Of the monotonic clock. */
struct timespec windows_get_deadline(DWORD milliseconds);

WINAPI void *LocalAlloc(DWORD flags, size_t size);
WINAPI void *LocalFree(void *memory);

/* Linux's recursive mutex has just the size of a CRITICAL_SECTION. */
WINAPI void InitializeCriticalSection(void *section);

/* From now on, Ctrl-C goes to the handlers of the program. */
void windows_catch_interrupt(void);

WINAPI DWORD GetCurrentThreadId(void);
WINAPI BOOL SetEvent(HANDLE handle);

/* Like windows_set_host_error(), but distinguishes a missing directory from a missing file. */
BOOL windows_set_path_error(const char *path);
