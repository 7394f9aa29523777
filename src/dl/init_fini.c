#include "dl/init_fini.h"

#include "dl/allocate.h"
#include "dl/bind/tls.h"
#include "dl/error.h"

#include <unistd.h>

enum {
    FIRST_GLIBC_TO_FINISH_CLOSED_FIRST = 39
};

typedef void constructor(int count, char **arguments, char **environment);
typedef void destructor(void);

/* ---- Order ---- */

/* Marks the object and all that it leads to. `ordered` may be NULL. */
static void visit_dependencies(dl_object *object, bool follows_bindings, dl_scope *ordered)
{
    if (object->is_marked)
        return;
    object->is_marked = true;
    const dl_scope *own_order = object->init_order; /* glibc goes by that, once there is one */
    for (size_t index = own_order ? own_order->count : 0; index-- > 0;)
        visit_dependencies(own_order->items[index], follows_bindings, ordered);
    for (size_t index = 0; index < object->dependency_count; index++)
        visit_dependencies(object->dependencies[index], follows_bindings, ordered);
    for (size_t index = DL_MAX_BOUND_OBJECT_COUNT; follows_bindings && index-- > 0;) {
        if (object->bound[index])
            visit_dependencies(object->bound[index], true, ordered);
    }
    if (ordered)
        atomic_init(&ordered->items[ordered->count++], object);
}

static void clear_marks(void)
{
    DL_EACH_OBJECT (object)
        object->is_marked = false;
}

/* Walking from the last makes unrelated libraries start in the reverse of their search order. */
bool dl_sort_search_list(dl_object *head, lode_dl_error *error)
{
    const dl_scope *search_list = head->search_list;
    dl_scope *ordered = dl_scope_allocate(search_list->count);
    if (!ordered)
        return dl_set_memory_error(error);
    for (size_t index = search_list->count; index-- > 0;)
        visit_dependencies(search_list->items[index], false, ordered);
    size_t kept = 0;
    for (size_t index = 0; index < ordered->count; index++) {
        dl_object *object = ordered->items[index];
        object->is_marked = false;
        if (object != head)
            atomic_init(&ordered->items[kept++], object);
    }
    ordered->items[kept] = head;
    head->init_order = ordered;
    return true;
}

/* Symbol bindings are dependencies too, but where they form a cycle, a second walk gives precedence
 * to DT_NEEDED. The first walk visits `last_root`, which may be NULL, last. */
static dl_scope *sort_all_objects(dl_object *last_root)
{
    size_t count = dl_process.load_count - dl_process.unload_count;
    dl_scope *first_order = dl_scope_allocate(count);
    dl_scope *ordered = first_order ? dl_scope_allocate(count) : NULL;
    for (dl_object *object = dl_process.last; object && ordered;
         object = (dl_object *)object->link.l_prev) {
        if (object != last_root)
            visit_dependencies(object, true, first_order);
    }
    if (last_root && ordered)
        visit_dependencies(last_root, true, first_order);
    clear_marks();
    for (size_t index = 0; ordered && index < first_order->count; index++)
        visit_dependencies(first_order->items[index], false, ordered);
    clear_marks();
    dl_free(first_order);
    return ordered;
}

/* ---- Constructors and destructors ---- */

void dl_call_constructors(const dl_object *object, int array_tag, int size_tag)
{
    constructor *const *array =
        (constructor *const *)(dl_get_base(object) + object->tags[array_tag]);
    for (size_t index = 0; index < object->tags[size_tag] / sizeof *array; index++)
        array[index](dl_process.argument_count, dl_process.arguments, *dl_process.environment);
}

void dl_run_constructors(dl_object *object)
{
    if (object->is_initialized || !object->namespace)
        return;
    object->is_initialized = true;
    if (object->tags[DT_INIT])
        ((constructor *)(dl_get_base(object) + object->tags[DT_INIT]))(
            dl_process.argument_count, dl_process.arguments, *dl_process.environment);
    dl_call_constructors(object, DT_INIT_ARRAY, DT_INIT_ARRAYSZ);
}

void dl_run_library_constructors(const dl_scope *ordered)
{
    for (size_t index = 0; index < ordered->count; index++) {
        if (ordered->items[index]->flags_1 & DF_1_INITFIRST)
            dl_run_constructors(ordered->items[index]);
    }
    for (size_t index = 0; index < ordered->count; index++) {
        if (ordered->items[index] != dl_process.program)
            dl_run_constructors(ordered->items[index]);
    }
}

static void run_destructors(dl_object *object)
{
    if (!object->is_initialized || object->is_finalized)
        return;
    object->is_finalized = true;
    destructor *const *array =
        (destructor *const *)(dl_get_base(object) + object->tags[DT_FINI_ARRAY]);
    for (size_t index = object->tags[DT_FINI_ARRAYSZ] / sizeof *array; index-- > 0;)
        array[index]();
    if (object->tags[DT_FINI])
        ((destructor *)(dl_get_base(object) + object->tags[DT_FINI]))();
}

