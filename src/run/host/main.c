/* Hosting: running a dynamic program with lode's dynamic linker and glibc's C library.
 *
 * libc.so.6 works only with glibc's own dynamic linker. So glibc starts this small program, the
 * host, and loads the C library for it. host_start() then does a dynamic linker's work for the
 * user's program, in the same process: it maps the program and its other libraries, allocates their
 * TLS blocks, relocates them, rebinds the C library's references, and runs the constructors.
 *
 * The host has no `main`. host_entry() jumps to the program's entry point with the original stack,
 * so that the program's own start-up code calls __libc_start_main. */
#include "run/host/host.h"

#include "dl/allocate.h"
#include "dl/bind/relocate.h"
#include "dl/bind/trampoline.h"
#include "dl/error.h"
#include "dl/init_fini.h"
#include "dl/open.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <unistd.h>

uintptr_t host_start(uintptr_t *stack, void (*finish_glibc_objects)(void));
void host_run_destructors(void);
void host_entry(void);

void *__dso_handle; /* the C library's start-up files would define it */

static void (*finish_glibc)(void);

DL_NAMED_IN_ASSEMBLY void host_run_destructors(void)
{
    dl_run_all_destructors();
    finish_glibc();
}

/* A program gets in RDX the function that runs the libraries' destructors. */
DL_NAMED_IN_ASSEMBLY DL_NAKED void host_entry(void)
{
    __asm__("   .cfi_undefined %rip\n"
            "   mov %rsp, %rdi\n"
            "   mov %rdx, %rsi\n"
            "   call host_start\n"

            "   lea host_run_destructors(%rip), %rdx\n"
            "   jmp *%rax\n");
}

/* ---- Loading ---- */

/* lode has hidden the variable, or glibc would have loaded these libraries for the host. In secure
 * mode glibc removes LD_PRELOAD, so a hidden one has been forged by the caller. */
static const char *restore_preloads(char **environment)
{
    const char *list = "";
    if (getauxval(AT_SECURE))
        return list;
    for (char **entry = environment; *entry; entry++) {
        if (string_starts_with(string_from(*entry), STRING(HELPER_HIDDEN_PRELOAD))) {
            **entry = 'L'; /* only its first letter differs */
            list = *entry + strlen(HELPER_HIDDEN_PRELOAD);
        }
    }
    return list;
}

static bool load_preloads(host_job *job, const char *list, _Atomic(dl_scope *) *preloads)
{
    while (*(list += strspn(list, ": "))) {
        size_t size = strcspn(list, ": ");
        char name[PATH_MAX];
        snprintf(name, sizeof name, "%.*s", (int)size, list);
        list += size;
        dl_request request = {.namespace = job->namespace, .caller = job->program, .name = name};
        dl_object *object = dl_find_or_load(&request, &job->error);
        if (object && !dl_scope_add(preloads, object))
            return dl_set_memory_error(&job->error);
        if (!object && job->error.status == LODE_DL_UNSUPPORTED)
            return false;
        if (!object)
            dl_log_message("lode: warning: LD_PRELOAD: %s", job->error.message);
    }
    return true;
}

static bool load_program(host_job *job)
{
    const helper_request *request = &job->request;
    dl_image image;
    int error = dl_image_adopt(&image, request->path, request->descriptor);
    if (error)
        return dl_set_error(&job->error, LODE_DL_BAD_FILE, "%s: %s", request->path,
                            strerrordesc_np(error));
    bool has_path = realpath(request->path, job->real_path) != NULL;
    dl_object *program =
        dl_object_load(&image, has_path ? job->real_path : request->path, &job->error);
    if (!has_path || !image.status.st_nlink)
        job->real_path[0] = '\0';
    if (!program)
        return false;
    if (!(request->flags & HELPER_IS_DEBUGGED))
        program->link.l_name = strchr(program->link.l_name, '\0'); /* empty, as glibc has it */
    program->namespace = job->namespace;
    job->namespace->search.program = &program->requester;
    dl_process.program = job->program = program;
    dl_list_add(program);
    return true;
}

