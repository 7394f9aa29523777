#include "windows/handle.h"

#include "base/memory.h"
#include "windows/filesystem/delete_on_close.h"
#include "windows/kernel32/kernel32.h"
#include "windows/kernel32/named_objects.h"
#include "windows/text.h"

#include <fcntl.h>
#include <unistd.h>

/* As on Windows, a handle is a small multiple of 4, which fits in 32 bits. */
enum {
    HANDLE_STEP = 4,
    FIRST_OBJECT_HANDLE = 0x10000000,
    DUPLICATE_CLOSE_SOURCE = 1,
    HANDLE_FLAG_INHERIT = 1,
    EXIT_LOCK_TIMEOUT_MILLISECONDS = 100,
};

pthread_mutex_t windows_objects_lock = PTHREAD_MUTEX_INITIALIZER;
pthread_cond_t windows_objects_changed = PTHREAD_COND_INITIALIZER;

static VECTOR(windows_object *) handles; /* NULL where one was closed */
static VECTOR(bool) read_only_flags;     /* of each handle */
static VECTOR(size_t) closed;

HANDLE windows_get_handle(int descriptor)
{
    return descriptor < 0 ? INVALID_HANDLE_VALUE : ((HANDLE)descriptor + 1) * HANDLE_STEP;
}

/* As on Windows, the STD_*_HANDLE constants are accepted as handles. */
int windows_get_descriptor(HANDLE handle)
{
    int32_t number = (int32_t)handle;
    DWORD standard = STD_INPUT_HANDLE - (DWORD)number;
    if (standard <= STDERR_FILENO)
        return (int)standard;
    bool is_file = number > 0 && number < FIRST_OBJECT_HANDLE && number % HANDLE_STEP == 0;
    return is_file ? number / HANDLE_STEP - 1 : -1;
}

static windows_object *allocate_object(windows_object model)
{
    windows_object *object = memory_allocate(1, sizeof *object);
    *object = model;
    return object;
}

static windows_object *get_current_thread_object(void)
{
    windows_thread *thread = windows_get_current_thread();
    if (!thread->object)
        thread->object = allocate_object((windows_object){
            .kind = OBJECT_THREAD,
            .reference_count = 1,
            .is_manual_reset = true,
            .thread_id = (DWORD)thread->block.thread_id,
        });
    return thread->object;
}

static size_t get_handle_index(HANDLE handle)
{
    return ((DWORD)handle - FIRST_OBJECT_HANDLE) / HANDLE_STEP;
}

windows_object *windows_get_object(HANDLE handle, windows_object_kind kind)
{
    windows_object *object = handle == WINDOWS_THIS_THREAD ? get_current_thread_object() : nullptr;
    if (get_handle_index(handle) < handles.count)
        object = handles.items[get_handle_index(handle)];
    if (object && (kind == OBJECT_ANY || kind == object->kind))
        return object;
    windows_set_error(ERROR_INVALID_HANDLE);
    return nullptr;
}

HANDLE windows_add_handle(windows_object *object)
{
    if (closed.count == 0) {
        VECTOR_PUSH(&closed, handles.count);
        VECTOR_PUSH(&handles, nullptr);
        VECTOR_PUSH(&read_only_flags, false);
    }
    size_t index = closed.items[--closed.count];
    handles.items[index] = object;
    read_only_flags.items[index] = false;
    object->reference_count++;
    return (HANDLE)(FIRST_OBJECT_HANDLE + index * HANDLE_STEP);
}

bool windows_is_read_only(HANDLE handle)
{
    return read_only_flags.items[get_handle_index(handle)];
}

void windows_release_object(windows_object *object)
{
    if (--object->reference_count > 0)
        return;
    if (object->kind == OBJECT_MAPPING)
        close(object->descriptor);
    if (object->name)
        windows_unregister_name(object);
    free(object->name);
    free(object);
}

static windows_object *find_object_by_name(const char *name)
{
    for (size_t index = 0; name && index < handles.count; index++) {
        windows_object *object = handles.items[index];
        if (object && object->name && strcmp(object->name, name) == 0)
            return object;
    }
    return nullptr;
}

/* The session's namespace is the default one. NULL for no name. */
static const char *normalize_name(const char *name)
{
    if (name && strncmp(name, "Local\\", strlen("Local\\")) == 0)
        name += strlen("Local\\");
    return name && *name ? name : nullptr;
}

/* For a name that this process does not have yet. Returns NULL, with the last error set, if it
 * cannot be created or, without `creates`, if no other process has it. */
static windows_object *create_named_object(windows_object model, const char *name, bool creates)
{
    model.name = windows_duplicate_text(name, false);
    name_status status = windows_register_name(&model, creates);
    if (status == NAME_EXISTS && model.kind == OBJECT_MAPPING)
        windows_exit_with_error(
            "another process has the file mapping '%s', and lode cannot share one", name);
    if (status == NAME_EXISTS && creates)
        windows_set_error(ERROR_ALREADY_EXISTS);
    if (status == NAME_IS_NEW || status == NAME_EXISTS)
        return allocate_object(model);
    if (status == NAME_IS_ABSENT)
        windows_set_error(ERROR_FILE_NOT_FOUND);
    else if (status == NAME_HAS_OTHER_KIND)
        windows_set_error(ERROR_INVALID_HANDLE);
    else
        windows_set_host_error();
    free(model.name);
    return nullptr;
}

