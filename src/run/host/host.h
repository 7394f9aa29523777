/* lode-host: a small program that keeps the C library that glibc loaded for it, and loads another
 * program around that.
 *
 * libc.so.6 works only with its own dynamic linker, so glibc loads those two, and libgcc_s. src/dl
 * loads everything else. The files of this directory then redirect what would reveal the host: the
 * C library's own references, the TLS layout, /proc/self/exe and the auxiliary vector. */
#pragma once

#include "dl/process.h"
#include "run/exec/helper_protocol.h"
#include "run/host/cache_files.h"

typedef struct {
    helper_request request;
    char *helper_arguments[HELPER_ARGUMENT_COUNT + 1]; /* the helper's, and argv[0] */
    char **environment;

    dl_namespace *namespace;
    dl_object *program;
    char real_path[PATH_MAX];
    size_t tls_size; /* how much of the reserve the program and its libraries need */
    cache_path cache;
    size_t page_bitmap_offset; /* in the cache's entry, if that lacks one; otherwise 0 */
    lode_dl_error error;
} host_job;

/* ---- compatibility.c ---- */

/* False, with the reason as an error, if hosting the loaded program would change what it does. */
bool host_check_program(host_job *job);

/* ---- tls.c ---- */

intptr_t host_get_thread_slot(const host_job *job);
bool host_allocate_static_tls(host_job *job);
void host_initialize_static_tls(const host_job *job); /* after relocating */

/* ---- cache.c ---- */

/* Gives each object its cached relocations, from the cache or a new entry, if that saves time. */
void host_use_cache(host_job *job);
void host_complete_cache(const host_job *job); /* after the constructors */
void host_detach_cache(void);                  /* after relocating */

/* ---- libc.c ---- */

void host_adjust_c_library(void); /* before relocating */
void host_rebind_c_library(void); /* before relocating the program itself */

/* ---- proc_self_exe.c ---- */

void host_emulate_proc_self_exe(const host_job *job); /* before relocating */
void host_update_auxv(const host_job *job);           /* after */

/* ---- prefault.c ---- */

dl_bulk_reader host_read_in_bulk;
void host_queue_prefault(uintptr_t address);
void host_start_prefaulting(void);
void host_stop_prefaulter(void);

/* ---- trace.c ---- */

extern const dl_observer host_tracer;
