#include "dl/open.h"

#include "dl/allocate.h"
#include "dl/bind/relocate.h"
#include "dl/bind/stub_library.h"
#include "dl/bind/tls.h"
#include "dl/error.h"
#include "dl/init_fini.h"
#include "dl/object_index.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

enum {
    FIRST_SEARCH_LIST_CAPACITY = 8
};

/* ---- New objects ---- */

static const dl_requester *get_requester(const dl_request *request)
{
    static const dl_requester default_requester = {.path = "the program", .absolute_path = "./"};
    if (request->caller)
        return &request->caller->requester;
    return request->namespace->search.program ? request->namespace->search.program
                                              : &default_requester;
}

typedef struct {
    const char *name;
    lode_dl_error *error;
} miss_report;

/* The error of a file that exists but cannot be used replaces "No such file". */
static void note_miss(void *context, const dl_candidate *candidate, int cause)
{
    const miss_report *report = context;
    lode_dl_error *error = report->error;
    const char *cause_text =
        cause == ENOEXEC ? "it is for another machine or ELF class" : strerrordesc_np(cause);
    if (error && cause != ENOENT && cause != ENOTDIR)
        snprintf(error->message, sizeof error->message, "%s: cannot open shared object file: %s",
                 report->name, cause_text);
    dl_add_note(error, "tried %s (%s%s%s)%s%s", candidate->path, dl_get_rule_name(candidate->rule),
                candidate->owner ? " of " : "", candidate->owner ? candidate->owner->path : "",
                cause == ENOENT ? "" : ": ", cause == ENOENT ? "" : cause_text);
}

/* Repeats the search, to list its candidates in the error's notes. */
static void set_not_found_error(const dl_request *request, dl_image *image, dl_candidate *candidate,
                                lode_dl_error *error)
{
    dl_set_error(error, LODE_DL_LIBRARY_NOT_FOUND, "%s: cannot open shared object file: %s",
                 request->name, strerrordesc_np(ENOENT));
    if (request->caller)
        dl_add_note(error, "%s needs it", request->caller->requester.path);
    dl_search *search = &request->namespace->search;
    miss_report report = {request->name, error};
    search->observe_miss = note_miss;
    search->context = &report;
    if (dl_search_find(search, get_requester(request), request->name, image, candidate))
        close(image->descriptor);
    search->observe_miss = NULL;
}

/* A process has one C library and one unwinder, whatever the path that leads to them. */
static dl_object *get_shared_instance(dl_object *copy, lode_dl_error *error)
{
    if (strcmp(copy->soname, DL_UNWINDER_NAME) == 0)
        return dl_adopt_unwinder(copy->requester.path, error) ? dl_process.unwinder : NULL;
    bool is_c_library = strcmp(copy->soname, dl_process.c_library->soname) == 0;
    dl_object *own = is_c_library ? dl_process.c_library : dl_process.interpreter;
    struct stat status;
    if (stat(own->requester.path, &status) == 0 && dl_is_from_file(copy, &status))
        return own;
    dl_set_error(error, LODE_DL_UNSUPPORTED, "%s: it is another C library than %s",
                 copy->requester.path, own->requester.path);
    return NULL;
}

static bool must_be_shared(const dl_object *object)
{
    const char *name = object->soname;
    return name && (strcmp(name, DL_UNWINDER_NAME) == 0 ||
                    strcmp(name, dl_process.c_library->soname) == 0 ||
                    strcmp(name, dl_process.interpreter->soname) == 0);
}