static bool load_libraries(host_job *job, const char *preload_list)
{
    _Atomic(dl_scope *) preloads = NULL;
    bool is_loaded = load_preloads(job, preload_list, &preloads) &&
                     dl_build_search_list(job->program, preloads, &job->error);
    dl_search_release_cache(&job->namespace->search);
    if (!is_loaded)
        return false;

    _Atomic(dl_scope *) first = NULL;
    if (!dl_scope_extend(&job->namespace->global, job->program->search_list) ||
        !dl_scope_extend(&first, job->program->search_list) ||
        !dl_scope_add(&first, dl_process.main))
        return dl_set_memory_error(&job->error);
    dl_process.initial_objects = first;
    for (size_t index = 0; index < first->count; index++) {
        first->items[index]->is_permanent = true;
        first->items[index]->initial_index = index + 1;
    }
    return true;
}

static void start_tracing(const host_job *job)
{
    job->namespace->observer = job->request.flags & HELPER_TRACES ? &host_tracer : NULL;
}

static bool start_linker(host_job *job)
{
    if (!dl_process_start(host_get_thread_slot(job)) ||
        !(job->namespace = dl_create_namespace(&(lode_dl_options){0})))
        return dl_set_memory_error(&job->error);
    dl_process.main->requester.path = dl_process.main->requester.absolute_path =
        job->helper_arguments[0];
    dl_process.main->link.l_name = job->helper_arguments[0];
    dl_process.read_in_bulk = job->request.flags & HELPER_IS_DEBUGGED ? NULL : host_read_in_bulk;
    dl_process.arguments = job->request.arguments;
    dl_process.argument_count = (int)(job->environment - job->request.arguments) - 1;
    job->namespace->binds_now |= (job->request.flags & HELPER_BINDS_NOW) != 0;
    dl_process.has_executable_stacks = job->request.flags & HELPER_HAS_EXECUTABLE_STACK;
    if (!(job->request.flags & HELPER_IS_RESTARTED)) /* else the libraries have been traced */
        start_tracing(job);
    return true;
}

static bool link_program(host_job *job)
{
    start_tracing(job);
    host_adjust_c_library();
    host_emulate_proc_self_exe(job);
    host_use_cache(job);
    const dl_scope *ordered = job->program->init_order;
    if (!dl_prepare_search_list(ordered, &job->error))
        return false;
    for (size_t index = 0; index < ordered->count; index++) {
        dl_object *object = ordered->items[index];
        if (object == job->program)
            host_rebind_c_library();
        if (object == job->program && object->debug_entry)
            *object->debug_entry = (uintptr_t)&dl_process.debug;
        if (!object->is_relocated && !dl_relocate(object, true, &job->error))
            return false;
    }
    return true;
}

static _Noreturn void exit_with_error(host_job *job)
{
    if (job->error.status == LODE_DL_UNSUPPORTED)
        dl_add_note(&job->error, HELPER_CANNOT_HOST_NOTE);
    dl_exit_with_error(&job->error);
}

/* ---- Restarting ---- */

/* The helper's flags that the loaded objects require. */
static unsigned get_required_flags(const host_job *job)
{
    unsigned flags = job->request.flags;
    if (flags & (HELPER_IS_DEBUGGED | HELPER_IS_RESTARTED))
        return flags;
    const dl_scope *search_list = job->program->search_list;
    for (size_t index = 0; index < search_list->count; index++) {
        if (search_list->items[index]->namespace &&
            search_list->items[index]->wants_executable_stack)
            flags |= HELPER_HAS_EXECUTABLE_STACK;
    }
    return helper_set_tls_size(flags, max_u64(job->tls_size, helper_get_tls_size(flags)));
}

