/* Signals, the environment and threads. */
#include "windows/process.h"

#include "base/memory.h"
#include "windows/handle.h"
#include "windows/kernel32/kernel32.h"
#include "windows/msvcrt/msvcrt.h"

#include <unistd.h>

enum {
    CRT_SIGINT = 2,
    CRT_SIGILL = 4,
    CRT_SIGABRT_COMPAT = 6,
    CRT_SIGFPE = 8,
    CRT_SIGSEGV = 11,
    CRT_SIGTERM = 15,
    CRT_SIGBREAK = 21,
    CRT_SIGABRT = 22,
    CRT_SIGNAL_COUNT,
    ABORT_STATUS = 3,
};

/* ---- Signals. The start-up code's exception filter calls the handlers for faults. ---- */

typedef CDECL void crt_signal_handler(int number);

#define CRT_SIG_IGN ((crt_signal_handler *)1)
#define CRT_SIG_ERR ((crt_signal_handler *)-1)

static crt_signal_handler *handlers[CRT_SIGNAL_COUNT];

static crt_signal_handler **get_handler_slot(int number)
{
    static const uint32_t known = 1 << CRT_SIGINT | 1 << CRT_SIGILL | 1 << CRT_SIGFPE |
                                  1 << CRT_SIGSEGV | 1 << CRT_SIGTERM | 1 << CRT_SIGBREAK |
                                  1 << CRT_SIGABRT;
    number = number == CRT_SIGABRT_COMPAT ? CRT_SIGABRT : number;
    if (number >= 0 && number < CRT_SIGNAL_COUNT && known >> number & 1)
        return &handlers[number];
    errno = EINVAL;
    return nullptr;
}

static CDECL crt_signal_handler *crt_signal(int number, crt_signal_handler *handler)
{
    crt_signal_handler **slot = get_handler_slot(number);
    if (!slot)
        return CRT_SIG_ERR;
    crt_signal_handler *previous = *slot;
    *slot = handler;
    if (number == CRT_SIGINT)
        windows_catch_interrupt();
    return previous;
}

/* A handler serves once. */
static bool dispatch_signal(int number)
{
    crt_signal_handler *handler = *get_handler_slot(number);
    if (handler && handler != CRT_SIG_IGN) {
        *get_handler_slot(number) = nullptr;
        handler(number);
    }
    return handler != nullptr;
}

bool msvcrt_dispatch_interrupt(void)
{
    return dispatch_signal(CRT_SIGINT);
}

static CDECL int crt_raise(int number)
{
    if (!get_handler_slot(number))
        return -1;
    if (!dispatch_signal(number))
        windows_exit(ABORT_STATUS);
    return 0;
}

[[noreturn]] static CDECL void crt_abort(void)
{
    dispatch_signal(CRT_SIGABRT);
    windows_exit(ABORT_STATUS);
}

static int fail_assertion(const char *text, const char *file, unsigned line)
{
    msvcrt_print_error("Assertion failed: %s, file %s, line %u\n", text, file, line);
    crt_abort();
}

DEFINE_BOTH(int, assert, wassert, (const void *text, const void *file, unsigned line),
            fail_assertion(NARROW(text), NARROW(file), line))

/* ---- The environment ---- */

/* A wide value is never freed, since the program may keep a pointer to it. */
static const void *get_variable(const char *name, bool is_wide)
{
    const char *value = windows_get_variable(name);
    return value && is_wide ? windows_duplicate_text(value, true) : value;
}

/* An empty value removes the variable. */
static int set_variable(const char *name, const char *value)
{
    bool is_set = windows_set_variable(name, *value ? value : nullptr);
    msvcrt_refresh_environment();
    return is_set ? 0 : msvcrt_set_errno(EINVAL);
}

static int put_variable(const void *assignment, bool is_wide)
{
    char *name = windows_duplicate_as_utf8(assignment, is_wide);
    char *value = name;
    strsep(&value, "=");
    int error = value ? set_variable(name, value) : msvcrt_set_errno(EINVAL);
    free(name);
    return error ? -1 : 0;
}

static CDECL int crt_getenv_s(size_t *size, char *buffer, size_t capacity, const char *name)
{
    const char *value = windows_get_variable(name);
    *size = value ? strlen(value) + 1 : 0;
    snprintf(buffer, capacity, "%s", value && *size <= capacity ? value : "");
    return capacity && *size > capacity ? ERANGE : 0;
}

static CDECL int crt_dupenv_s(char **copy, size_t *size, const char *name)
{
    const char *value = windows_get_variable(name);
    *copy = value ? windows_duplicate_text(value, false) : nullptr;
    if (size)
        *size = value ? strlen(value) + 1 : 0;
    return 0;
}

DEFINE_BOTH(const void *, getenv, wgetenv, (const void *name), get_variable(NARROW(name), is_wide))
DEFINE_BOTH(int, putenv, wputenv, (const void *assignment), put_variable(assignment, is_wide))
DEFINE(int, putenv_s, (const char *name, const char *value), set_variable(name, value))

/* ---- Threads ---- */

typedef struct {
    CDECL void (*function)(void *argument);
    void *argument;
} plain_start;

static WINAPI DWORD run_plain_thread(void *argument)
{
    plain_start start = *(plain_start *)argument;
    free(argument);
    start.function(start.argument);
    return 0;
}

/* The handle stays open, so that a wait for a thread that has already ended succeeds. */
static CDECL HANDLE crt_beginthread(CDECL void (*function)(void *), DWORD stack_size,
                                    void *argument)
{
    plain_start *start = memory_allocate(1, sizeof *start);
    *start = (plain_start){function, argument};
    HANDLE thread = CreateThread(nullptr, stack_size, run_plain_thread, start, 0, nullptr);
    if (!thread)
        free(start);
    return thread ? thread : INVALID_HANDLE_VALUE;
}

DEFINE(HANDLE, beginthreadex,
       (void *security, DWORD stack_size, windows_thread_function *function, void *argument,
        DWORD flags, DWORD *id),
       CreateThread(security, stack_size, function, argument, flags, id))
DEFINE(int, endthreadex, (DWORD code), (ExitThread(code), 0))
DEFINE(int, endthread, (void), (ExitThread(0), 0))
DEFINE(int, sleep, (DWORD milliseconds), (Sleep(milliseconds), 0))
DEFINE(int, getpid, (void), getpid())

const windows_export msvcrt_process_exports[] = {
    CRT(signal),
    CRT(raise),
    CRT(abort),
    CRT_AND_WIDE_(assert),
    CRT(getenv),
    CRT_(wgetenv),
    CRT(getenv_s),
    CRT_(dupenv_s),
    CRT_AND_WIDE_(putenv),
    CRT_(putenv_s),
    CRT_(beginthread),
    CRT_(beginthreadex),
    CRT_(endthread),
    CRT_(endthreadex),
    CRT_(sleep),
    CRT_(getpid),
    CRT_AS(_purecall, abort),
    {0},
};