static dl_object *load_object(const dl_request *request, dl_image *image, lode_dl_error *error)
{
    image->read_in_bulk = dl_process.read_in_bulk;
    dl_object *object = dl_object_load(image, NULL, error);
    if (!object)
        return NULL;
    dl_object *result = NULL;
    if (must_be_shared(object))
        result = get_shared_instance(object, error);
    else if (object->flags_1 & DF_1_PIE)
        dl_set_error(error, LODE_DL_NOT_A_LIBRARY,
                     "%s: cannot dynamically load position-independent executable", image->path);
    else if (object->flags_1 & DF_1_NOOPEN && request->mode)
        dl_set_error(error, LODE_DL_BAD_FILE, "%s: shared object cannot be dlopen()ed",
                     image->path);
    else
        result = object;
    if (result != object) {
        dl_object_free(object);
        return result;
    }
    object->namespace = request->namespace;
    object->requester.loader =
        request->mode || !request->caller ? NULL : &request->caller->requester;
    object->is_nodelete = object->flags_1 & DF_1_NODELETE;
    dl_list_add(object);
    return object;
}

static void notify_observer(const dl_request *request, dl_object *object,
                            const dl_candidate *candidate)
{
    const dl_observer *observer = request->namespace->observer;
    if (observer && !object->has_been_requested)
        observer->observe_library(object, request->name, candidate, get_requester(request));
    object->has_been_requested = true;
}

/* A run path may lead a hosted program to a C library of its own. */
static bool may_have_own_c_library(const dl_request *request, const dl_object *object)
{
    return dl_process.program && object == dl_process.c_library && !object->has_been_requested &&
           dl_search_has_run_paths(&request->namespace->search, get_requester(request));
}

static dl_object *search_and_load(const dl_request *request, lode_dl_error *error)
{
    dl_image image;
    dl_candidate candidate;
    if (!dl_search_find(&request->namespace->search, get_requester(request), request->name, &image,
                        &candidate)) {
        set_not_found_error(request, &image, &candidate, error);
        return NULL;
    }
    dl_object *object = dl_index_find_file(request->namespace, &image.status);
    if (!object && !(request->mode & RTLD_NOLOAD)) {
        if (strcmp(request->name, DL_UNWINDER_NAME) == 0)
            object = dl_adopt_unwinder(candidate.path, error) ? dl_process.unwinder : NULL;
        else
            object = load_object(request, &image, error);
    }
    close(image.descriptor);
    if (object) {
        if (!strchr(request->name, '$')) /* a name with $ORIGIN depends on the caller */
            dl_index_add_alias(object, request->name);
        notify_observer(request, object, &candidate);
    }
    return object;
}

dl_object *dl_find_or_load(const dl_request *request, lode_dl_error *error)
{
    if (request->bytes) {
        dl_image image;
        dl_image_from_memory(&image, request->name, request->bytes, request->size);
        return load_object(request, &image, error);
    }
    dl_object *object = dl_index_find_name(request->namespace, request->name);
    if (!object || may_have_own_c_library(request, object))
        return search_and_load(request, error);
    notify_observer(request, object, NULL);
    return object;
}

/* ---- Search lists ---- */

static bool is_filter(int64_t tag)
{
    return tag == DT_FILTER || tag == DT_AUXILIARY;
}

static bool load_listed(dl_object *object, bool reads_filters, lode_dl_error *error)
{
    for (const Elf64_Dyn *entry = object->link.l_ld; entry->d_tag != DT_NULL; entry++) {
        if (reads_filters ? !is_filter(entry->d_tag) : entry->d_tag != DT_NEEDED)
            continue;
        dl_request request = {.namespace = object->namespace,
                              .caller = object,
                              .name = dl_get_string(object, entry->d_un.d_val)};
        dl_object *dependency = dl_find_or_load(&request, error);
        if (dependency)
            object->dependencies[object->dependency_count++] = dependency;
        else if (entry->d_tag != DT_AUXILIARY)
            return false;
    }
    return true;
}

static bool load_dependencies(dl_object *object, lode_dl_error *error)
{
    if (object->dependencies || !object->namespace)
        return true;
    size_t count = 1;
    for (const Elf64_Dyn *entry = object->link.l_ld; entry->d_tag != DT_NULL; entry++)
        count += entry->d_tag == DT_NEEDED || is_filter(entry->d_tag);
    if (!(object->dependencies = dl_allocate(count * sizeof *object->dependencies)))
        return dl_set_memory_error(error);
    bool succeeded = load_listed(object, true, error);
    object->filtered_count = object->dependency_count;
    return succeeded && load_listed(object, false, error);
}