HANDLE windows_create_object(windows_object model, const char *name)
{
    windows_set_error(0);
    name = normalize_name(name);
    pthread_mutex_lock(&windows_objects_lock);
    windows_object *existing = find_object_by_name(name);
    windows_object *object = existing && existing->kind == model.kind ? existing : nullptr;
    if (existing)
        windows_set_error(object ? ERROR_ALREADY_EXISTS : ERROR_INVALID_HANDLE);
    else
        object = name ? create_named_object(model, name, true) : allocate_object(model);
    if (model.kind == OBJECT_MAPPING && (existing || !object))
        close(model.descriptor);
    HANDLE handle = object ? windows_add_handle(object) : 0;
    pthread_mutex_unlock(&windows_objects_lock);
    return handle;
}

HANDLE windows_open_object(windows_object_kind kind, const char *name, bool is_read_only)
{
    name = normalize_name(name);
    if (!name)
        return windows_set_error(ERROR_INVALID_PARAMETER);
    pthread_mutex_lock(&windows_objects_lock);
    windows_object *object = find_object_by_name(name);
    if (!object)
        object = create_named_object((windows_object){.kind = kind}, name, false);
    if (object && object->kind != kind) {
        windows_set_error(ERROR_INVALID_HANDLE);
        object = nullptr;
    }
    HANDLE handle = object ? windows_add_handle(object) : 0;
    if (handle)
        read_only_flags.items[get_handle_index(handle)] = is_read_only;
    pthread_mutex_unlock(&windows_objects_lock);
    return handle;
}

/* The wait is bounded because a fatal error may occur while this thread has the lock. */
void windows_unregister_all_names(void)
{
    struct timespec deadline = windows_get_deadline(EXIT_LOCK_TIMEOUT_MILLISECONDS);
    if (pthread_mutex_clocklock(&windows_objects_lock, CLOCK_MONOTONIC, &deadline) != 0)
        return;
    VECTOR_EACH (item, &handles) {
        if (*item && (*item)->name && (*item)->state_descriptor >= 0)
            windows_unregister_name(*item);
    }
}

void windows_end_thread_object(windows_thread *thread)
{
    pthread_mutex_lock(&windows_objects_lock);
    VECTOR_EACH (item, &handles) {
        windows_object *mutex = *item;
        if (mutex && mutex->kind == OBJECT_MUTEX && mutex->thread_id == thread->block.thread_id) {
            windows_load_shared_state(&mutex, 1);
            mutex->thread_id = mutex->depth = 0;
            mutex->count = 1;
            mutex->is_abandoned = true;
            windows_store_shared_state(&mutex, 1);
        }
    }
    if (thread->object) {
        thread->object->count = 1;
        thread->object->exit_code = thread->exit_code;
        windows_release_object(thread->object);
    }
    pthread_cond_broadcast(&windows_objects_changed);
    pthread_mutex_unlock(&windows_objects_lock);
}

static bool is_pseudo_handle(HANDLE handle)
{
    return handle == WINDOWS_THIS_PROCESS || handle == WINDOWS_THIS_THREAD;
}

WINAPI BOOL CloseHandle(HANDLE handle)
{
    if (is_pseudo_handle(handle))
        return true;
    if (windows_get_descriptor(handle) >= 0)
        return windows_check_result(windows_close_file(windows_get_descriptor(handle)));
    pthread_mutex_lock(&windows_objects_lock);
    windows_object *object = windows_get_object(handle, OBJECT_ANY);
    if (object) {
        handles.items[get_handle_index(handle)] = nullptr;
        VECTOR_PUSH(&closed, get_handle_index(handle));
        windows_release_object(object);
    }
    pthread_mutex_unlock(&windows_objects_lock);
    return object != nullptr;
}

static HANDLE duplicate_handle(HANDLE handle)
{
    if (handle == WINDOWS_THIS_PROCESS)
        return handle;
    if (windows_get_descriptor(handle) >= 0) {
        int descriptor = dup(windows_get_descriptor(handle));
        return windows_check_result(descriptor) ? windows_get_handle(descriptor) : 0;
    }
    pthread_mutex_lock(&windows_objects_lock);
    windows_object *object = windows_get_object(handle, OBJECT_ANY);
    HANDLE copy = object ? windows_add_handle(object) : 0;
    pthread_mutex_unlock(&windows_objects_lock);
    return copy;
}

static WINAPI BOOL DuplicateHandle(UNUSED HANDLE from, HANDLE handle, UNUSED HANDLE to,
                                   HANDLE *copy, UNUSED DWORD access, UNUSED BOOL inherits,
                                   DWORD options)
{
    *copy = duplicate_handle(handle);
    if (options & DUPLICATE_CLOSE_SOURCE)
        CloseHandle(handle);
    return *copy != 0;
}

static WINAPI BOOL GetHandleInformation(HANDLE handle, DWORD *flags)
{
    *flags = 0;
    if (windows_get_descriptor(handle) >= 0) {
        int host_flags = fcntl(windows_get_descriptor(handle), F_GETFD);
        *flags = host_flags & FD_CLOEXEC ? 0 : HANDLE_FLAG_INHERIT;
        return windows_check_result(host_flags);
    }
    pthread_mutex_lock(&windows_objects_lock);
    bool is_valid = is_pseudo_handle(handle) || windows_get_object(handle, OBJECT_ANY);
    pthread_mutex_unlock(&windows_objects_lock);
    return is_valid;
}

static WINAPI BOOL SetHandleInformation(HANDLE handle, DWORD mask, DWORD flags)
{
    if (windows_get_descriptor(handle) < 0 || !(mask & HANDLE_FLAG_INHERIT))
        return GetHandleInformation(handle, &flags);
    return windows_check_result(fcntl(windows_get_descriptor(handle), F_SETFD,
                                      flags & HANDLE_FLAG_INHERIT ? 0 : FD_CLOEXEC));
}

const windows_export kernel32_handles_exports[] = {
    EXPORT(CloseHandle),
    EXPORT(DuplicateHandle),
    EXPORT(GetHandleInformation),
    EXPORT(SetHandleInformation),
    {0},
};
