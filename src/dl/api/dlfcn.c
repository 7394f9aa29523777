/* dlopen, dlsym, dlclose and dlerror. A handle that lode did not create is glibc's, from dlmopen or
 * from a program that uses lode/dl.h, and is forwarded to glibc. */
#include "dl/api/dlfcn.h"

#include "dl/allocate.h"
#include "dl/bind/lookup.h"
#include "dl/bind/tls.h"
#include "dl/open.h"

#include <unistd.h>

#define CALLER __builtin_return_address(0)

/* ---- dlerror ---- */

static void set_error(const char *message)
{
    dl_thread_error *error = dl_get_thread_error(message != NULL);
    if (error)
        error->is_pending = message != NULL;
    if (message)
        *stpncpy(error->message, message, sizeof error->message - 1) = '\0';
}

static void *forward_glibc_result(void *result_of_glibc)
{
    set_error(dlerror());
    return result_of_glibc;
}

static char *consume_error(void)
{
    dl_thread_error *error = dl_get_thread_error(false);
    if (!error || !error->is_pending)
        return NULL;
    error->is_pending = false;
    return error->message;
}

/* ---- Opening and closing ---- */

static bool is_own_handle(const void *handle)
{
    return ((const dl_object *)handle)->handle_tag == ~(uintptr_t)handle;
}

/* Code that is in no object that lode loaded, such as a JIT's, counts as the program's. */
static dl_object *find_caller(const void *address)
{
    dl_start_reading();
    dl_object *object = dl_find_object_by_address(address);
    dl_stop_reading();
    return object && object->namespace ? object : dl_process.program;
}

static void *open_for_caller(const void *return_address, const char *name, int mode)
{
    dl_object *caller = find_caller(return_address);
    bool opens_program = !name || !*name;
    if (!caller || (opens_program && !dl_process.program))
        return forward_glibc_result(dlopen(name, mode));
    if (!(mode & (RTLD_LAZY | RTLD_NOW))) {
        set_error("invalid mode for dlopen(): Invalid argument");
        return NULL;
    }
    lode_dl_error error;
    error.status = LODE_DL_OK;
    dl_request request = {
        .namespace = caller->namespace, .caller = caller, .name = name, .mode = mode};
    dl_object *object = opens_program ? dl_process.program : dl_open(&request, &error);
    set_error(object || error.status == LODE_DL_OK ? NULL : error.message);
    return object;
}

static void *open_library(const char *name, int mode)
{
    return open_for_caller(CALLER, name, mode);
}

static void *open_in_namespace(Lmid_t namespace, const char *name, int mode)
{
    if (namespace == LM_ID_BASE)
        return open_for_caller(CALLER, name, mode);
    /* glibc would search the run paths of its caller, which is this function's object. */
    const dl_object *caller = find_caller(CALLER);
    dl_image image;
    dl_candidate candidate;
    int state = dl_lock();
    bool is_found =
        caller && name &&
        dl_search_find(&caller->namespace->search, &caller->requester, name, &image, &candidate);
    if (caller)
        dl_search_release_cache(&caller->namespace->search);
    dl_unlock(state);
    if (is_found)
        close(image.descriptor);
    return forward_glibc_result(dlmopen(namespace, is_found ? candidate.path : name, mode));
}

static int close_library(void *handle)
{
    if (!is_own_handle(handle))
        return (int)(intptr_t)forward_glibc_result((void *)(intptr_t)dlclose(handle));
    lode_dl_error error;
    bool is_closed = dl_close(handle, &error);
    set_error(is_closed ? NULL : error.message);
    return is_closed ? 0 : -1;
}

/* ---- Symbols ---- */

static bool find_next(dl_object *caller, const dl_query *query, dl_definition *definition)
{
    const dl_scope *scope = caller->local ? caller->local : caller->namespace->global;
    size_t index = 0;
    while (index < scope->count && scope->items[index] != caller)
        index++;
    return dl_find_in_scope(scope, index + 1, query, definition);
}

/* `caller` is needed unless the handle is a library's. */
static bool look_up(void *handle, dl_object *caller, const char *name, const char *version_name,
                    void **address, lode_dl_error *error)
{
    dl_version version = {.name = version_name, .is_hidden = true};
    dl_query query = dl_make_query(name, DL_FOR_DLSYM);
    query.version = version_name ? &version : NULL;
    query.referrer = caller;
    dl_object *object = handle == RTLD_DEFAULT || handle == RTLD_NEXT ? caller : handle;
    query.namespace = object->namespace;
    dl_definition definition;
    bool is_found;
    if (object == handle && object != dl_process.program) {
        is_found = dl_find_in_scope(object->search_list, 0, &query, &definition);
    } else {
        dl_start_reading();
        if (handle == RTLD_DEFAULT)
            is_found = dl_find_for_referrer(&query, caller, &definition);
        else if (handle == RTLD_NEXT)
            is_found = find_next(caller, &query, &definition);
        else
            is_found = dl_find_in_scope(query.namespace->global, 0, &query, &definition);
        dl_stop_reading();
    }
    *address = is_found ? (void *)dl_get_address(&definition) : NULL;
    return is_found || dl_set_symbol_error(error, object, name, query.version);
}

