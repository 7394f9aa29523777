/* The program's TLS block must end right below the thread pointer, where the host's does. So the
 * host's block is a reserve, from which the program's and its libraries' are allocated. glibc
 * copies the reserve's image for each new thread, and takes the space from that thread's stack, so
 * lode has cut off the start of the reserve, to leave about what the program needs. */
#include "run/host/host.h"

#include "dl/bind/lookup.h"
#include "dl/bind/tls.h"
#include "dl/error.h"

#include <sys/mman.h>

enum {
    SMALL_STACK_SIZE = 512 << 10
};

static __attribute__((section(".tdata"), tls_model("local-exec"))) thread_local alignas(
    HELPER_TLS_ALIGNMENT) char reserve[HELPER_MAX_TLS_SIZE];

/* The first word of what is left of the reserve. */
intptr_t host_get_thread_slot(const host_job *job)
{
    size_t unused_size = sizeof reserve - helper_get_tls_size(job->request.flags);
    return reserve + unused_size - (char *)__builtin_thread_pointer();
}

/* A small stack is enlarged by the size of the reserve. Unless the caller supplies the memory,
 * glibc reports that the stack ends at address 0. */
static int create_thread(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                         void *argument)
{
    void *stack;
    size_t size = 0;
    if (attributes)
        pthread_attr_getstack(attributes, &stack, &size);
    if (size == 0 || size > SMALL_STACK_SIZE || (uintptr_t)stack + size != 0)
        return pthread_create(thread, attributes, run, argument);
    pthread_attr_t enlarged = *attributes;
    pthread_attr_setstacksize(&enlarged, size + dl_process.main->tls.size);
    return pthread_create(thread, &enlarged, run, argument);
}

/* As in the psABI, a block's offset is congruent to its address modulo its alignment. */
static bool allocate_block(dl_tls *tls, size_t *used)
{
    if (!tls->size || tls->offset)
        return true;
    size_t remainder = (uintptr_t)tls->image & (tls->alignment - 1);
    size_t distance = align_up(*used + tls->size + remainder, tls->alignment) - remainder;
    if (distance > sizeof reserve - sizeof(void *) || tls->alignment > HELPER_TLS_ALIGNMENT)
        return false;
    tls->offset = -(intptr_t)distance;
    *used = distance;
    return true;
}

/* A library that does not fit gets its blocks from the heap, as one that is opened later does. */
bool host_allocate_static_tls(host_job *job)
{
    DL_REPLACE("pthread_create", create_thread);
    size_t used = 0;
    const dl_tls *own = &job->program->tls;
    if (!allocate_block(&job->program->tls, &used))
        return dl_set_error(
            &job->error, LODE_DL_UNSUPPORTED,
            "%s: its thread-local data (%zu bytes, aligned to %zu) does not fit the reserve of %d",
            job->program->requester.path, own->size, own->alignment, HELPER_MAX_TLS_SIZE);
    const dl_scope *search_list = job->program->search_list;
    for (size_t index = 0; index < search_list->count; index++) {
        if (search_list->items[index]->flags & DF_STATIC_TLS)
            allocate_block(&search_list->items[index]->tls, &used);
    }
    for (size_t index = 0; index < search_list->count; index++)
        allocate_block(&search_list->items[index]->tls, &used);
    job->tls_size = used + sizeof(void *);
    return dl_tls_register(job->program, &job->error); /* first, to get the module id 1 */
}

void host_initialize_static_tls(const host_job *job)
{
    const dl_object *host = dl_process.main;
    bool is_unprotected = false;
    const dl_scope *search_list = job->program->search_list;
    for (size_t index = 0; index < search_list->count; index++) {
        const dl_tls *tls = &search_list->items[index]->tls;
        if (!tls->image_size || tls->offset >= 0 || tls->offset < -(intptr_t)host->tls.size)
            continue;
        if (!is_unprotected)
            is_unprotected =
                !mprotect((void *)host->relro.start, host->relro.size, PROT_READ | PROT_WRITE);
        memcpy((char *)host->tls.image + host->tls.size + tls->offset, tls->image, tls->image_size);
        memcpy((char *)__builtin_thread_pointer() + tls->offset, tls->image, tls->image_size);
    }
    if (is_unprotected)
        mprotect((void *)host->relro.start, host->relro.size, PROT_READ);
}
