#include "dl/process.h"

#include "dl/allocate.h"
#include "dl/api/dlfcn.h"
#include "dl/bind/lookup.h"
#include "dl/bind/tls.h"
#include "dl/bind/trampoline.h"
#include "dl/error.h"
#include "dl/object_index.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <unistd.h>

struct dl_retired {
    dl_retired *next;
    dl_object *object;
    void *memory;
};

dl_process_state dl_process = {
    .lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP,
};

int dl_lock(void)
{
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_mutex_lock(&dl_process.lock);
    return cancel_state;
}

void dl_unlock(int cancel_state)
{
    pthread_mutex_unlock(&dl_process.lock);
    pthread_setcancelstate(cancel_state, NULL);
}

/* ---- The list of objects ----
 *
 * It is modified, and passed to dl_iterate_phdr's callers, from within glibc's dl_iterate_phdr.
 * That function takes a lock, and releases it even if the callback throws an exception. */

static void set_link(struct link_map **link, dl_object *object)
{
    __atomic_store_n(link, (struct link_map *)object, __ATOMIC_RELEASE);
}

static void link_neighbors(dl_object *before, dl_object *after)
{
    set_link(before ? &before->link.l_next : &dl_process.debug.base.r_map, after);
    if (after)
        after->link.l_prev = (struct link_map *)before;
    else
        dl_process.last = before;
}

static int add_to_list(struct dl_phdr_info *info, size_t size, void *object)
{
    (void)info;
    (void)size;
    bool is_program = object == dl_process.program;
    dl_object *before = is_program ? NULL : dl_process.last;
    link_neighbors(object, is_program ? dl_get_first_object() : NULL);
    link_neighbors(before, object);
    dl_process.load_count++;
    return 1;
}

/* The object keeps its links, for a reader that is at it. */
static int remove_from_list(struct dl_phdr_info *info, size_t size, void *object)
{
    (void)info;
    (void)size;
    link_neighbors((dl_object *)((dl_object *)object)->link.l_prev, dl_get_next_object(object));
    dl_process.unload_count++;
    return 1;
}

void dl_list_add(dl_object *object)
{
    dl_index_add(object);
    dl_process.iterate_glibc_objects(add_to_list, object);
}

void dl_list_remove(dl_object *object)
{
    dl_index_remove(object);
    dl_process.iterate_glibc_objects(remove_from_list, object);
}

dl_object *dl_find_object_by_address(const void *address)
{
    DL_EACH_OBJECT (object) {
        if (dl_range_contains(object->extent, (uintptr_t)address, 1))
            return object;
    }
    return NULL;
}

/* ---- Debuggers ---- */

static struct r_debug_extended *get_glibc_debug(void)
{
    return (struct r_debug_extended *)dl_process.main->tags[DT_DEBUG];
}

void dl_notify_debugger(unsigned state)
{
    struct r_debug *debug = &dl_process.debug.base;
    debug->r_state = state;
    if (debug->r_brk)
        ((void (*)(void))debug->r_brk)();
}

void dl_join_debugger_list(void)
{
    struct r_debug_extended *last = get_glibc_debug();
    if (!last)
        return;
    last->base.r_version = 2;
    while (last->r_next)
        last = last->r_next;
    last->r_next = &dl_process.debug;
}

/* ---- Readers ---- */

static void release_retired(void)
{
    if (atomic_load(&dl_process.reader_count) > 0)
        return;
    for (dl_retired *item; (item = dl_process.retired);) {
        dl_process.retired = item->next;
        dl_object_free(item->object);
        dl_free(item->memory);
        dl_free(item);
    }
}

void dl_retire(dl_object *object, void *memory)
{
    dl_retired *item = object || memory ? dl_allocate(sizeof *item) : NULL;
    if (!item)
        return;
    *item = (dl_retired){dl_process.retired, object, memory};
    dl_process.retired = item;
    atomic_thread_fence(memory_order_seq_cst);
    release_retired();
}

/* ---- Scopes ---- */

dl_scope *dl_scope_allocate(size_t capacity)
{
    return dl_allocate(sizeof(dl_scope) + capacity * sizeof(dl_object *));
}

bool dl_scope_has(const dl_scope *scope, const dl_object *object)
{
    for (size_t index = 0; scope && index < scope->count; index++) {
        if (scope->items[index] == object)
            return true;
    }
    return false;
}

static void append_absent(dl_scope *scope, const dl_scope *more, const dl_scope *present)
{
    for (size_t index = 0; more && index < more->count; index++) {
        dl_object *object = more->items[index];
        if (object && !dl_scope_has(present, object))
            atomic_init(&scope->items[scope->count++], object);
    }
}

bool dl_scope_extend(_Atomic(dl_scope *) *scope, const dl_scope *more)
{
    dl_scope *old = *scope;
    dl_scope *longer = dl_scope_allocate((old ? old->count : 0) + more->count);
    if (!longer)
        return false;
    append_absent(longer, old, NULL);
    append_absent(longer, more, old);
    *scope = longer;
    dl_retire(NULL, old);
    return true;
}

