/* Handles and error codes. A file handle encodes a Linux descriptor; any other refers to an object.
 */
#pragma once

#include "windows/thread.h"

#include <pthread.h>

#define INVALID_HANDLE_VALUE ((HANDLE) - 1)
#define WINDOWS_THIS_PROCESS ((HANDLE) - 1)
#define WINDOWS_THIS_THREAD ((HANDLE) - 2)
#define WINDOWS_PROCESS_HEAP ((HANDLE)0x7f000000)
#define STD_INPUT_HANDLE ((DWORD) - 10) /* output and errors count down from it */
#define INFINITE UINT32_MAX

enum {
    ERROR_FILE_NOT_FOUND = 2,
    ERROR_PATH_NOT_FOUND = 3,
    ERROR_TOO_MANY_OPEN_FILES = 4,
    ERROR_ACCESS_DENIED = 5,
    ERROR_INVALID_HANDLE = 6,
    ERROR_NOT_ENOUGH_MEMORY = 8,
    ERROR_NOT_SAME_DEVICE = 17,
    ERROR_NO_MORE_FILES = 18,
    ERROR_GEN_FAILURE = 31,
    ERROR_SHARING_VIOLATION = 32,
    ERROR_HANDLE_EOF = 38,
    ERROR_NOT_SUPPORTED = 50,
    ERROR_FILE_EXISTS = 80,
    ERROR_INVALID_PARAMETER = 87,
    ERROR_BROKEN_PIPE = 109,
    ERROR_DISK_FULL = 112,
    ERROR_INSUFFICIENT_BUFFER = 122,
    ERROR_MOD_NOT_FOUND = 126,
    ERROR_PROC_NOT_FOUND = 127,
    ERROR_NEGATIVE_SEEK = 131,
    ERROR_DIR_NOT_EMPTY = 145,
    ERROR_ALREADY_EXISTS = 183,
    ERROR_BAD_EXE_FORMAT = 193,
    ERROR_ENVVAR_NOT_FOUND = 203,
    ERROR_FILENAME_EXCED_RANGE = 206,
    ERROR_NOT_OWNER = 288,
    ERROR_TOO_MANY_POSTS = 298,
    ERROR_MR_MID_NOT_FOUND = 317,
    ERROR_INVALID_ADDRESS = 487,
    ERROR_FILE_INVALID = 1006,
    ERROR_NO_UNICODE_TRANSLATION = 1113,
    ERROR_DLL_INIT_FAILED = 1114,
    ERROR_MAPPED_ALIGNMENT = 1132,
    ERROR_USER_MAPPED_FILE = 1224,
    ERROR_TIMEOUT = 1460,
};

/* Both set the thread's last error and return false. The second takes it from errno. */
BOOL windows_set_error(DWORD error);
BOOL windows_set_host_error(void);

/* The result of a call that returns 0 or -1, as a BOOL. */
static inline BOOL windows_check_result(long result)
{
    return result >= 0 || windows_set_host_error();
}

HANDLE windows_get_handle(int descriptor);

/* Returns -1 for any other handle, so that system calls fail with EBADF. */
int windows_get_descriptor(HANDLE handle);

typedef enum {
    OBJECT_ANY,
    OBJECT_EVENT,
    OBJECT_MUTEX,
    OBJECT_SEMAPHORE,
    OBJECT_THREAD,
    OBJECT_MAPPING,
} windows_object_kind;

typedef struct windows_object {
    windows_object_kind kind;
    size_t reference_count;
    char *name;
    int state_descriptor; /* of a named object's shared memory file */
    int32_t count;        /* a wait ends while this is above zero */
    int32_t maximum;      /* of a semaphore */
    bool is_manual_reset; /* a wait does not lower the count */
    bool is_abandoned;
    DWORD thread_id; /* of a thread, or a mutex's owner */
    DWORD depth;     /* a mutex's recursion count, or a thread's suspend count */
    DWORD exit_code;
    int priority;
    int descriptor; /* of a mapping */
    uint64_t size;
    DWORD protection;
} windows_object;

/* One lock guards all objects, and one condition variable signals any change. */
extern pthread_mutex_t windows_objects_lock;
extern pthread_cond_t windows_objects_changed;

/* These require the lock. The first returns NULL, and sets the last error, for an invalid handle.
 */
windows_object *windows_get_object(HANDLE handle, windows_object_kind kind);
HANDLE windows_add_handle(windows_object *object);
bool windows_is_read_only(HANDLE handle); /* of a valid handle to an object */
void windows_release_object(windows_object *object);

/* A handle to a copy of the model, or to whatever has the name already. That may be NULL. */
HANDLE windows_create_object(windows_object model, const char *name);
HANDLE windows_open_object(windows_object_kind kind, const char *name, bool is_read_only);
WINAPI BOOL CloseHandle(HANDLE handle);

/* At process exit: unregisters all named objects, and leaves windows_objects_lock locked. */
void windows_unregister_all_names(void);

/* Wakes the waiters on `thread`, and on each mutex that it owns. */
void windows_end_thread_object(windows_thread *thread);

/* ---- What the C library shares with kernel32 ---- */

typedef WINAPI DWORD windows_thread_function(void *argument);

WINAPI HANDLE CreateThread(void *security, size_t stack_size, windows_thread_function *function,
                           void *argument, DWORD flags, DWORD *id);
[[noreturn]] WINAPI void ExitThread(DWORD code);
WINAPI void Sleep(DWORD milliseconds);
