/* The id that __tls_get_addr is given has three forms:
 *
 * - Below zero, it is the offset of a static block. Relocations get this where they can.
 * - From FIRST_MODULE_ID on, it counts lode's modules. Other relocations get this.
 * - In between, it is a module id, as dl_iterate_phdr and dlinfo report it. Programs expect those
 *   to be small and distinct, and 1 for the executable, so lode's are odd and glibc's are doubled.
 */
#include "dl/bind/tls.h"

#include "dl/allocate.h"
#include "dl/bind/stub_library.h"
#include "dl/bind/trampoline.h"
#include "dl/error.h"
#include "dl/process.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

enum {
    FIRST_MODULE_ID = 1 << 24
};

typedef struct {
    char *address;
    void *allocation; /* NULL for a static block */
} tls_block;

/* The assembly below knows the first two fields. */
typedef struct tls_thread {
    size_t block_count;
    tls_block *blocks; /* by module */
    struct tls_thread *next;
    pid_t process;
    pid_t id;
    dl_thread_error error;
} tls_thread;

/* A thread reads its own blocks without the lock. */
static struct {
    pthread_mutex_t lock;
    dl_object **modules;
    size_t module_count;
    tls_thread *threads;
    size_t thread_count;
    size_t live_thread_count; /* at the last sweep */
} registry = {.lock = PTHREAD_MUTEX_INITIALIZER};

DL_NAMED_IN_ASSEMBLY intptr_t dl_thread_slot;

void *__tls_get_addr(const dl_tls_index *index);

static char *get_thread_pointer(void)
{
    return __builtin_thread_pointer();
}

static tls_thread **get_own_slot(void)
{
    return (tls_thread **)(get_thread_pointer() + dl_thread_slot);
}

void dl_tls_start(intptr_t thread_slot)
{
    dl_thread_slot = thread_slot;
}

void dl_tls_restart_in_child(void)
{
    registry.lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    if (*get_own_slot()) {
        (*get_own_slot())->process = getpid();
        (*get_own_slot())->id = gettid();
    }
}

/* Returns a larger copy, and releases the old one. */
static void *grow_array(void *items, size_t count, size_t new_count, size_t item_size)
{
    void *larger = dl_allocate(new_count * item_size);
    if (larger && count)
        memcpy(larger, items, count * item_size);
    if (larger)
        dl_free(items);
    return larger;
}

/* ---- Threads ---- */

/* A thread may use its blocks up to its last instruction, so they are freed by another, later. */
static void sweep_ended_threads(pid_t process)
{
    int saved_error = errno;
    for (tls_thread **link = &registry.threads, *thread; (thread = *link);) {
        if (thread->process != process || tgkill(process, thread->id, 0) == 0 || errno != ESRCH) {
            link = &thread->next;
            continue;
        }
        *link = thread->next;
        registry.thread_count--;
        for (size_t index = 0; index < thread->block_count; index++)
            dl_free(thread->blocks[index].allocation);
        dl_free(thread->blocks);
        dl_free(thread);
    }
    registry.live_thread_count = registry.thread_count;
    errno = saved_error;
}

static _Noreturn void exit_for_memory(void)
{
    static const lode_dl_error error = {LODE_DL_NO_MEMORY, "out of memory for thread-local data",
                                        ""};
    dl_exit_with_error(&error);
}

static tls_thread *get_thread(void)
{
    tls_thread *thread = *get_own_slot();
    if (thread)
        return thread;
    if (!(thread = dl_allocate(sizeof *thread)))
        exit_for_memory();
    thread->process = getpid();
    thread->id = gettid();
    pthread_mutex_lock(&registry.lock);
    if (registry.thread_count > 2 * registry.live_thread_count)
        sweep_ended_threads(thread->process);
    registry.thread_count++;
    thread->next = registry.threads;
    *get_own_slot() = registry.threads = thread;
    pthread_mutex_unlock(&registry.lock);
    return thread;
}