bool dl_scope_add(_Atomic(dl_scope *) *scope, dl_object *object)
{
    dl_scope *single = dl_scope_allocate(1);
    if (!single)
        return false;
    single->items[single->count++] = object;
    bool is_added = dl_scope_extend(scope, single);
    dl_free(single);
    return is_added;
}

/* ---- glibc's objects ---- */

static bool has_soname(const dl_object *object, const char *name)
{
    return object->soname && strcmp(object->soname, name) == 0;
}

/* Those after the C library are of no interest, and may be unloaded. Its interpreter is last. */
static int adopt_first_object(struct dl_phdr_info *info, size_t size, void *interposers)
{
    (void)size;
    bool is_interpreter = info->dlpi_addr == dl_process.debug.base.r_ldbase;
    if (dl_process.c_library && !is_interpreter)
        return 0;
    dl_object *object = dl_object_adopt(info);
    if (!object)
        return 1;
    dl_list_add(object);
    if (!dl_process.main) {
        dl_process.main = object;
        const struct r_debug *own = get_glibc_debug() ? &get_glibc_debug()->base : &_r_debug;
        dl_process.debug.base.r_brk = own->r_brk;
        dl_process.debug.base.r_ldbase = own->r_ldbase;
    }
    if (is_interpreter)
        dl_process.interpreter = object;
    else if (has_soname(object, "libc.so.6"))
        dl_process.c_library = object;
    else if (!has_soname(object, "linux-vdso.so.1"))
        return !dl_scope_add(interposers, object);
    return 0;
}

static void restart_in_child(void)
{
    dl_process.lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    dl_process.reader_count = 0;
    dl_tls_restart_in_child();
}

bool dl_process_start(intptr_t thread_slot)
{
    dl_tls_start(thread_slot);
    dl_prepare_trampoline();
    dl_process.environment = &environ;
    dl_process.allocate_for_program = malloc;
    dl_process.debug.base.r_version = 2;
    dl_process.iterate_glibc_objects = dlsym(RTLD_NEXT, "dl_iterate_phdr");
    _Atomic(dl_scope *) interposers = NULL;
    dl_process.iterate_glibc_objects(adopt_first_object, (void *)&interposers);
    dl_process.interposers = interposers;
    dl_object *c_library = dl_process.c_library;
    if (!c_library || !dl_process.interpreter)
        return false;
    c_library->is_c_library = true;
    c_library->dependencies = &dl_process.interpreter;
    c_library->dependency_count = 1;
    dl_process.interpreter->is_c_library = true;
    dl_process.find_glibc_eh_frame = dl_find_glibc_function("_dl_find_object");
    dl_replace_dlfcn_functions();
    return pthread_atfork(NULL, NULL, restart_in_child) == 0;
}

static int adopt_unwinder(struct dl_phdr_info *info, size_t size, void *link)
{
    (void)size;
    if (info->dlpi_addr != ((struct link_map *)link)->l_addr)
        return 0;
    dl_process.unwinder = dl_object_adopt(info);
    return 1;
}

bool dl_adopt_unwinder(const char *path, lode_dl_error *error)
{
    if (dl_process.unwinder)
        return true;
    /* Given the plain name, dlopen() prefers one that is loaded anyway. */
    bool may_have_one = (!dl_process.program || dl_process.initial_objects) && strchr(path, '/');
    void *handle = may_have_one ? dlopen(DL_UNWINDER_NAME, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!handle && !(handle = dlopen(path, RTLD_LAZY)))
        return dl_set_error(error, LODE_DL_BAD_FILE, "%s", dlerror());
    dl_process.iterate_glibc_objects(adopt_unwinder, handle);
    if (!dl_process.unwinder)
        return dl_set_memory_error(error);
    dl_process.unwinder->dependencies = &dl_process.c_library;
    dl_process.unwinder->dependency_count = 1;
    dl_list_add(dl_process.unwinder);
    return true;
}

dl_namespace *dl_create_namespace(const lode_dl_options *options)
{
    const char *path =
        options->library_path ? options->library_path : secure_getenv("LD_LIBRARY_PATH");
    dl_namespace *namespace = dl_allocate(sizeof *namespace + (path ? strlen(path) + 1 : 0));
    if (!namespace)
        return NULL;
    namespace->options = *options;
    namespace->search.machine = EM_X86_64;
    namespace->search.format.is_64 = true;
    namespace->search.is_secure = getauxval(AT_SECURE);
    if (path)
        namespace->search.library_path = memcpy(namespace + 1, path, strlen(path) + 1);
    const char *now = secure_getenv("LD_BIND_NOW");
    namespace->binds_now = now && *now;
    return namespace;
}