/* glibc fixes the TLS size and the stack permissions when it starts the host, before the libraries
 * are known. If they need others, lode starts the host again. Returns false after an error. */
static bool restart_if_required(host_job *job)
{
    unsigned flags = get_required_flags(job);
    if (flags == job->request.flags)
        return job->tls_size <= helper_get_tls_size(flags) ||
               dl_set_error(&job->error, LODE_DL_BAD_FILE,
                            "%s: a library changed while it was loaded", job->request.path);
    helper_write_settings(job->helper_arguments[1], job->request.descriptor,
                          flags | HELPER_IS_RESTARTED);

    char path[PATH_MAX];
    const char *host = job->helper_arguments[0];
    snprintf(path, sizeof path, "%.*s/lode", (int)(strrchr(host, '/') - host), host);
    size_t size = (size_t)dl_process.argument_count * sizeof(char *);
    char **arguments = dl_allocate(sizeof job->helper_arguments + size);
    if (arguments) {
        memcpy(arguments, job->helper_arguments, sizeof job->helper_arguments);
        memcpy(arguments + HELPER_ARGUMENT_COUNT, job->request.arguments, size);
        arguments[0] = (char[]){HELPER_OF_LODE};
        fcntl(job->request.descriptor, F_SETFD, 0);
        execve(path, arguments, job->environment);
    }
    return dl_set_error(&job->error, LODE_DL_BAD_FILE, "%s: cannot execute: %s", path,
                        strerrordesc_np(errno));
}

/* ---- Starting ---- */

static void notify_debugger(const host_job *job)
{
    if (job->request.flags & HELPER_IS_DEBUGGED)
        dl_join_debugger_list();
    dl_notify_debugger(RT_ADD);
    dl_notify_debugger(RT_CONSISTENT);
}

/* lode has put the request's arguments at the end of the environment. They are removed, and their
 * pointers become AT_IGNORE entries in front of the auxiliary vector. */
static bool extract_request(host_job *job, uintptr_t *stack)
{
    char **arguments = (char **)stack + 1;
    char **end = job->environment = arguments + stack[0] + 1;
    while (*end)
        end++;
    char **request = end - HELPER_ARGUMENT_COUNT;
    if (request < job->environment)
        return false;
    memcpy(job->helper_arguments, request, HELPER_ARGUMENT_COUNT * sizeof *request);
    job->helper_arguments[HELPER_ARGUMENT_COUNT] = arguments[0];
    if (!helper_read_request(job->helper_arguments, &job->request))
        return false;
    job->request.arguments = arguments;
    request[0] = NULL;
    for (size_t index = 0; index < HELPER_ARGUMENT_COUNT / 2; index++)
        ((Elf64_auxv_t *)(request + 1))[index] = (Elf64_auxv_t){AT_IGNORE, {0}};
    return true;
}

DL_NAMED_IN_ASSEMBLY uintptr_t host_start(uintptr_t *stack, void (*finish_glibc_objects)(void))
{
    host_job job;
    if (!extract_request(&job, stack)) {
        dl_log_message("lode: error: this program is a part of 'lode run', which starts it");
        _exit(EXIT_FAILURE);
    }
    finish_glibc = finish_glibc_objects;

    const char *preloads = restore_preloads(job.environment);
    if (!start_linker(&job) || !load_program(&job) || !load_libraries(&job, preloads) ||
        !host_check_program(&job) || !host_allocate_static_tls(&job) ||
        !restart_if_required(&job) || !link_program(&job))
        exit_with_error(&job);

    host_stop_prefaulter();
    close(job.request.descriptor);

    host_detach_cache();
    host_initialize_static_tls(&job);
    host_update_auxv(&job);
    notify_debugger(&job);
    errno = 0;
    dl_call_constructors(job.program, DT_PREINIT_ARRAY, DT_PREINIT_ARRAYSZ);
    dl_run_library_constructors(job.program->init_order);
    host_complete_cache(&job);
    return job.program->entry;
}
