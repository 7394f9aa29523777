/* lode/dl.h, in a program that glibc has loaded. */
#include "lode/dl.h"

#include "dl/allocate.h"
#include "dl/api/dlfcn.h"
#include "dl/bind/export_index.h"
#include "dl/bind/relocate.h"
#include "dl/error.h"
#include "dl/init_fini.h"
#include "dl/open.h"

#include <stdlib.h>
#include <unistd.h>

static __attribute__((tls_model("initial-exec"))) _Thread_local void *thread_slot;

/* glibc gives these to every constructor, and so must we. */
__attribute__((constructor(101))) static void save_arguments(int count, char **arguments)
{
    dl_process.argument_count = count;
    dl_process.arguments = arguments;
}

/* The unwinder calls glibc to find the object of an address. This binds those calls to lode's
 * functions. */
static uintptr_t rebind_unwinder(dl_object *object, const Elf64_Rela *relocation)
{
    const Elf64_Sym *symbol = &object->symbols[ELF64_R_SYM(relocation->r_info)];
    const char *name = symbol->st_shndx == SHN_UNDEF ? dl_get_string(object, symbol->st_name) : "";
    if (strcmp(name, "_dl_find_object") == 0)
        return (uintptr_t)dl_find_eh_frame;
    return strcmp(name, "dl_iterate_phdr") == 0 && object == dl_process.unwinder
               ? (uintptr_t)dl_iterate_objects
               : 0;
}

static bool start_process(void)
{
    if (!dl_process_start((char *)&thread_slot - (char *)__builtin_thread_pointer()))
        return false;
    static char own_path[PATH_MAX];
    if (readlink("/proc/self/exe", own_path, sizeof own_path - 1) > 0)
        dl_process.main->requester.path = dl_process.main->requester.absolute_path = own_path;
    dl_join_debugger_list();
    if (dl_adopt_unwinder(DL_UNWINDER_NAME, NULL))
        dl_rebind(dl_process.unwinder, rebind_unwinder);
    dl_rebind(dl_process.main, rebind_unwinder); /* -static-libgcc */
    return atexit(dl_run_all_destructors) == 0;
}

static dl_namespace *create_space(const lode_dl_options *options)
{
    if (!dl_process.main && !start_process())
        return NULL;
    dl_namespace *namespace = dl_process.interpreter ? dl_create_namespace(options) : NULL;
    if (!namespace)
        return NULL;
    namespace->search.program = &dl_process.main->requester;
    if (dl_scope_add(&namespace->global, dl_process.c_library) &&
        dl_scope_add(&namespace->global, dl_process.interpreter))
        return namespace;
    dl_free(namespace->global);
    dl_free(namespace);
    return NULL;
}

lode_dl_space *lode_dl_create(const lode_dl_options *options, lode_dl_error *error)
{
    int cancel_state = dl_lock();
    dl_namespace *namespace = create_space(options ? options : &(lode_dl_options){0});
    dl_unlock(cancel_state);
    if (!namespace)
        dl_set_memory_error(error);
    return namespace;
}

void lode_dl_destroy(lode_dl_space *namespace)
{
    if (!namespace)
        return;
    int cancel_state = dl_lock();
    bool is_in_use = dl_process.is_unloading;
    DL_EACH_OBJECT (object) {
        if (object->namespace != namespace)
            continue;
        object->open_count = 0;
        object->is_nodelete = false;
        is_in_use |= object->thread_destructor_count > 0;
    }
    dl_unload_unused(NULL);
    if (!is_in_use) {
        dl_retire(NULL, namespace->global);
        dl_retire(NULL, namespace);
    }
    dl_unlock(cancel_state);
}

static int get_dlopen_mode(unsigned flags)
{
    return (flags & LODE_DL_LAZY ? RTLD_LAZY : RTLD_NOW) |
           (flags & LODE_DL_GLOBAL ? RTLD_GLOBAL : 0);
}

/* A null namespace or library is the result of a call that failed, whose error stays. */
lode_dl_library *lode_dl_open(lode_dl_space *namespace, const char *name, unsigned flags,
                              lode_dl_error *error)
{
    dl_request request = {
        .namespace = namespace, .name = name ? name : "", .mode = get_dlopen_mode(flags)};
    return namespace ? dl_open(&request, error) : NULL;
}

lode_dl_library *lode_dl_open_memory(lode_dl_space *namespace, const char *name, const void *bytes,
                                     size_t size, unsigned flags, lode_dl_error *error)
{
    dl_request request = {
        .namespace = namespace,
        .name = name ? name : "(memory)",
        .mode = get_dlopen_mode(flags),
        .bytes = bytes ? bytes : "",
        .size = size,
    };
    return namespace ? dl_open(&request, error) : NULL;
}

void *lode_dl_versioned_symbol(lode_dl_library *library, const char *name, const char *version,
                               lode_dl_error *error)
{
    void *address = NULL;
    if (library)
        dl_look_up_in(library, name, version, &address, error);
    return address;
}

void *lode_dl_symbol(lode_dl_library *library, const char *name, lode_dl_error *error)
{
    return library ? dl_look_up_export(library, name, error) : NULL;
}

void lode_dl_close(lode_dl_library *library)
{
    if (library)
        dl_close(library, NULL);
}