bool dl_look_up_in(dl_object *object, const char *name, const char *version, void **address,
                   lode_dl_error *error)
{
    return look_up(object, NULL, name, version, address, error);
}

/* The error's buffer is large, so it is on the stack only after a failure: malloc may be the
 * caller. */
__attribute__((noinline)) static void set_look_up_error(void *handle, dl_object *caller,
                                                        const char *name, const char *version)
{
    lode_dl_error error;
    void *address;
    set_error(look_up(handle, caller, name, version, &address, &error) ? NULL : error.message);
}

static void *look_up_for_caller(const void *return_address, void *handle, const char *name,
                                const char *version)
{
    bool is_relative = handle == RTLD_DEFAULT || handle == RTLD_NEXT;
    dl_object *caller = is_relative ? find_caller(return_address) : NULL;
    if (is_relative ? !caller : !is_own_handle(handle))
        return forward_glibc_result(version ? dlvsym(handle, name, version) : dlsym(handle, name));
    void *address;
    if (look_up(handle, caller, name, version, &address, NULL))
        set_error(NULL);
    else
        set_look_up_error(handle, caller, name, version);
    return address;
}

static void *find_symbol(void *handle, const char *name)
{
    return look_up_for_caller(CALLER, handle, name, NULL);
}

static void *find_versioned_symbol(void *handle, const char *name, const char *version)
{
    return look_up_for_caller(CALLER, handle, name, version);
}

/* ---- Thread-local destructors, and the table of replacements ---- */

static int get_address_info(const void *address, Dl_info *info)
{
    return dl_get_address_info(address, info, NULL, 0);
}

static int get_information(void *handle, int request, void *result)
{
    if (!is_own_handle(handle)) {
        int status =
            (int)(intptr_t)forward_glibc_result((void *)(intptr_t)dlinfo(handle, request, result));
        if (status == 0 && request == RTLD_DI_TLS_MODID)
            *(size_t *)result = dl_tls_translate_glibc_id(*(size_t *)result);
        return status;
    }
    lode_dl_error error;
    int status = dl_get_information(handle, request, result, &error);
    set_error(status < 0 ? error.message : NULL);
    return status;
}

int __cxa_thread_atexit_impl(void (*destructor)(void *), void *variable, void *library);

typedef struct {
    void (*destructor)(void *);
    void *variable;
    dl_object *object;
} thread_destructor;

static void run_thread_destructor(void *argument)
{
    thread_destructor *record = argument;
    record->destructor(record->variable);
    record->object->thread_destructor_count--;
    dl_free(record);
}

/* A library stays loaded while destructors of its C++ thread_local variables are pending. As in
 * glibc, the next dlclose after the last of them unloads it. */
static int add_thread_destructor(void (*destructor)(void *), void *variable, void *library)
{
    dl_object *object = find_caller(library);
    if (!object || object->is_permanent)
        return __cxa_thread_atexit_impl(destructor, variable, library);
    object->thread_destructor_count++;
    thread_destructor *record = dl_allocate(sizeof *record);
    if (!record) /* the count then never returns to zero */
        return __cxa_thread_atexit_impl(destructor, variable, library);
    *record = (thread_destructor){destructor, variable, object};
    return __cxa_thread_atexit_impl(run_thread_destructor, record, &dl_process);
}

void dl_replace_dlfcn_functions(void)
{
    DL_REPLACE("dlopen", open_library);
    DL_REPLACE("dlmopen", open_in_namespace);
    DL_REPLACE("dlclose", close_library);
    DL_REPLACE("dlsym", find_symbol);
    DL_REPLACE("dlvsym", find_versioned_symbol);
    DL_REPLACE("dlerror", consume_error);
    DL_REPLACE("dladdr", get_address_info);
    DL_REPLACE("dladdr1", dl_get_address_info);
    DL_REPLACE("dlinfo", get_information);
    DL_REPLACE("dl_iterate_phdr", dl_iterate_objects);
    DL_REPLACE("_dl_find_object", dl_find_eh_frame);
    DL_REPLACE("__tls_get_addr", dl_tls_get_address);
    DL_REPLACE("__cxa_thread_atexit_impl", add_thread_destructor);
    dl_replace_backtrace_functions();
}
