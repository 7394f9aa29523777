#include "base/memory.h"
#include "windows/handle.h"
#include "windows/kernel32/kernel32.h"
#include "windows/process.h"

#include <errno.h>

enum {
    CREATE_SUSPENDED = 4,
    STILL_ACTIVE = 259,
    MIN_STACK_SIZE = 2 << 20,
};

typedef struct {
    windows_thread_function *function;
    void *argument;
    windows_object *object;
} thread_start;

static size_t running_count; /* of those that the program started; under the objects' lock */

/* ---- Starting and ending ---- */

static void *run_thread(void *argument)
{
    thread_start start = *(thread_start *)argument;
    free(argument);
    pthread_mutex_lock(&windows_objects_lock);
    while (start.object->depth > 0)
        pthread_cond_wait(&windows_objects_changed, &windows_objects_lock);
    pthread_mutex_unlock(&windows_objects_lock);

    windows_thread *thread = windows_attach_thread(start.object->thread_id, nullptr, 0);
    jmp_buf exit_point;
    thread->exit_point = &exit_point;
    if (thread->object) { /* a DLL requested it while the thread was being attached */
        pthread_mutex_lock(&windows_objects_lock);
        windows_release_object(thread->object);
        pthread_mutex_unlock(&windows_objects_lock);
    }
    thread->object = start.object;
    if (_setjmp(exit_point) == 0)
        ExitThread(start.function(start.argument));
    windows_detach_thread();

    pthread_mutex_lock(&windows_objects_lock);
    running_count--;
    pthread_cond_broadcast(&windows_objects_changed);
    pthread_mutex_unlock(&windows_objects_lock);
    return nullptr;
}

static bool start_host_thread(thread_start *start, size_t stack_size)
{
    const windows_module *program = windows_process.program;
    if (program && stack_size < program->file.image.stack_reserve)
        stack_size = (size_t)program->file.image.stack_reserve;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes,
                              stack_size > MIN_STACK_SIZE ? stack_size : MIN_STACK_SIZE);
    pthread_t thread;
    int error = pthread_create(&thread, &attributes, run_thread, start);
    pthread_attr_destroy(&attributes);
    return error == 0;
}

WINAPI HANDLE CreateThread(UNUSED void *security, size_t stack_size,
                           windows_thread_function *function, void *argument, DWORD flags,
                           DWORD *id)
{
    windows_object model = {
        .kind = OBJECT_THREAD,
        .reference_count = 1, /* the thread's own */
        .is_manual_reset = true,
        .thread_id = windows_allocate_thread_id(),
        .depth = flags & CREATE_SUSPENDED ? 1 : 0,
    };
    HANDLE handle = windows_create_object(model, nullptr);
    if (id)
        *id = model.thread_id;
    thread_start *start = memory_allocate(1, sizeof *start);
    pthread_mutex_lock(&windows_objects_lock);
    *start = (thread_start){function, argument, windows_get_object(handle, OBJECT_THREAD)};
    bool is_started = start_host_thread(start, stack_size);
    running_count += is_started;
    if (!is_started)
        windows_release_object(start->object);
    pthread_mutex_unlock(&windows_objects_lock);
    if (is_started)
        return handle;
    free(start);
    CloseHandle(handle);
    return windows_set_error(ERROR_NOT_ENOUGH_MEMORY);
}

/* A process ends with its last thread. */
WINAPI void ExitThread(DWORD code)
{
    windows_thread *thread = windows_get_current_thread();
    thread->exit_code = code;
    if (thread->exit_point)
        _longjmp(*thread->exit_point, 1);
    if (!windows_process.program)
        pthread_exit(nullptr);
    windows_end_thread_object(thread);
    thread->object = nullptr;
    pthread_mutex_lock(&windows_objects_lock);
    while (running_count > 0)
        pthread_cond_wait(&windows_objects_changed, &windows_objects_lock);
    pthread_mutex_unlock(&windows_objects_lock);
    windows_exit(code);
}

static WINAPI DWORD ResumeThread(HANDLE handle)
{
    pthread_mutex_lock(&windows_objects_lock);
    windows_object *thread = windows_get_object(handle, OBJECT_THREAD);
    DWORD depth = thread ? thread->depth : UINT32_MAX;
    if (thread)
        thread->depth = 0;
    pthread_cond_broadcast(&windows_objects_changed);
    pthread_mutex_unlock(&windows_objects_lock);
    return depth;
}

