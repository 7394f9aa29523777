/* Thread-local storage (TLS).
 *
 * An object's block is static if it is at one offset from every thread pointer, as code of the
 * initial-exec and local-exec models requires. Otherwise each thread allocates it from the heap on
 * first use. Code of the dynamic models calls __tls_get_addr or a TLS descriptor, and works with
 * both. */
#pragma once

#include "dl/object.h"

/* The argument of __tls_get_addr. */
typedef struct {
    intptr_t id;
    uint64_t offset;
} dl_tls_index;

static inline size_t dl_tls_translate_glibc_id(size_t module_id)
{
    return 2 * module_id;
}

void dl_tls_start(intptr_t thread_slot);

/* Gives an id to an object that has a TLS segment. A static block already has its offset. */
bool dl_tls_register(dl_object *object, lode_dl_error *error);
void dl_tls_unregister(dl_object *object);

/* Fixes the block of a relocated object, in the threads that exist and those to come. */
bool dl_tls_make_static(dl_object *object, lode_dl_error *error);

void *dl_tls_get_address(const dl_tls_index *index);

/* The calling thread's block, or NULL if it has none yet. */
void *dl_tls_get_block(const dl_object *object);

/* Fills in the two words of an R_X86_64_TLSDESC. The owner is NULL for an absent weak symbol. */
void dl_tls_fill_descriptor(uint64_t descriptor[2], const dl_object *owner, uint64_t offset);

/* dlerror's state for the calling thread. NULL if it has none, and `creates` is false. */
typedef struct {
    bool is_pending;
    char message[sizeof((lode_dl_error *)0)->message];
} dl_thread_error;

dl_thread_error *dl_get_thread_error(bool creates);

void dl_tls_restart_in_child(void);
