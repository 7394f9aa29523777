/* Events, mutexes and semaphores, and waiting for them and for threads. */
#include "windows/handle.h"
#include "windows/kernel32/kernel32.h"
#include "windows/kernel32/named_objects.h"
#include "windows/text.h"

#include <errno.h>
#include <poll.h>

#define WAIT_FAILED UINT32_MAX

enum {
    WAIT_ABANDONED = 0x80,
    WAIT_TIMEOUT = 0x102,
    MAXIMUM_WAIT_OBJECTS = 64,
    POLL_MILLISECONDS = 2, /* for a change by another process */
};

/* ---- Waiting ---- */

static bool is_signaled(const windows_object *object, DWORD waiter)
{
    return object->count > 0 || (object->kind == OBJECT_MUTEX && object->thread_id == waiter);
}

/* Returns what to add to the object's index for the result of the wait. */
static DWORD acquire_object(windows_object *object, DWORD waiter)
{
    bool was_abandoned = object->is_abandoned;
    if (object->kind == OBJECT_MUTEX) {
        object->thread_id = waiter;
        object->depth++;
        object->count = 0;
        object->is_abandoned = false;
    } else if (!object->is_manual_reset) {
        object->count--;
    }
    return was_abandoned ? WAIT_ABANDONED : 0;
}

static DWORD try_acquire_objects(windows_object *const *objects, DWORD count, bool waits_for_all,
                                 DWORD waiter)
{
    for (DWORD index = 0; index < count; index++) {
        if (waits_for_all && !is_signaled(objects[index], waiter))
            return WAIT_TIMEOUT;
        if (!waits_for_all && is_signaled(objects[index], waiter))
            return index + acquire_object(objects[index], waiter);
    }
    DWORD result = waits_for_all ? 0 : WAIT_TIMEOUT;
    for (DWORD index = 0; waits_for_all && index < count; index++)
        result |= acquire_object(objects[index], waiter);
    return result;
}

static bool is_before(struct timespec left, struct timespec right)
{
    return left.tv_sec != right.tv_sec ? left.tv_sec < right.tv_sec : left.tv_nsec < right.tv_nsec;
}

static DWORD wait_and_acquire(windows_object *const *objects, DWORD count, bool waits_for_all,
                              DWORD milliseconds)
{
    DWORD waiter = GetCurrentThreadId();
    struct timespec deadline = windows_get_deadline(milliseconds);
    for (bool has_expired = milliseconds == 0;;) {
        bool has_named = windows_load_shared_state(objects, count);
        DWORD result = try_acquire_objects(objects, count, waits_for_all, waiter);
        windows_store_shared_state(objects, count);
        if (result != WAIT_TIMEOUT || has_expired)
            return result;
        struct timespec wake_time = has_named ? windows_get_deadline(POLL_MILLISECONDS) : deadline;
        bool is_last = milliseconds != INFINITE && !is_before(wake_time, deadline);
        has_expired =
            pthread_cond_clockwait(&windows_objects_changed, &windows_objects_lock, CLOCK_MONOTONIC,
                                   is_last ? &deadline : &wake_time) == ETIMEDOUT &&
            is_last;
        if (milliseconds == INFINITE)
            deadline = windows_get_deadline(milliseconds);
    }
}

static WINAPI DWORD WaitForMultipleObjects(DWORD count, const HANDLE *handles, BOOL waits_for_all,
                                           DWORD milliseconds)
{
    if (count == 0 || count > MAXIMUM_WAIT_OBJECTS) {
        windows_set_error(ERROR_INVALID_PARAMETER);
        return WAIT_FAILED;
    }
    windows_object *objects[MAXIMUM_WAIT_OBJECTS];
    pthread_mutex_lock(&windows_objects_lock);
    DWORD referenced_count = 0;
    while (referenced_count < count &&
           (objects[referenced_count] = windows_get_object(handles[referenced_count], OBJECT_ANY)))
        objects[referenced_count++]->reference_count++;
    DWORD result = referenced_count == count
                       ? wait_and_acquire(objects, count, waits_for_all, milliseconds)
                       : WAIT_FAILED;
    while (referenced_count > 0)
        windows_release_object(objects[--referenced_count]);
    pthread_mutex_unlock(&windows_objects_lock);
    return result;
}

static WINAPI DWORD WaitForSingleObject(HANDLE handle, DWORD milliseconds)
{
    struct pollfd input = {.fd = windows_get_descriptor(handle), .events = POLLIN};
    if (input.fd >= 0)
        return poll(&input, 1, (int)milliseconds) > 0 ? 0 : WAIT_TIMEOUT;
    return WaitForMultipleObjects(1, &handle, false, milliseconds);
}

/* APCs are never queued, so `alertable` has no effect. */
static WINAPI DWORD WaitForSingleObjectEx(HANDLE handle, DWORD milliseconds, UNUSED BOOL alertable)
{
    return WaitForSingleObject(handle, milliseconds);
}

static WINAPI DWORD WaitForMultipleObjectsEx(DWORD count, const HANDLE *handles, BOOL waits_for_all,
                                             DWORD milliseconds, UNUSED BOOL alertable)
{
    return WaitForMultipleObjects(count, handles, waits_for_all, milliseconds);
}

