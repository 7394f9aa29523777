/* What the dynamic linker knows of the whole process: its namespaces, and every object in it.
 *
 * Loading and unloading take one lock. Binding a function and unwinding a stack take none, since
 * they happen in signal handlers, and in threads that a constructor waits for. They count
 * themselves as readers instead, and memory that they might see is released only when there is no
 * reader. */
#pragma once

#include "dl/object.h"

#include <dlfcn.h>
#include <pthread.h>

typedef struct {
    void (*observe_library)(const dl_object *object, const char *name,
                            const dl_candidate *candidate, const dl_requester *requester);
    void (*observe_binding)(const dl_object *referrer, uint32_t symbol_index,
                            const dl_object *owner, uintptr_t address, bool is_lazy_binding);
} dl_observer;

struct lode_dl_space {
    _Atomic(dl_scope *) global;
    dl_search search;
    lode_dl_options options;
    bool binds_now;
    const dl_observer *observer; /* may be NULL */
};

/* A function or variable of glibc's that lode replaces. */
typedef struct {
    const char *name;
    void (*address)(void);
    uint32_t hash;
} dl_replacement;

typedef struct dl_retired dl_retired;

enum {
    DL_MAX_REPLACEMENT_COUNT = 48
};

typedef struct {
    pthread_mutex_t lock; /* recursive, since constructors open libraries */
    atomic_size_t reader_count;
    dl_retired *retired;
    bool is_unloading;
    bool must_unload_again;
    bool has_executable_stacks;

    struct r_debug_extended debug; /* heads the list of objects, as debuggers expect it */
    dl_object *last;
    unsigned long long load_count;
    unsigned long long unload_count;

    /* glibc's objects */
    dl_object *main; /* the one that the kernel started */
    dl_object *c_library;
    dl_object *interpreter;
    dl_object *unwinder;   /* libgcc_s, once it is needed */
    dl_scope *interposers; /* those that glibc searches before the C library */
    int (*iterate_glibc_objects)(int (*)(struct dl_phdr_info *, size_t, void *), void *);
    int (*find_glibc_eh_frame)(void *address, struct dl_find_object *result);

    dl_object *program;              /* the hosted one, or NULL in a program that uses lode/dl.h */
    const dl_scope *initial_objects; /* the global scope that it started with, and the host */
    dl_bulk_reader *read_in_bulk;    /* only while those are loaded */
    int argument_count;
    char **arguments;
    char ***environment; /* these two are the program's own, if it has them */
    void *(*allocate_for_program)(size_t size);

    dl_replacement replacements[DL_MAX_REPLACEMENT_COUNT];
    size_t replacement_count;
    uint64_t replacement_filter[8];
} dl_process_state;

/* The only global: dlopen and the related functions have no context parameter. */
extern dl_process_state dl_process;

/* Adopts glibc's objects. Each thread has a zeroed word for us at `thread_slot` from its pointer.
 * False without memory. */
bool dl_process_start(intptr_t thread_slot);

#define DL_UNWINDER_NAME "libgcc_s.so.1"

/* Has glibc load libgcc_s. There must be only one: its unwinder calls C++'s runtime, which calls
 * back with the first one's data. */
bool dl_adopt_unwinder(const char *path, lode_dl_error *error);

dl_namespace *dl_create_namespace(const lode_dl_options *options);

/* The thread cannot be cancelled while it has the lock. The one returns what the other takes. */
int dl_lock(void);
void dl_unlock(int cancel_state);

/* ---- The list ---- */

static inline dl_object *dl_get_next_object(const dl_object *object)
{
    return (dl_object *)__atomic_load_n(&object->link.l_next, __ATOMIC_ACQUIRE);
}

static inline dl_object *dl_get_first_object(void)
{
    return (dl_object *)__atomic_load_n(&dl_process.debug.base.r_map, __ATOMIC_ACQUIRE);
}

#define DL_EACH_OBJECT(object)                                   \
    for (dl_object * (object) = dl_get_first_object(); (object); \
         (object) = dl_get_next_object(object))

/* A hosted program goes first, and any other object last. */
void dl_list_add(dl_object *object);
void dl_list_remove(dl_object *object);

/* Debuggers keep a breakpoint here: RT_ADD or RT_DELETE before a change, RT_CONSISTENT after. */
void dl_notify_debugger(unsigned state);

/* Chains our list to glibc's, for a debugger that knows only the program the kernel started. */
void dl_join_debugger_list(void);

/* NULL if none has it. For a reader, or with the lock. */
dl_object *dl_find_object_by_address(const void *address);

/* ---- Readers ---- */

static inline void dl_start_reading(void)
{
    atomic_fetch_add(&dl_process.reader_count, 1);
}

static inline void dl_stop_reading(void)
{
    atomic_fetch_sub(&dl_process.reader_count, 1);
}

/* With the lock. Either may be NULL. */
void dl_retire(dl_object *object, void *memory);

/* ---- Scopes, with the lock ---- */

/* Replaces the scope with one that also has those objects of `more` that it lacks. */
bool dl_scope_extend(_Atomic(dl_scope *) *scope, const dl_scope *more);
bool dl_scope_add(_Atomic(dl_scope *) *scope, dl_object *object);
bool dl_scope_has(const dl_scope *scope, const dl_object *object);
dl_scope *dl_scope_allocate(size_t capacity);
