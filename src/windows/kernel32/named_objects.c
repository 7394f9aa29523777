/* Each named object has a 16-byte shared memory file, which its last user deletes. Locks on the
 * file's bytes record what must end with a process, even one that is killed: that it has a handle
 * to the object, and that it owns a mutex. A third lock guards all changes. */
#include "windows/kernel32/named_objects.h"

#include "base/hash.h"
#include "windows/api.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    int32_t kind;
    int32_t count; /* of a mutex: 0 while it is owned, and so also after its owner has died */
    int32_t maximum;
    int32_t is_manual_reset;
} shared_state;

typedef enum {
    GUARD_LOCK,
    HANDLE_LOCK,
    OWNER_LOCK,
} lock_offset;

typedef struct {
    char text[64];
} state_file_name;

static state_file_name get_state_file_name(const windows_object *object)
{
    state_file_name name;
    snprintf(name.text, sizeof name.text, "/lode-object-%u-%016" PRIx64, geteuid(),
             hash_string(string_from(object->name)));
    return name;
}

static void set_lock(const windows_object *object, lock_offset offset, short type)
{
    struct flock lock = {.l_type = type, .l_start = offset, .l_len = 1};
    while (fcntl(object->state_descriptor, F_OFD_SETLKW, &lock) != 0 && errno == EINTR)
        continue;
}

static bool is_locked_elsewhere(const windows_object *object, lock_offset offset)
{
    struct flock lock = {.l_type = F_WRLCK, .l_start = offset, .l_len = 1};
    return fcntl(object->state_descriptor, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

/* Also acquires the guard lock. Retries if the last user deletes the file meanwhile. */
static bool open_state_file(windows_object *object)
{
    for (;;) {
        object->state_descriptor =
            shm_open(get_state_file_name(object).text, O_RDWR | O_CREAT, S_IRUSR | S_IWUSR);
        if (object->state_descriptor < 0)
            return false;
        struct stat status;
        if (fstat(object->state_descriptor, &status) != 0 || status.st_uid != geteuid()) {
            close(object->state_descriptor);
            errno = EACCES;
            return false;
        }
        set_lock(object, GUARD_LOCK, F_WRLCK);
        if (fstat(object->state_descriptor, &status) != 0 || status.st_nlink > 0)
            return true;
        close(object->state_descriptor);
    }
}

/* Returns false if the file describes an object of another kind. */
static bool load_state(windows_object *object)
{
    shared_state state;
    if (pread(object->state_descriptor, &state, sizeof state, 0) != sizeof state ||
        state.kind != (int32_t)object->kind)
        return false;
    object->maximum = state.maximum;
    object->is_manual_reset = state.is_manual_reset;
    if (object->kind != OBJECT_MUTEX) {
        object->count = state.count;
    } else if (!object->thread_id) {
        object->count = !is_locked_elsewhere(object, OWNER_LOCK);
        object->is_abandoned = object->count && !state.count;
    }
    return true;
}

static void store_state(const windows_object *object)
{
    if (object->kind == OBJECT_MUTEX)
        set_lock(object, OWNER_LOCK, object->thread_id ? F_RDLCK : F_UNLCK);
    shared_state state = {.kind = (int32_t)object->kind,
                          .count = object->is_abandoned ? 0 : object->count,
                          .maximum = object->maximum,
                          .is_manual_reset = object->is_manual_reset};
    if (pwrite(object->state_descriptor, &state, sizeof state, 0) != sizeof state)
        windows_exit_with_error("cannot store the state of '%s': %s", object->name,
                                strerror(errno));
}

name_status windows_register_name(windows_object *object, bool creates)
{
    if (!open_state_file(object))
        return NAME_IS_UNAVAILABLE;
    name_status status = creates ? NAME_IS_NEW : NAME_IS_ABSENT;
    if (is_locked_elsewhere(object, HANDLE_LOCK)) {
        object->thread_id = object->depth = 0; /* only the creator gets initial ownership */
        status = load_state(object) ? NAME_EXISTS : NAME_HAS_OTHER_KIND;
    } else if (creates) {
        store_state(object);
    }
    if (status == NAME_IS_NEW || status == NAME_EXISTS) {
        set_lock(object, HANDLE_LOCK, F_RDLCK);
        set_lock(object, GUARD_LOCK, F_UNLCK);
    } else {
        windows_unregister_name(object);
    }
    return status;
}

void windows_unregister_name(windows_object *object)
{
    set_lock(object, GUARD_LOCK, F_WRLCK);
    if (!is_locked_elsewhere(object, HANDLE_LOCK))
        shm_unlink(get_state_file_name(object).text);
    close(object->state_descriptor);
    object->state_descriptor = -1;
}

/* Returns the named object that follows `previous`, which may be NULL, in the order of names. All
 * processes acquire guard locks in that order, so they cannot deadlock. */
static windows_object *find_next_named_object(windows_object *const *objects, size_t count,
                                              const windows_object *previous)
{
    windows_object *next = nullptr;
    for (size_t index = 0; index < count; index++) {
        const char *name = objects[index] ? objects[index]->name : nullptr;
        if (name && (!previous || strcmp(name, previous->name) > 0) &&
            (!next || strcmp(name, next->name) < 0))
            next = objects[index];
    }
    return next;
}

bool windows_load_shared_state(windows_object *const *objects, size_t count)
{
    windows_object *first = find_next_named_object(objects, count, nullptr);
    for (windows_object *object = first; object;
         object = find_next_named_object(objects, count, object)) {
        set_lock(object, GUARD_LOCK, F_WRLCK);
        load_state(object);
    }
    return first != nullptr;
}

void windows_store_shared_state(windows_object *const *objects, size_t count)
{
    for (const windows_object *object = nullptr;
         (object = find_next_named_object(objects, count, object));) {
        store_state(object);
        set_lock(object, GUARD_LOCK, F_UNLCK);
    }
}