dl_thread_error *dl_get_thread_error(bool creates)
{
    tls_thread *thread = creates ? get_thread() : *get_own_slot();
    return thread ? &thread->error : NULL;
}

/* ---- Modules ---- */

static bool grow_module_table(void)
{
    size_t count = 2 * registry.module_count + 8;
    dl_object **modules =
        grow_array(registry.modules, registry.module_count, count, sizeof *modules);
    if (modules) {
        registry.modules = modules;
        registry.module_count = count;
    }
    return modules != NULL;
}

bool dl_tls_register(dl_object *object, lode_dl_error *error)
{
    dl_tls *tls = &object->tls;
    if (!tls->size || tls->module_id)
        return true;
    pthread_mutex_lock(&registry.lock);
    size_t module = 0;
    while (module < registry.module_count && registry.modules[module])
        module++;
    bool has_capacity = module < registry.module_count || grow_module_table();
    if (has_capacity) {
        registry.modules[module] = object;
        tls->id = tls->offset ? tls->offset : FIRST_MODULE_ID + (intptr_t)module;
        tls->module_id = 2 * module + 1;
    }
    pthread_mutex_unlock(&registry.lock);
    return has_capacity || dl_set_memory_error(error);
}

void dl_tls_unregister(dl_object *object)
{
    if (object->tls.id < FIRST_MODULE_ID)
        return;
    size_t module = (size_t)(object->tls.id - FIRST_MODULE_ID);
    pthread_mutex_lock(&registry.lock);
    registry.modules[module] = NULL;
    for (tls_thread *thread = registry.threads; thread; thread = thread->next) {
        if (module < thread->block_count) {
            dl_free(thread->blocks[module].allocation);
            thread->blocks[module] = (tls_block){0};
        }
    }
    pthread_mutex_unlock(&registry.lock);
    dl_close_stub(object);
}

bool dl_tls_make_static(dl_object *object, lode_dl_error *error)
{
    size_t module = (size_t)(object->tls.id - FIRST_MODULE_ID);
    bool is_in_use = false;
    pthread_mutex_lock(&registry.lock);
    for (const tls_thread *thread = registry.threads; thread; thread = thread->next)
        is_in_use |= module < thread->block_count && thread->blocks[module].address;
    pthread_mutex_unlock(&registry.lock);
    if (object->tls.size && !is_in_use && dl_allocate_static_tls_by_stub(object))
        return true;
    return dl_set_error(error, LODE_DL_UNSUPPORTED,
                        "%s: cannot allocate memory in static TLS block%s", object->requester.path,
                        access("/proc/self", F_OK) == 0 ? "" : " without /proc");
}

/* ---- Blocks ---- */

static tls_block make_block(const dl_tls *tls)
{
    if (tls->offset)
        return (tls_block){get_thread_pointer() + tls->offset, NULL};
    char *allocation = dl_allocate(tls->size + tls->alignment);
    if (!allocation)
        exit_for_memory();
    char *address = allocation + ((size_t)(tls->image - allocation) & (tls->alignment - 1));
    return (tls_block){memcpy(address, tls->image, tls->image_size), allocation};
}

/* Some compilers call __tls_get_addr with the stack misaligned. */
__attribute__((noinline, force_align_arg_pointer)) static char *add_block(size_t module)
{
    tls_thread *thread = get_thread();
    pthread_mutex_lock(&registry.lock);
    if (module >= thread->block_count) {
        thread->blocks = grow_array(thread->blocks, thread->block_count, registry.module_count,
                                    sizeof(tls_block));
        if (!thread->blocks)
            exit_for_memory();
        thread->block_count = registry.module_count;
    }
    thread->blocks[module] = make_block(&registry.modules[module]->tls);
    pthread_mutex_unlock(&registry.lock);
    return thread->blocks[module].address;
}

static char *find_block(intptr_t id)
{
    if (id < 0)
        return get_thread_pointer() + id;
    const tls_thread *thread = *get_own_slot();
    size_t module = (size_t)(id - FIRST_MODULE_ID);
    return thread && module < thread->block_count ? thread->blocks[module].address : NULL;
}

