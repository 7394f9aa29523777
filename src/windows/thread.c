#include "windows/thread.h"

#include "base/memory.h"
#include "windows/handle.h"
#include "windows/process.h"

#include <asm/ldt.h>
#include <asm/prctl.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MIN_TLS_ALIGNMENT = 64,
    TLS_ALIGNMENT_SHIFT = 20, /* in the flags, as in a section's: 1 plus its logarithm */
};

static _Thread_local windows_thread *current;
static pthread_key_t
    thread_exit_key; /* its destructor detaches a thread that lode did not create */
static pthread_once_t thread_exit_once = PTHREAD_ONCE_INIT;

/* The loader's lock guards these. */
static VECTOR(windows_thread *) threads;
static const windows_module *tls_modules[WINDOWS_MAX_TLS_MODULE_COUNT];
static bool is_slot_allocated[WINDOWS_TLS_SLOT_COUNT];
static windows_slot_destructor *slot_destructors[WINDOWS_TLS_SLOT_COUNT];

/* ---- The TLS data of modules ---- */

static void *allocate_tls_block(const windows_tls *tls)
{
    size_t size = (size_t)(tls->end - tls->start);
    size_t alignment =
        (size_t)max_u64(1U << (tls->flags >> TLS_ALIGNMENT_SHIFT & 15) >> 1, MIN_TLS_ALIGNMENT);
    size_t whole = (size_t)align_up(size + tls->zeroed_size + 1, alignment);
    char *block = aligned_alloc(alignment, whole);
    if (!block)
        out_of_memory();
    memset(size ? mempcpy(block, tls->start, size) : block, 0, whole - size);
    return block;
}

bool windows_add_tls(windows_module *module, lode_report *report)
{
    if (!module->tls.index)
        return true;
    DWORD index = 0;
    while (index < WINDOWS_MAX_TLS_MODULE_COUNT && tls_modules[index])
        index++;
    if (index == WINDOWS_MAX_TLS_MODULE_COUNT) {
        report_error(report, FILE_LOCATION(module->path), "more than %d modules have TLS data",
                     WINDOWS_MAX_TLS_MODULE_COUNT);
        return false;
    }
    tls_modules[index] = module;
    module->tls_index = index;
    memcpy(module->tls.index, &index, sizeof index);
    VECTOR_EACH (thread, &threads)
        (*thread)->tls_blocks[index] = allocate_tls_block(&module->tls);
    return true;
}

void windows_remove_tls(const windows_module *module)
{
    if (tls_modules[module->tls_index] != module)
        return;
    tls_modules[module->tls_index] = nullptr;
    VECTOR_EACH (thread, &threads) {
        free((*thread)->tls_blocks[module->tls_index]);
        (*thread)->tls_blocks[module->tls_index] = nullptr;
    }
}

/* ---- Slots ---- */

DWORD windows_allocate_slot(windows_slot_destructor *destructor)
{
    windows_lock_loader();
    DWORD index = 1;
    while (index < WINDOWS_TLS_SLOT_COUNT && is_slot_allocated[index])
        index++;
    if (index < WINDOWS_TLS_SLOT_COUNT) {
        is_slot_allocated[index] = true;
        slot_destructors[index] = destructor;
    }
    windows_unlock_loader();
    return index < WINDOWS_TLS_SLOT_COUNT ? index : UINT32_MAX;
}

static void clear_slot(windows_thread *thread, DWORD index)
{
    void *value = thread->block.slots[index];
    if (value && slot_destructors[index])
        slot_destructors[index](value);
    thread->block.slots[index] = nullptr;
}

bool windows_free_slot(DWORD index)
{
    windows_lock_loader();
    bool is_taken = index < WINDOWS_TLS_SLOT_COUNT && is_slot_allocated[index];
    if (is_taken) {
        VECTOR_EACH (thread, &threads)
            clear_slot(*thread, index);
        is_slot_allocated[index] = false;
    }
    windows_unlock_loader();
    return is_taken;
}

/* ---- Threads ---- */

static bool set_segment_base(windows_thread_block *block)
{
#ifdef __x86_64__
    return syscall(SYS_arch_prctl, ARCH_SET_GS, block) == 0;
#else
    /* A new thread has its parent's selector, and a copy of the descriptor to overwrite. */
    uint16_t selector;
    __asm__("mov %%fs, %0" : "=r"(selector));
    struct user_desc descriptor = {
        .entry_number = selector ? selector >> 3U : UINT_MAX,
        .base_addr = (uintptr_t)block,
        .limit = sizeof *block - 1,
        .seg_32bit = 1,
        .useable = 1,
    };
    if (syscall(SYS_set_thread_area, &descriptor) != 0)
        return false;
    __asm__ volatile("mov %w0, %%fs" : : "r"(descriptor.entry_number << 3 | 3));
    return true;
#endif
}

static void detach_exiting_thread(UNUSED void *thread)
{
    windows_detach_thread();
}

static void create_thread_exit_key(void)
{
    pthread_key_create(&thread_exit_key, detach_exiting_thread);
}

/* As on Windows, they are multiples of 4. */
DWORD windows_allocate_thread_id(void)
{
    static atomic_uint last = 0x100;
    return atomic_fetch_add(&last, 4);
}

static void find_stack(char **stack, size_t *size)
{
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, (void **)stack, size);
        pthread_attr_destroy(&attributes);
    }
}

windows_thread *windows_attach_thread(DWORD id, char *stack, size_t stack_size)
{
    if (!stack)
        find_stack(&stack, &stack_size);
    windows_thread *thread = current = memory_allocate(1, sizeof *thread);
    windows_thread_block *block = &thread->block;
    block->exception_list = sizeof(void *) == 4 ? (void *)-1 : nullptr;
    block->stack_base = stack + stack_size;
    block->stack_limit = stack;
    block->self = block;
    block->process_id = (uintptr_t)getpid();
    block->thread_id = id;
    block->tls_blocks = thread->tls_blocks;
    block->process_block = &windows_process.block;
    thread->random_seed = 1;
    if (!set_segment_base(block))
        windows_exit_with_error("cannot give a thread its Windows block: %s", strerror(errno));
    pthread_once(&thread_exit_once, create_thread_exit_key);
    pthread_setspecific(thread_exit_key, thread);

    windows_lock_loader();
    VECTOR_PUSH(&threads, thread);
    for (size_t index = 0; index < WINDOWS_MAX_TLS_MODULE_COUNT; index++) {
        if (tls_modules[index])
            thread->tls_blocks[index] = allocate_tls_block(&tls_modules[index]->tls);
    }
    windows_notify_modules(DLL_THREAD_ATTACH);
    windows_unlock_loader();
    return thread;
}

windows_thread *windows_get_current_thread(void)
{
    return LIKELY(current) ? current
                           : windows_attach_thread(windows_allocate_thread_id(), nullptr, 0);
}

void windows_detach_thread(void)
{
    windows_thread *thread = current;
    windows_lock_loader();
    for (DWORD index = 0; index < WINDOWS_TLS_SLOT_COUNT; index++) {
        if (slot_destructors[index])
            clear_slot(thread, index);
    }
    windows_notify_modules(DLL_THREAD_DETACH);
    VECTOR_EACH (other, &threads) {
        if (*other == thread)
            *other = threads.items[--threads.count];
    }
    windows_unlock_loader();

    windows_end_thread_object(thread);
    for (size_t index = 0; index < WINDOWS_MAX_TLS_MODULE_COUNT; index++)
        free(thread->tls_blocks[index]);
    pthread_setspecific(thread_exit_key, nullptr);
    current = nullptr;
    free(thread);
}