/* A destructor may wait for a thread that opens a library, so they run without the lock. */
void dl_run_all_destructors(void)
{
    int cancel_state = dl_lock();
    dl_scope *ordered = sort_all_objects(NULL);
    DL_EACH_OBJECT (object)
        object->is_nodelete = true;
    dl_unlock(cancel_state);
    for (size_t index = ordered ? ordered->count : 0; index-- > 0;)
        run_destructors(ordered->items[index]);
    dl_free(ordered);
}

/* ---- Unloading ---- */

static bool is_root(const dl_object *object)
{
    return object->open_count || object->is_nodelete || object->is_permanent ||
           object->thread_destructor_count;
}

/* Sets `is_unloading` on each object that no root reaches, and returns whether there is any. */
static bool mark_unreachable(void)
{
    DL_EACH_OBJECT (object) {
        if (is_root(object))
            visit_dependencies(object, true, NULL);
    }
    bool has_unloading = false;
    DL_EACH_OBJECT (object) {
        object->is_unloading = !object->is_marked;
        has_unloading |= !object->is_marked;
        object->is_marked = false;
    }
    return has_unloading;
}

static void remove_unloading_from_scope(dl_scope *scope)
{
    for (size_t index = 0; scope && index < scope->count; index++) {
        if (scope->items[index] && scope->items[index]->is_unloading)
            scope->items[index] = NULL;
    }
}

/* Adds all that the object needs. */
static bool add_descendants(_Atomic(dl_scope *) *scope, dl_object *object)
{
    _Atomic(dl_scope *) search_list = NULL;
    bool succeeded = dl_scope_add(&search_list, object);
    for (size_t next = 0; succeeded && next < search_list->count; next++) {
        const dl_object *member = search_list->items[next];
        for (size_t index = 0; succeeded && index < member->dependency_count; index++)
            succeeded = dl_scope_add(&search_list, member->dependencies[index]);
    }
    succeeded = succeeded && dl_scope_extend(scope, search_list);
    dl_free(search_list);
    return succeeded;
}

/* An object that outlives the one it was loaded with no longer sees that one's search list, but its
 * own. Without memory, it keeps the rest of the old one. */
static void detach_from_unloading_owners(dl_object *object)
{
    bool has_lost_one = false;
    for (size_t index = 0; object->scope_owners && index < object->scope_owners->count; index++) {
        if (object->scope_owners->items[index]->is_unloading) {
            object->scope_owners->items[index] = object;
            has_lost_one = true;
        }
    }
    if (!has_lost_one || object->is_unloading)
        return;
    _Atomic(dl_scope *) local = NULL;
    bool succeeded = true;
    for (size_t index = 0; succeeded && index < object->scope_owners->count; index++) {
        dl_object *head = object->scope_owners->items[index];
        succeeded = head->search_list ? dl_scope_extend(&local, head->search_list)
                                      : add_descendants(&local, head);
    }
    dl_retire(NULL, succeeded ? atomic_exchange(&object->local, local) : local);
}

static void remove_references_to_unloading(dl_object *object)
{
    if (object->namespace && object->is_unloading)
        remove_unloading_from_scope(object->namespace->global);
    detach_from_unloading_owners(object);
    remove_unloading_from_scope(object->local);
    const dl_requester *loader = object->requester.loader;
    if (loader && dl_get_requester_object(loader)->is_unloading)
        object->requester.loader = NULL;
    for (size_t index = 0; index < DL_MAX_BOUND_OBJECT_COUNT; index++) {
        if (object->bound[index] && object->bound[index]->is_unloading)
            object->bound[index] = NULL;
    }
}

static void unload_marked(dl_object *first)
{
    dl_scope *ordered = sort_all_objects(first);
    if (first && first->is_unloading)
        run_destructors(first);
    for (size_t index = ordered ? ordered->count : 0; index-- > 0;) {
        if (ordered->items[index]->is_unloading)
            run_destructors(ordered->items[index]);
    }
    dl_free(ordered);

    dl_notify_debugger(RT_DELETE);
    DL_EACH_OBJECT (object)
        remove_references_to_unloading(object);
    for (dl_object *object = dl_get_first_object(), *next; object; object = next) {
        next = dl_get_next_object(object);
        if (object->is_unloading) {
            dl_list_remove(object);
            dl_tls_unregister(object);
            dl_retire(object, NULL);
        }
    }
    dl_notify_debugger(RT_CONSISTENT);
}

/* Another thread may bind to an object just as it is marked, so the marking is done twice. A
 * destructor that closes a library leaves the work to this loop. */
void dl_unload_unused(dl_object *closed)
{
    if (dl_get_glibc_version() < FIRST_GLIBC_TO_FINISH_CLOSED_FIRST)
        closed = NULL;
    dl_process.must_unload_again = true;
    if (dl_process.is_unloading)
        return;
    dl_process.is_unloading = true;
    while (dl_process.must_unload_again) {
        dl_process.must_unload_again = false;
        bool has_unloading = mark_unreachable();
        if (has_unloading && mark_unreachable())
            unload_marked(closed);
        closed = NULL;
    }
    dl_process.is_unloading = false;
}