/* A member is marked, and is not added twice. The capacity is the count rounded up to a power of
 * two. */
static bool insert_object(dl_scope **search_list, size_t index, dl_object *object)
{
    dl_scope *scope = *search_list;
    if (object->is_marked)
        return true;
    if (scope->count >= FIRST_SEARCH_LIST_CAPACITY && !(scope->count & (scope->count - 1))) {
        if (!(scope = dl_scope_allocate(2 * scope->count)))
            return false;
        memcpy(scope, *search_list, sizeof *scope + (*search_list)->count * sizeof object);
        dl_free(*search_list);
        *search_list = scope;
    }
    memmove(&scope->items[index + 1], &scope->items[index],
            (scope->count++ - index) * sizeof object);
    atomic_init(&scope->items[index], object);
    object->is_marked = true;
    return true;
}

/* The library that a filter stands for goes before it, so that its symbols are found first. */
static bool add_dependencies(dl_scope **search_list, size_t *cursor, lode_dl_error *error)
{
    dl_object *object = (*search_list)->items[*cursor];
    if (!load_dependencies(object, error))
        return false;
    size_t own_index = *cursor;
    for (size_t index = 0; index < object->dependency_count; index++) {
        bool is_inserted_first =
            index < object->filtered_count && !object->dependencies[index]->is_marked;
        if (!insert_object(search_list, is_inserted_first ? own_index++ : (*search_list)->count,
                           object->dependencies[index]))
            return dl_set_memory_error(error);
    }
    if (own_index == *cursor) /* otherwise, what went before it is next */
        ++*cursor;
    return true;
}

bool dl_build_search_list(dl_object *head, const dl_scope *first_needs, lode_dl_error *error)
{
    dl_scope *search_list = dl_scope_allocate(FIRST_SEARCH_LIST_CAPACITY);
    if (!search_list)
        return dl_set_memory_error(error);
    bool succeeded = insert_object(&search_list, 0, head);
    for (size_t index = 0; first_needs && index < first_needs->count && succeeded; index++)
        succeeded = insert_object(&search_list, search_list->count, first_needs->items[index]) ||
                    dl_set_memory_error(error);
    for (size_t index = 0; index < search_list->count && succeeded;)
        succeeded = add_dependencies(&search_list, &index, error);
    for (size_t index = 0; index < search_list->count; index++)
        search_list->items[index]->is_marked = false;
    head->search_list = search_list;
    if (succeeded && dl_sort_search_list(head, error))
        return true;
    head->search_list = NULL;
    dl_free(search_list);
    return false;
}

/* ---- Before relocating ---- */

static bool has_version(const dl_object *library, const char *name)
{
    for (size_t index = 0; index < library->version_count; index++) {
        const dl_version *version = &library->versions[index];
        if (version->name && !version->file && strcmp(version->name, name) == 0)
            return true;
    }
    return !library->defines_versions;
}

static bool check_versions(const dl_object *object, lode_dl_error *error)
{
    const char *file = NULL;
    const dl_object *library = NULL;
    for (size_t index = 0; index < object->version_count; index++) {
        const dl_version *version = &object->versions[index];
        if (!version->file || version->is_weak)
            continue;
        if (version->file != file)
            library = dl_index_find_name(object->namespace, file = version->file);
        if (library && !has_version(library, version->name))
            return dl_set_error(error, LODE_DL_VERSION_NOT_FOUND,
                                "%s: version `%s' not found (required by %s)",
                                library->requester.path, version->name, object->requester.path);
    }
    return true;
}

bool dl_check_versions(const dl_scope *search_list, lode_dl_error *error)
{
    for (size_t index = 0; index < search_list->count; index++) {
        const dl_object *object = search_list->items[index];
        if (!object->is_relocated && !object->cached.bindings && !check_versions(object, error))
            return false;
    }
    return true;
}