/* ---- File information ---- */

/* Returns a copy, whose kind is OBJECT_ANY for an invalid handle. */
static windows_object get_thread_snapshot(HANDLE handle)
{
    pthread_mutex_lock(&windows_objects_lock);
    const windows_object *thread = windows_get_object(handle, OBJECT_THREAD);
    windows_object copy = thread ? *thread : (windows_object){0};
    pthread_mutex_unlock(&windows_objects_lock);
    return copy;
}

static WINAPI BOOL GetExitCodeThread(HANDLE handle, DWORD *code)
{
    windows_object thread = get_thread_snapshot(handle);
    *code = thread.count ? thread.exit_code : STILL_ACTIVE;
    return thread.kind == OBJECT_THREAD;
}

static WINAPI DWORD GetThreadId(HANDLE handle)
{
    return get_thread_snapshot(handle).thread_id;
}

static WINAPI int GetThreadPriority(HANDLE handle)
{
    return get_thread_snapshot(handle).priority;
}

/* It is remembered, and Linux's scheduler is left alone. */
static WINAPI BOOL SetThreadPriority(HANDLE handle, int priority)
{
    pthread_mutex_lock(&windows_objects_lock);
    windows_object *thread = windows_get_object(handle, OBJECT_THREAD);
    if (thread)
        thread->priority = priority;
    pthread_mutex_unlock(&windows_objects_lock);
    return thread != nullptr;
}

static WINAPI HANDLE GetCurrentThread(void)
{
    return WINDOWS_THIS_THREAD;
}

WINAPI DWORD GetCurrentThreadId(void)
{
    return (DWORD)windows_get_current_thread()->block.thread_id;
}

/* ---- Sleeping ---- */

static WINAPI BOOL SwitchToThread(void)
{
    return sched_yield() == 0;
}

WINAPI void Sleep(DWORD milliseconds)
{
    struct timespec deadline = windows_get_deadline(milliseconds);
    if (milliseconds == 0)
        sched_yield();
    while (milliseconds &&
           clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &deadline, nullptr) == EINTR)
        continue;
}

static WINAPI DWORD SleepEx(DWORD milliseconds, UNUSED BOOL alertable)
{
    Sleep(milliseconds);
    return 0;
}

/* ---- Slots ---- */

static WINAPI DWORD TlsAlloc(void)
{
    return windows_allocate_slot(nullptr);
}

static WINAPI DWORD FlsAlloc(windows_slot_destructor *destructor)
{
    return windows_allocate_slot(destructor);
}

static WINAPI BOOL TlsFree(DWORD index)
{
    return windows_free_slot(index) || windows_set_error(ERROR_INVALID_PARAMETER);
}

static WINAPI void *TlsGetValue(DWORD index)
{
    windows_thread_block *block = &windows_get_current_thread()->block;
    block->last_error = index < WINDOWS_TLS_SLOT_COUNT ? 0 : ERROR_INVALID_PARAMETER;
    return block->last_error ? nullptr : block->slots[index];
}

static WINAPI BOOL TlsSetValue(DWORD index, void *value)
{
    if (index >= WINDOWS_TLS_SLOT_COUNT)
        return windows_set_error(ERROR_INVALID_PARAMETER);
    windows_get_current_thread()->block.slots[index] = value;
    return true;
}

const windows_export kernel32_threads_exports[] = {
    EXPORT(CreateThread),
    EXPORT(ExitThread),
    EXPORT(ResumeThread),
    EXPORT(GetExitCodeThread),
    EXPORT(GetThreadId),
    EXPORT(GetThreadPriority),
    EXPORT(SetThreadPriority),
    EXPORT(GetCurrentThread),
    EXPORT(GetCurrentThreadId),
    EXPORT(SwitchToThread),
    EXPORT(Sleep),
    EXPORT(SleepEx),
    EXPORT(TlsAlloc),
    EXPORT(TlsFree),
    EXPORT(TlsGetValue),
    EXPORT(TlsSetValue),
    EXPORT(FlsAlloc),
    EXPORT_AS("FlsFree", TlsFree),
    EXPORT_AS("FlsGetValue", TlsGetValue),
    EXPORT_AS("FlsSetValue", TlsSetValue),
    {0},
};
