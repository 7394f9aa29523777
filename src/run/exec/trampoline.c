/* A user-space exec.
 *
 * execve gives a program a clean process. Here, lode's C library has already used this one: the
 * kernel has pointers into its TLS block, its frames are on the stack, and /proc describes it. C
 * code cannot run while that is undone. So the work is recorded as a stack image and a list of
 * system calls, for an entry trampoline that runs from a page of its own. */
#include "run/exec/trampoline.h"

#include "run/exec/prctl_mm_map.h"

#include <asm/prctl.h>
#include <errno.h>
#include <link.h>
#include <linux/futex.h>
#include <sched.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/platform/x86.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/rseq.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MAX_CALL_COUNT = 24,
    MAX_AUXILIARY_ENTRY_COUNT = 64,
    DIRTY_STACK_SIZE = 8 << 20,
    HEAP_GAP_SIZE = 32 << 20,
    MIN_RSEQ_SIZE = 32,
    GLIBC_SETXID_SIGNAL = 33,
    X87_DEFAULT_CONTROL = 0x37f,
    SSE_DEFAULT_CONTROL = 0x1f80,
};

typedef struct {
    uintptr_t number;
    uintptr_t arguments[4];
} system_call;

/* The memory that FXRSTOR and XRSTOR read. A zeroed header selects the initial state. */
typedef struct {
    uint16_t x87_control;
    uint8_t x87_status[22];
    uint32_t sse_control;
    uint8_t registers_and_header[548];
} vector_state;

/* One page, which stays behind in the program. The stack's image follows it. */
struct run_trampoline {
    uint8_t code[256];
    uintptr_t entry;
    uintptr_t stack_pointer;
    uintptr_t stack_start; /* of the image: the start of the stack pointer's page */
    uintptr_t stack_size;
    uintptr_t has_xsave;
    uintptr_t call_count;
    system_call calls[MAX_CALL_COUNT];
    mm_map memory_map;
    mm_map memory_map_with_file;
    _Alignas(64) vector_state vectors;
};

_Static_assert(sizeof(run_trampoline) <= DL_PAGE_SIZE, "the stack's image starts on the next page");

/* The linker defines these: the bounds of lode, and of the section below. */
extern const char __ehdr_start[];
extern const char _end[];
extern const char __start_lode_trampoline[];
extern const char __stop_lode_trampoline[];

#define FIELD(name) [name] "i"(offsetof(run_trampoline, name))

/* Runs as a copy in `code`, with the run_trampoline as its argument. It leaves every register but
 * the stack pointer zero. UBSan would put a type signature at the start of the section. */
__attribute__((naked, used, section("lode_trampoline"), no_sanitize("undefined"))) static void
trampoline_code(void)
{
    __asm__(
#ifdef __x86_64__
        "   mov %%rdi, %%rbx\n"
        "   mov %c[stack_pointer](%%rbx), %%rsp\n"
        "   mov %c[stack_start](%%rbx), %%rdi\n"
        "   lea %c[page_size](%%rbx), %%rsi\n"
        "   mov %c[stack_size](%%rbx), %%rcx\n"
        "   rep movsb\n"

        "   fxrstor64 %c[vectors](%%rbx)\n"
        "   cmpq $0, %c[has_xsave](%%rbx)\n"
        "   je 1f\n"
        "   mov $0xe7, %%eax\n" /* x87, SSE, AVX and AVX-512 */
        "   xor %%edx, %%edx\n"
        "   xrstor64 %c[vectors](%%rbx)\n"

        "1: mov %c[call_count](%%rbx), %%rbp\n"
        "   add $%c[calls], %%rbx\n"
        "   xor %%r8d, %%r8d\n"
        "2: mov (%%rbx), %%rax\n"
        "   mov 8(%%rbx), %%rdi\n"
        "   mov 16(%%rbx), %%rsi\n"
        "   mov 24(%%rbx), %%rdx\n"
        "   mov 32(%%rbx), %%r10\n"
        "   syscall\n"
        "   cmpq $%c[clone], (%%rbx)\n" /* the two calls after a clone are the child's */
        "   jne 3f\n"
        "   test %%rax, %%rax\n"
        "   jz 3f\n"
        "   add $80, %%rbx\n"
        "   sub $2, %%rbp\n"
        "3: add $40, %%rbx\n"
        "   dec %%rbp\n"
        "   jnz 2b\n"

        "   .irp r, eax,ebx,ecx,edx,esi,edi,r9d,r10d,r11d,r12d,r13d,r14d,r15d\n"
        "   xor %%\\r, %%\\r\n"
        "   .endr\n"
        "   push $0x202\n"
        "   popfq\n"
        "   mov %%rax, -8(%%rsp)\n"
        "   jmp *__start_lode_trampoline + %c[entry](%%rip)\n"
#else
        "   mov 4(%%esp), %%ebp\n"
        "   mov %c[stack_pointer](%%ebp), %%esp\n"
        "   mov %c[stack_start](%%ebp), %%edi\n"
        "   lea %c[page_size](%%ebp), %%esi\n"
        "   mov %c[stack_size](%%ebp), %%ecx\n"
        "   rep movsb\n"

        "   fxrstor %c[vectors](%%ebp)\n"
        "   cmpl $0, %c[has_xsave](%%ebp)\n"
        "   je 1f\n"
        "   mov $0xe7, %%eax\n"
        "   xor %%edx, %%edx\n"
        "   xrstor %c[vectors](%%ebp)\n"

        "1: add $%c[calls], %%ebp\n" /* no register is left to count: number 0 ends the list */
        "   xor %%edi, %%edi\n"
        "   mov %%edi, %%gs\n"
        "2: mov (%%ebp), %%eax\n"
        "   mov 4(%%ebp), %%ebx\n"
        "   mov 8(%%ebp), %%ecx\n"
        "   mov 12(%%ebp), %%edx\n"
        "   mov 16(%%ebp), %%esi\n"
        "   int $0x80\n"
        "   cmpl $%c[clone], (%%ebp)\n"
        "   jne 3f\n"
        "   test %%eax, %%eax\n"
        "   jz 3f\n"
        "   add $40, %%ebp\n"
        "3: add $20, %%ebp\n"
        "   cmpl $0, (%%ebp)\n"
        "   jne 2b\n"

        "   and $-%c[page_size], %%ebp\n"
        "   push %c[entry](%%ebp)\n"
        "   .irp r, eax,ebx,ecx,edx,esi,ebp\n"
        "   xor %%\\r, %%\\r\n"
        "   .endr\n"
        "   push $0x202\n"
        "   popfl\n"
        "   ret\n"
#endif
        :
        : FIELD(stack_pointer), FIELD(stack_start), FIELD(stack_size), FIELD(vectors),
          FIELD(has_xsave), FIELD(call_count), FIELD(calls),
          FIELD(entry), [clone] "i"(SYS_clone), [page_size] "i"(DL_PAGE_SIZE));
}