__attribute__((noinline)) static void *get_address_by_module_id(const dl_tls_index *index)
{
    if (index->id % 2 == 0)
        return __tls_get_addr(&(dl_tls_index){index->id / 2, index->offset});
    return dl_tls_get_address(&(dl_tls_index){FIRST_MODULE_ID + index->id / 2, index->offset});
}

void *dl_tls_get_address(const dl_tls_index *index)
{
    char *block = find_block(index->id);
    if (LIKELY(block))
        return block + index->offset;
    if (index->id < FIRST_MODULE_ID)
        return get_address_by_module_id(index);
    return add_block((size_t)(index->id - FIRST_MODULE_ID)) + index->offset;
}

void *dl_tls_get_block(const dl_object *object)
{
    return find_block(object->tls.offset ? object->tls.offset : object->tls.id);
}

/* ---- Descriptors ----
 *
 * Each function gets its descriptor in RAX, and returns there the variable's distance from the
 * thread pointer. It keeps every other register. */

DL_NAKED static void tlsdesc_return_static(void)
{
    __asm__("   mov 8(%rax), %rax\n"
            "   ret\n");
}

DL_NAKED static void tlsdesc_return_undefined_weak(void)
{
    __asm__("   mov 8(%rax), %rax\n"
            "   sub %fs:0, %rax\n"
            "   ret\n");
}

uintptr_t dl_allocate_tlsdesc_block(dl_saved_registers *saved);

DL_NAMED_IN_ASSEMBLY uintptr_t dl_allocate_tlsdesc_block(dl_saved_registers *saved)
{
    return (uintptr_t)add_block(((const uint64_t *)saved->rax)[1] >> 32);
}

/* The descriptor's argument is the module above the offset, 32 bits each. This finds the thread's
 * block as find_block() does, with RDI and R11 saved in the red zone; at 2, there is none. */
DL_NAKED static void tlsdesc_return_dynamic(void)
{
    __asm__("   mov %r11, -8(%rsp)\n"
            "   mov %rdi, -16(%rsp)\n"
            "   mov dl_thread_slot(%rip), %rdi\n"
            "   mov %fs:(%rdi), %rdi\n"
            "   mov 12(%rax), %r11d\n"
            "   test %rdi, %rdi\n"
            "   jz 2f\n"
            "   cmp (%rdi), %r11\n"
            "   jae 2f\n"
            "   shl $4, %r11\n"
            "   add 8(%rdi), %r11\n"
            "   mov (%r11), %r11\n"
            "   test %r11, %r11\n"
            "   jz 2f\n"

            "1: mov 8(%rax), %eax\n"
            "   add %r11, %rax\n"
            "   sub %fs:0, %rax\n"
            "   mov -8(%rsp), %r11\n"
            "   mov -16(%rsp), %rdi\n"
            "   ret\n"

            "2: sub $16, %rsp\n"
            "   .cfi_adjust_cfa_offset 16\n"
            "   lea dl_allocate_tlsdesc_block(%rip), %r11\n"
            "   call dl_call_preserving_registers\n"
            "   add $16, %rsp\n"
            "   .cfi_adjust_cfa_offset -16\n"
            "   jmp 1b\n");
}

void dl_tls_fill_descriptor(uint64_t descriptor[2], const dl_object *owner, uint64_t offset)
{
    if (!owner) {
        descriptor[0] = (uintptr_t)tlsdesc_return_undefined_weak;
        descriptor[1] = offset;
    } else if (owner->tls.offset) {
        descriptor[0] = (uintptr_t)tlsdesc_return_static;
        descriptor[1] = (uint64_t)owner->tls.offset + offset;
    } else {
        descriptor[0] = (uintptr_t)tlsdesc_return_dynamic;
        descriptor[1] = (uint64_t)(owner->tls.id - FIRST_MODULE_ID) << 32 | (uint32_t)offset;
    }
}