static bool prepare_stacks(const dl_object *object, lode_dl_error *error)
{
    if (!object->wants_executable_stack || dl_process.has_executable_stacks)
        return true;
    dl_process.has_executable_stacks = dl_make_stacks_executable();
    return dl_process.has_executable_stacks ||
           dl_set_error(error, LODE_DL_UNSUPPORTED,
                        "%s: cannot enable executable stack as shared object requires: %s",
                        object->requester.path, strerrordesc_np(EINVAL));
}

bool dl_prepare_search_list(const dl_scope *search_list, lode_dl_error *error)
{
    for (size_t index = 0; index < search_list->count; index++) {
        dl_object *object = search_list->items[index];
        if (!object->is_relocated &&
            !(dl_tls_register(object, error) && prepare_stacks(object, error)))
            return false;
    }
    return dl_check_versions(search_list, error);
}

/* ---- Opening and closing ---- */

static bool relocate_search_list(const dl_request *request, dl_object *head, lode_dl_error *error)
{
    const dl_scope *ordered = head->init_order;
    for (size_t index = 0; index < ordered->count; index++) {
        dl_object *object = ordered->items[index];
        if (!object->is_relocated)
            object->prefers_local = request->mode & RTLD_DEEPBIND;
        if (!object->is_permanent && !(dl_scope_add(&object->scope_owners, head) &&
                                       dl_scope_extend(&object->local, head->search_list)))
            return dl_set_memory_error(error);
    }
    for (size_t index = 0; index < ordered->count; index++) {
        dl_object *object = ordered->items[index];
        if (!object->is_relocated && !dl_relocate(object, !(request->mode & RTLD_NOW), error))
            return false;
    }
    return true;
}

static bool link_search_list(const dl_request *request, dl_object *head, lode_dl_error *error)
{
    return dl_build_search_list(head, NULL, error) &&
           dl_prepare_search_list(head->search_list, error) &&
           relocate_search_list(request, head, error);
}

/* Even a NODELETE library is unloaded, since its constructors have not run. */
static void undo_open(dl_object *head, dl_object *last_old)
{
    if (head)
        head->open_count--;
    for (dl_object *object = dl_get_next_object(last_old); object;
         object = dl_get_next_object(object)) {
        object->is_nodelete = false;
        object->is_unloading = !object->is_permanent;
    }
    dl_unload_unused(NULL);
}

static dl_object *open_locked(const dl_request *request, lode_dl_error *error)
{
    dl_object *last_old = dl_process.last;
    dl_object *head = dl_find_or_load(request, error);
    bool is_new = head && !head->search_list;
    if (head)
        head->open_count++;
    bool is_open = head && (!is_new || link_search_list(request, head, error));
    dl_search_release_cache(&request->namespace->search);
    if (is_open && request->mode & RTLD_GLOBAL)
        is_open = dl_scope_extend(&request->namespace->global, head->search_list) ||
                  dl_set_memory_error(error);
    if (dl_process.last != last_old) {
        dl_notify_debugger(RT_ADD);
        dl_notify_debugger(RT_CONSISTENT);
    }

    if (is_open && request->mode & RTLD_NODELETE)
        head->is_nodelete = true;
    if (!is_open)
        undo_open(head, last_old);
    else if (is_new)
        dl_run_library_constructors(head->init_order);
    return is_open ? head : NULL;
}

dl_object *dl_open(const dl_request *request, lode_dl_error *error)
{
    int cancel_state = dl_lock();
    dl_object *object = open_locked(request, error);
    dl_unlock(cancel_state);
    return object;
}

bool dl_close(dl_object *object, lode_dl_error *error)
{
    int cancel_state = dl_lock();
    bool was_open = object->open_count > 0 || object->is_permanent || object->is_nodelete;
    if (!was_open)
        dl_set_error(error, LODE_DL_BAD_FILE, "%s: shared object not open", object->requester.path);
    else if (object->open_count > 0 && --object->open_count == 0)
        dl_unload_unused(object);
    dl_unlock(cancel_state);
    return was_open;
}