/* UBSan would read a type signature in front of the copied code. */
__attribute__((no_sanitize("undefined"))) void
run_enter_trampoline(const run_trampoline *trampoline)
{
    ((void (*)(const run_trampoline *))(uintptr_t)trampoline->code)(trampoline);
    __builtin_unreachable();
}

/* ---- The stack ---- */

typedef struct {
    lode_auxiliary entries[MAX_AUXILIARY_ENTRY_COUNT];
    size_t count;
    struct {
        uint8_t for_program[16];
        uintptr_t for_heap;
    } random;
    ElfW(Phdr) headers[64];
} auxiliary_vector;

static void set_string(lode_auxiliary *entry, const char *text)
{
    entry->data = text;
    entry->data_size = strlen(text) + 1;
}

/* A C library finds its TLS segment through the program headers. If no segment contains them, it
 * gets a copy on the stack. */
static void set_headers(auxiliary_vector *vector, lode_auxiliary *entry, const dl_image *image)
{
    size_t size = (size_t)image->plan.header_count * image->plan.header_size;
    entry->value = image->plan.headers_address;
    if (!entry->value && size <= sizeof vector->headers &&
        dl_image_read(image, image->plan.headers_offset, vector->headers, size)) {
        entry->data = vector->headers;
        entry->data_size = size;
    }
}

/* The kernel's own entries, such as the vDSO and the CPU's features, are valid for any program. */
static void fill_auxiliary_vector(auxiliary_vector *vector, const run_start *start)
{
    bool is_command = start->names_program_to_interpreter;
    const dl_image *image = is_command    ? start->interpreter
                            : start->host ? start->host
                                          : start->program;
    /* In secure mode, glibc removes variables from the environment, which leaves more NULLs. */
    char **after_environment = environ;
    while (*after_environment)
        after_environment++;
    while (!*after_environment)
        after_environment++;

    vector->count = 0;
    for (const ElfW(auxv_t) *own = (const ElfW(auxv_t) *)after_environment;
         own->a_type != AT_NULL && vector->count < MAX_AUXILIARY_ENTRY_COUNT; own++) {
        lode_auxiliary *entry = &vector->entries[vector->count++];
        *entry = (lode_auxiliary){.type = own->a_type, .value = own->a_un.a_val};
        switch (entry->type) {
        case AT_PHDR:
            set_headers(vector, entry, image);
            break;
        case AT_PHENT:
            entry->value = image->plan.header_size;
            break;
        case AT_PHNUM:
            entry->value = image->plan.header_count;
            break;
        case AT_ENTRY:
            entry->value = image->plan.entry;
            break;
        case AT_BASE:
            entry->value = start->interpreter && !is_command ? start->interpreter->plan.base : 0;
            break;
        case AT_RANDOM:
            entry->data = vector->random.for_program;
            entry->data_size = sizeof vector->random.for_program;
            break;
        case AT_EXECFN:
            set_string(entry, start->started_path);
            break;
        case AT_PLATFORM:
            set_string(entry, (const char *)entry->value);
            break;
        default:
            break;
        }
    }
}