/* ---- Changing ---- */

static windows_object *begin_object_update(HANDLE handle, windows_object_kind kind)
{
    pthread_mutex_lock(&windows_objects_lock);
    windows_object *object = windows_get_object(handle, kind);
    windows_load_shared_state(&object, 1);
    return object;
}

static BOOL end_object_update(windows_object *object, bool has_changed)
{
    windows_store_shared_state(&object, 1);
    pthread_mutex_unlock(&windows_objects_lock);
    if (has_changed)
        pthread_cond_broadcast(&windows_objects_changed);
    return has_changed;
}

static BOOL set_event_state(HANDLE handle, bool is_set)
{
    windows_object *event = begin_object_update(handle, OBJECT_EVENT);
    if (event)
        event->count = is_set;
    return end_object_update(event, event);
}

WINAPI BOOL SetEvent(HANDLE handle)
{
    return set_event_state(handle, true);
}

static WINAPI BOOL ResetEvent(HANDLE handle)
{
    return set_event_state(handle, false);
}

static WINAPI BOOL ReleaseMutex(HANDLE handle)
{
    DWORD releaser = GetCurrentThreadId();
    windows_object *mutex = begin_object_update(handle, OBJECT_MUTEX);
    bool is_owned = mutex && (mutex->thread_id == releaser || windows_set_error(ERROR_NOT_OWNER));
    if (is_owned && --mutex->depth == 0) {
        mutex->thread_id = 0;
        mutex->count = 1;
    }
    return end_object_update(mutex, is_owned);
}

static WINAPI BOOL ReleaseSemaphore(HANDLE handle, int32_t count, int32_t *previous)
{
    windows_object *semaphore = begin_object_update(handle, OBJECT_SEMAPHORE);
    bool fits = semaphore && ((count > 0 && count <= semaphore->maximum - semaphore->count) ||
                              windows_set_error(ERROR_TOO_MANY_POSTS));
    if (fits && previous)
        *previous = semaphore->count;
    if (fits)
        semaphore->count += count;
    return end_object_update(semaphore, fits);
}

/* ---- Creating ---- */

static HANDLE create_event(bool is_manual, bool is_set, const char *name)
{
    windows_object event = {.kind = OBJECT_EVENT, .is_manual_reset = is_manual, .count = is_set};
    return windows_create_object(event, name);
}

static HANDLE create_mutex(bool is_initially_owned, const char *name)
{
    windows_object mutex = {.kind = OBJECT_MUTEX, .count = 1};
    if (is_initially_owned)
        acquire_object(&mutex, GetCurrentThreadId());
    return windows_create_object(mutex, name);
}

static HANDLE create_semaphore(int32_t count, int32_t maximum, const char *name)
{
    if (count < 0 || maximum < 1 || count > maximum)
        return windows_set_error(ERROR_INVALID_PARAMETER);
    windows_object semaphore = {.kind = OBJECT_SEMAPHORE, .count = count, .maximum = maximum};
    return windows_create_object(semaphore, name);
}

DEFINE_A_W(HANDLE, CreateEvent,
           (UNUSED void *security, BOOL is_manual, BOOL is_set, const void *name),
           create_event(is_manual, is_set, NARROW(name)))
DEFINE_A_W(HANDLE, CreateMutex, (UNUSED void *security, BOOL is_initially_owned, const void *name),
           create_mutex(is_initially_owned, NARROW(name)))
DEFINE_A_W(HANDLE, CreateSemaphore,
           (UNUSED void *security, int32_t count, int32_t maximum, const void *name),
           create_semaphore(count, maximum, NARROW(name)))
DEFINE_A_W(HANDLE, OpenEvent, (UNUSED DWORD access, UNUSED BOOL inherits, const void *name),
           windows_open_object(OBJECT_EVENT, NARROW(name), false))
DEFINE_A_W(HANDLE, OpenMutex, (UNUSED DWORD access, UNUSED BOOL inherits, const void *name),
           windows_open_object(OBJECT_MUTEX, NARROW(name), false))
DEFINE_A_W(HANDLE, OpenSemaphore, (UNUSED DWORD access, UNUSED BOOL inherits, const void *name),
           windows_open_object(OBJECT_SEMAPHORE, NARROW(name), false))

const windows_export kernel32_waits_exports[] = {
    EXPORT(WaitForMultipleObjects),
    EXPORT(WaitForMultipleObjectsEx),
    EXPORT(WaitForSingleObject),
    EXPORT(WaitForSingleObjectEx),
    EXPORT(SetEvent),
    EXPORT(ResetEvent),
    EXPORT(ReleaseMutex),
    EXPORT(ReleaseSemaphore),
    EXPORT_A_W(CreateEvent),
    EXPORT_A_W(CreateMutex),
    EXPORT_A_W(CreateSemaphore),
    EXPORT_A_W(OpenEvent),
    EXPORT_A_W(OpenMutex),
    EXPORT_A_W(OpenSemaphore),
    {0},
};