/* The path of the executable is the last string on the stack. */
static uintptr_t get_stack_top(void)
{
    return dl_page_end((uintptr_t)strchr((const char *)getauxval(AT_EXECFN), '\0') + 1);
}

static void *map_stack_image(void *context, lode_word address, size_t size, unsigned permissions)
{
    (void)size;
    (void)permissions;
    run_trampoline *trampoline = context;
    return (char *)trampoline + DL_PAGE_SIZE + (address - trampoline->stack_start);
}

/* ---- The system calls. None is checked: a kernel that lacks one has nothing to undo. ---- */

static void add_call(run_trampoline *trampoline, system_call call)
{
    trampoline->calls[trampoline->call_count++] = call;
}

/* The kernel writes through these pointers, and takes no second rseq area. */
static void unregister_thread_areas(run_trampoline *trampoline)
{
    if (__rseq_size > 0) {
        uintptr_t area = (uintptr_t)((char *)__builtin_thread_pointer() + __rseq_offset);
        uintptr_t size = __rseq_size > MIN_RSEQ_SIZE ? __rseq_size : MIN_RSEQ_SIZE;
        add_call(trampoline, (system_call){SYS_rseq, {area, size, RSEQ_FLAG_UNREGISTER, RSEQ_SIG}});
    }
    add_call(trampoline, (system_call){SYS_set_robust_list, {0, sizeof(struct robust_list_head)}});
    add_call(trampoline, (system_call){SYS_set_tid_address, {0}});
#ifdef __x86_64__
    add_call(trampoline, (system_call){SYS_arch_prctl, {ARCH_SET_FS, 0}});
#endif
}

/* lode sets no handler itself, but glibc does with the first thread. */
static void reset_setxid_handler(run_trampoline *trampoline)
{
    static const uint64_t default_action[4] = {0};
    add_call(trampoline,
             (system_call){SYS_rt_sigaction,
                           {GLIBC_SETXID_SIGNAL, (uintptr_t)default_action, 0, sizeof(uint64_t)}});
}

static void reset_stack(run_trampoline *trampoline, const run_start *start)
{
    uintptr_t low = trampoline->stack_start;
    add_call(trampoline,
             (system_call){SYS_madvise, {low - DIRTY_STACK_SIZE, DIRTY_STACK_SIZE, MADV_DONTNEED}});
    if (start->has_executable_stack) {
        uintptr_t size = dl_page_end(trampoline->stack_size);
        uintptr_t protection = PROT_READ | PROT_WRITE | PROT_EXEC | PROT_GROWSDOWN;
        add_call(trampoline, (system_call){SYS_mprotect, {low, size, protection}});
    }
}

/* Any process may set its heap and the addresses of its arguments. A program at a fixed address
 * gets its heap at a random offset after its last segment, as from Linux, and so in low memory. */
static void build_mm_map(run_trampoline *trampoline, const run_start *start,
                         const lode_stack_layout *layout, uintptr_t random)
{
    const lode_plan *plan = &start->program->plan;
    if (start->host && plan->is_position_independent)
        plan = &start->host->plan; /* until the host has mapped the program */
    const lode_segment *last = &plan->segments[plan->segment_count - 1];
    uintptr_t end = last->address + last->memory_size;
    uintptr_t own_heap_end = dl_page_end((uintptr_t)sbrk(0));
    uintptr_t heap =
        plan->is_position_independent ? own_heap_end : dl_page_end(end + random % HEAP_GAP_SIZE);
    uintptr_t arguments = layout->argument_strings.start;
    for (size_t index = 0; index < start->hidden_argument_count; index++)
        arguments += strlen(start->arguments[index]) + 1;

    uintptr_t environment_end = layout->environment_strings.start;
    for (char **entry = environ; *entry; entry++)
        environment_end += strlen(*entry) + 1;

    trampoline->memory_map = (mm_map){
        .start_code = plan->segments[0].address,
        .end_code = end,
        .start_data = last->address,
        .end_data = last->address + last->file_size,
        .start_brk = heap,
        .brk = heap,
        .start_stack = layout->stack_pointer,
        .arg_start = arguments,
        .arg_end = layout->environment_strings.start,
        .env_start = layout->environment_strings.start,
        .env_end = environment_end,
        .auxv = layout->auxiliary_vector.start,
        .auxv_size = (uint32_t)layout->auxiliary_vector.size,
        .exe_fd = UINT32_MAX,
    };
    trampoline->memory_map_with_file = trampoline->memory_map;
    trampoline->memory_map_with_file.exe_fd = (uint32_t)start->program->descriptor;
}

static void add_mm_map_call(run_trampoline *trampoline, const mm_map *memory_map)
{
    add_call(trampoline,
             (system_call){SYS_prctl,
                           {PR_SET_MM, PR_SET_MM_MAP, (uintptr_t)memory_map, sizeof *memory_map}});
}

/* The child enters the user namespace, so that the program stays where it is. */
static void replace_executable(run_trampoline *trampoline, exe_link_method method)
{
    if (method == EXE_LINK_BY_CAPABILITY) {
        add_mm_map_call(trampoline, &trampoline->memory_map_with_file);
    } else if (method == EXE_LINK_BY_USER_NAMESPACE) {
        add_call(trampoline, (system_call){SYS_clone, {EXE_LINK_CLONE_FLAGS}});
        add_mm_map_call(trampoline, &trampoline->memory_map_with_file);
        add_call(trampoline, (system_call){SYS_exit, {0}});
        add_call(trampoline, (system_call){SYS_wait4, {(uintptr_t)-1, 0, __WCLONE}});
    }
}

/* /proc/self/exe changes only once nothing of lode is mapped. */
static void replace_lode(run_trampoline *trampoline, const run_start *start)
{
    const char *slash = strrchr(start->started_path, '/');
    prctl(PR_SET_NAME, slash ? slash + 1 : start->started_path);
    add_call(trampoline,
             (system_call){SYS_munmap,
                           {(uintptr_t)__ehdr_start, (uintptr_t)_end - (uintptr_t)__ehdr_start}});
    add_mm_map_call(trampoline, &trampoline->memory_map);
    replace_executable(trampoline, start->exe_link);
    if (!start->host)
        add_call(trampoline, (system_call){SYS_close, {(uintptr_t)start->program->descriptor}});
    add_call(
        trampoline,
        (system_call){SYS_munmap, {(uintptr_t)trampoline + DL_PAGE_SIZE, trampoline->stack_size}});
}

/* ---- Putting it together ---- */

static run_trampoline *report_start_error(const run_start *start, lode_report *report)
{
    report_error(report, FILE_LOCATION(start->started_path),
                 "cannot prepare the program's start: %s", strerror(errno));
    return NULL;
}

run_trampoline *run_prepare_trampoline(const run_start *start, lode_report *report)
{
    auxiliary_vector vector;
    if (getrandom(&vector.random, sizeof vector.random, 0) < 0)
        return report_start_error(start, report);
    fill_auxiliary_vector(&vector, start);

    /* The program takes over the main stack, which grows on demand. */
    lode_target target = {.map = map_stack_image, .word_size = sizeof(void *)};
    lode_stack stack = {
        .style = LODE_STACK_LINUX,
        .top = get_stack_top(),
        .arguments = start->arguments,
        .environment = (const char *const *)(start->host ? start->host_environment : environ),
        .auxiliary = vector.entries,
        .auxiliary_count = vector.count,
    };
    lode_stack_layout layout;
    lode_measure_stack(&target, &stack, &layout);
    uintptr_t stack_start = dl_page_start(layout.stack_pointer);
    run_trampoline *trampoline =
        mmap(NULL, DL_PAGE_SIZE + stack.top - stack_start, PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (trampoline == MAP_FAILED)
        return report_start_error(start, report);

    memcpy(trampoline->code, __start_lode_trampoline,
           (uintptr_t)__stop_lode_trampoline - (uintptr_t)__start_lode_trampoline);
    trampoline->entry = (start->interpreter ? start->interpreter : start->program)->plan.entry;
    trampoline->stack_pointer = layout.stack_pointer;
    trampoline->stack_start = stack_start;
    trampoline->stack_size = stack.top - stack_start;
    trampoline->has_xsave = CPU_FEATURE_ACTIVE(OSXSAVE);
    trampoline->vectors.x87_control = X87_DEFAULT_CONTROL;
    trampoline->vectors.sse_control = SSE_DEFAULT_CONTROL;
    for (size_t index = 0; start->host && index < vector.count; index++) {
        if (vector.entries[index].type == MM_MAP_AUXV_TYPE)
            vector.entries[index].value = (uintptr_t)&trampoline->memory_map;
    }
    target.context = trampoline;
    lode_build_stack(&target, &stack, &layout);

    build_mm_map(trampoline, start, &layout, vector.random.for_heap);
    unregister_thread_areas(trampoline);
    reset_setxid_handler(trampoline);
    reset_stack(trampoline, start);
    replace_lode(trampoline, start);
    if (mprotect(trampoline, DL_PAGE_SIZE, PROT_READ | PROT_EXEC) != 0)
        return report_start_error(start, report);
    return trampoline;
}
