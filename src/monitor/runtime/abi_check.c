/* --check-abi. The assembler has put a probe at each label that can be called from outside, around
 * each call, and before each return and each jump that may leave. A probe calls one function here.
 *
 * Each thread keeps a stack of its calls into and out of a source. Nothing of the program's own
 * stack is replaced, so longjmp, stack arguments and debuggers work as ever. This file is compiled
 * without vector registers, so those stay as the program has them. */
#include "monitor/runtime/runtime.h"

#include "abi/convention.h"

#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    DIRECTION_FLAG = 0x400,
    RED_ZONE_SIZE = 128,
    MAX_FRAME_COUNT = 1 << 20,
    MIN_SIGNAL_FRAME_SIZE = 512,
    MAX_STEP_SIZE = 4096, /* of a counter or pointer that is found to come from poison */
    OPCODE_RETURN_AND_POP = 0xc2,
};

/* As a probe pushes them. */
typedef struct {
    uint64_t registers[16];
    uint64_t flags;
    const uint8_t *next; /* the instruction after the probe */
} machine;

typedef struct {
    uint64_t halves[2];
} vector;

typedef enum {
    FRAME_INWARD,
    FRAME_SUSPECTED, /* perhaps a signal handler: nothing is checked */
    FRAME_INTERNAL,  /* within one source; kept only where there is shadow space */
    FRAME_OUTWARD,
} frame_kind;

typedef struct frame {
    frame_kind kind;
    struct frame *border;       /* the latest that is not internal: this one, another or NULL */
    bool may_be_on_other_stack; /* after a longjmp or a switch of context */
    uint64_t slot;              /* where the return address is */
    uint64_t return_address;
    uint64_t entry;
    uint64_t registers[16];
    vector vectors[16];
} frame;

typedef struct thread_record {
    volatile bool is_busy; /* a signal handler that interrupts a probe goes unchecked */
    size_t depth;
    uint64_t clobbering_call; /* zero once a probe has looked at what became of the poison */
    unsigned poison_form;
    abi_registers suspects;
    frame frames[MAX_FRAME_COUNT];
} thread_record;

#define EACH_VECTOR(X) \
    X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15)

/* A probe has stepped over the red zone, and the return steps back. The saved RSP is not restored:
 * it is popped into RBP, which the next pop overwrites. */
__asm__(".pushsection .text\n"
        ".irp kind, 0, 1, 2, 3, 4\n"
        ".globl probe_\\kind\n"
        "probe_\\kind:\n"
        "    pushfq\n"
        "    .irp r, r15,r14,r13,r12,r11,r10,r9,r8,rdi,rsi,rbp,rsp,rbx,rdx,rcx,rax\n"
        "    push %\\r\n"
        "    .endr\n"
        "    mov $\\kind, %esi\n"
        "    jmp 1f\n"
        ".endr\n"
        "1:  cld\n"
        "    mov %rsp, %rdi\n"
        "    mov %rsp, %rbx\n"
        "    and $-16, %rsp\n"
        "    call handle_probe\n"
        "    mov %rbx, %rsp\n"
        "    .irp r, rax,rcx,rdx,rbx,rbp,rbp,rsi,rdi,r8,r9,r10,r11,r12,r13,r14,r15\n"
        "    pop %\\r\n"
        "    .endr\n"
        "    popfq\n"
        "    ret $128\n"
        ".popsection\n");

/* ---- Queries ---- */

/* Zero outside assembly. */
static uint32_t find_source(uint64_t address)
{
    for (size_t index = 0; index < SETTINGS->range_count; index++) {
        if (address >= SETTINGS->ranges[index].start && address < SETTINGS->ranges[index].end)
            return SETTINGS->ranges[index].source;
    }
    return 0;
}

static bool is_near(uint64_t one, uint64_t other, uint64_t distance)
{
    return one - other + distance <= 2 * distance;
}

static void read_saved_vectors(vector *vectors)
{
#define READ_VECTOR(number)                                    \
    if (SETTINGS->callee_saved & ABI_BIT(ABI_XMM0 + (number))) \
        __asm__ volatile("movups %%xmm" #number ", %0" : "=m"(vectors[number]));
    EACH_VECTOR(READ_VECTOR)
}

/* ---- Frames ---- */

static thread_record *find_thread(void)
{
    uintptr_t id = 0;
    if (SETTINGS->is_freestanding)
        id = (uintptr_t)system_call(SYS_gettid, 0, 0, 0, 0);
    else
        __asm__ volatile("mov %%fs:0, %0" : "=r"(id));
    size_t hash =
        id * 0x9e3779b97f4a7c15U >> 40; /* by the golden ratio, since ids share low bits */
    for (size_t step = 0; step < MAX_THREAD_COUNT; step++) {
        size_t index = (hash + step) % MAX_THREAD_COUNT;
        uintptr_t found = STATE->threads[index].id;
        if (found == 0 && atomic_compare_exchange_strong(&STATE->threads[index].id, &found, id)) {
            long memory = system_call(SYS_mmap, 0, sizeof(thread_record), PROT_READ | PROT_WRITE,
                                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE);
            return STATE->threads[index].record = memory < 0 ? NULL : (thread_record *)memory;
        }
        if (found == id)
            return STATE->threads[index].record;
    }
    return NULL;
}

static frame *get_top_frame(thread_record *thread)
{
    return thread->depth ? &thread->frames[thread->depth - 1] : NULL;
}

/* The frame by which the thread last came into a source or left it. */
static frame *find_boundary_frame(thread_record *thread)
{
    return thread->depth ? get_top_frame(thread)->border : NULL;
}

static frame *push_frame(thread_record *thread, frame_kind kind, uint64_t slot,
                         uint64_t return_address)
{
    frame *added = &thread->frames[thread->depth];
    added->border = kind == FRAME_INTERNAL ? find_boundary_frame(thread) : added;
    thread->depth++;
    added->kind = kind;
    added->may_be_on_other_stack = false;
    added->slot = slot;
    added->return_address = return_address;
    return added;
}

/* Those whose end was not seen. Only a suspected or an internal one is dropped unless `is_any`. */
static void drop_frames_below(thread_record *thread, uint64_t stack, bool is_any)
{
    for (const frame *top; (top = get_top_frame(thread)) && top->slot < stack &&
                           (is_any || top->kind == FRAME_SUSPECTED || top->kind == FRAME_INTERNAL);)
        thread->depth--;
}

/* ---- The rules ---- */

static _Noreturn void report_violation(monitor_fault_kind kind, const machine *state,
                                       const frame *inward, int64_t amount)
{
    monitor_fault_record fault = {
        .kind = kind,
        .instruction = (uint64_t)state->next - (kind == MONITOR_SCRATCH_USED),
        .flags = state->flags,
        .entry = inward ? inward->entry : 0,
        .call = inward ? inward->return_address : 0,
        .amount = amount,
    };
    for (size_t index = 0; index < ABI_XMM0; index++)
        fault.registers[index] = state->registers[index];
    report_fault(&fault);
    for (;;)
        system_call(SYS_exit_group, MONITOR_VIOLATION_STATUS, 0, 0, 0);
}

/* `slot` is where the callee finds its return address. */
static void check_outward(thread_record *thread, const machine *state, uint64_t slot,
                          uint64_t return_address)
{
    uint64_t stack = slot + sizeof(uint64_t);
    if (stack % 16)
        report_violation(MONITOR_MISALIGNED, state, NULL, (int64_t)(stack % 16));
    if (state->flags & DIRECTION_FLAG)
        report_violation(MONITOR_DIRECTION_AT_CALL, state, NULL, 0);
    drop_frames_below(thread, stack, false);
    const frame *own = get_top_frame(thread);
    if (own && own->kind != FRAME_OUTWARD && own->kind != FRAME_SUSPECTED &&
        own->slot - stack < SETTINGS->shadow_size && read_word(own->slot) == own->return_address)
        report_violation(MONITOR_NO_SHADOW_SPACE, state, NULL, (int64_t)(own->slot - stack));
    push_frame(thread, FRAME_OUTWARD, slot, return_address);
}

static void check_restored(const machine *state, const frame *inward)
{
    vector vectors[16];
    abi_registers changed = 0;
    read_saved_vectors(vectors);
    for (abi_registers left = SETTINGS->callee_saved; left; left &= left - 1) {
        unsigned reg = (unsigned)__builtin_ctz(left);
        const vector *now = &vectors[reg % ABI_XMM0];
        const vector *before = &inward->vectors[reg % ABI_XMM0];
        if (reg < ABI_XMM0
                ? state->registers[reg] != inward->registers[reg]
                : now->halves[0] != before->halves[0] || now->halves[1] != before->halves[1])
            changed |= ABI_BIT(reg);
    }
    if (read_word(inward->slot) != inward->return_address)
        report_violation(MONITOR_RETURN_ADDRESS_CHANGED, state, inward, 0);
    if (changed)
        report_violation(MONITOR_REGISTER_CHANGED, state, inward, changed);
    if (state->flags & DIRECTION_FLAG)
        report_violation(MONITOR_DIRECTION_AT_RETURN, state, inward, 0);
}

static void poison_scratch_registers(thread_record *thread, machine *state)
{
    thread->clobbering_call = (uint64_t)state->next - MONITOR_PROBE_SIZE;
    thread->poison_form ^= !thread->suspects;
    for (unsigned reg = 0; reg < ABI_XMM0; reg++) {
        if (SETTINGS->clobbered & ABI_BIT(reg))
            state->registers[reg] = monitor_get_poison(reg, !thread->poison_form);
    }
    static const vector not_numbers = {{0xfffbadd0fffbadd0, 0xfffbadd0fffbadd0}};
#define POISON_VECTOR(number)                               \
    if (SETTINGS->clobbered & ABI_BIT(ABI_XMM0 + (number))) \
        __asm__ volatile("movups %0, %%xmm" #number : : "m"(not_numbers));
    EACH_VECTOR(POISON_VECTOR)
    uint64_t *shadow = (uint64_t *)state->registers[ABI_RSP];
    for (size_t index = 0; index < SETTINGS->shadow_size / sizeof *shadow; index++)
        shadow[index] = monitor_get_poison(ABI_RSP, 0);
}

/* Poison that was counted up or down would keep a loop going for ever. A write to the low 8 or 16
 * bits is lawful, so only a carry out of those is proof. A 32-bit operation has lost half of the
 * pattern, and must be seen twice running. */
static void look_for_used_poison(thread_record *thread, const machine *state)
{
    abi_registers suspects = 0;
    for (unsigned reg = 0; reg < ABI_XMM0; reg++) {
        uint64_t poison = monitor_get_poison(reg, !thread->poison_form);
        uint64_t value = state->registers[reg];
        bool has_carried = (uint32_t)(value ^ poison) > UINT16_MAX;
        if (!is_near((uint32_t)value, (uint32_t)poison, MAX_STEP_SIZE) || !has_carried ||
            !(SETTINGS->clobbered & ABI_BIT(reg)))
            continue;
        if (value >> 32 == poison >> 32 || thread->suspects & ABI_BIT(reg)) {
            frame *call = push_frame(thread, FRAME_OUTWARD, 0, thread->clobbering_call);
            report_violation(MONITOR_SCRATCH_USED, state, call, ABI_BIT(reg));
        }
        suspects |= ABI_BIT(reg);
    }
    thread->suspects = suspects;
    thread->clobbering_call = 0;
}

/* ---- The probes ---- */

static void handle_label(thread_record *thread, const machine *state)
{
    uint64_t stack = state->registers[ABI_RSP];
    const frame *border = find_boundary_frame(thread);
    if (border ? border->kind != FRAME_OUTWARD : SETTINGS->is_freestanding) {
        /* Already in assembly: a jump or an internal call, unless a signal came between. */
        drop_frames_below(thread, stack, false);
        const frame *top = get_top_frame(thread);
        if (top && !is_near(top->slot, stack, MIN_SIGNAL_FRAME_SIZE) && stack % 16 == 8 &&
            !find_source(read_word(stack)))
            push_frame(thread, FRAME_SUSPECTED, stack, read_word(stack));
        return;
    }
    drop_frames_below(thread, stack, true);
    frame *inward = push_frame(thread, FRAME_INWARD, stack, read_word(stack));
    inward->entry = (uint64_t)state->next - MONITOR_PROBE_SIZE;
    for (size_t index = 0; index < ABI_XMM0; index++)
        inward->registers[index] = state->registers[index];
    read_saved_vectors(inward->vectors);
}

static void handle_call(thread_record *thread, const machine *state)
{
    uint64_t slot = state->registers[ABI_RSP] - sizeof(uint64_t);
    uint64_t return_address;
    uint64_t target = decode_branch_target(state->next, state->registers, &return_address);
    if (find_source(target) != find_source((uint64_t)state->next)) {
        check_outward(thread, state, slot, return_address);
    } else if (SETTINGS->shadow_size) {
        drop_frames_below(thread, state->registers[ABI_RSP], false);
        push_frame(thread, FRAME_INTERNAL, slot, return_address);
    }
}

static void handle_returned(thread_record *thread, machine *state)
{
    uint64_t stack = state->registers[ABI_RSP];
    const frame *top = get_top_frame(thread);
    if (!top || top->kind != FRAME_OUTWARD)
        return;
    bool is_expected = top->return_address == (uint64_t)state->next - MONITOR_PROBE_SIZE &&
                       top->slot == stack - sizeof(uint64_t);
    thread->depth--;
    if (!is_expected) { /* as when setjmp returns again */
        drop_frames_below(thread, stack, true);
        frame *border = find_boundary_frame(thread);
        if (border)
            border->may_be_on_other_stack = true;
    }
    poison_scratch_registers(thread, state);
}

/* True if the thread leaves assembly by the frame through which it came. */
static bool leave_frame(thread_record *thread, const machine *state)
{
    uint64_t stack = state->registers[ABI_RSP];
    drop_frames_below(thread, stack, false);
    const frame *top = get_top_frame(thread);
    if (!top || top->slot != stack || top->kind == FRAME_OUTWARD || top->kind == FRAME_INTERNAL)
        return false;
    if (top->kind == FRAME_INWARD)
        check_restored(state, top);
    thread->depth--;
    return true;
}

static void handle_jump(thread_record *thread, const machine *state)
{
    uint64_t stack = state->registers[ABI_RSP];
    uint64_t end;
    if (!find_source(decode_branch_target(state->next, state->registers, &end)) &&
        !leave_frame(thread, state))
        check_outward(thread, state, stack, read_word(stack));
}

static void handle_return(thread_record *thread, const machine *state)
{
    uint64_t stack = state->registers[ABI_RSP];
    if (leave_frame(thread, state)) {
        const frame *left = &thread->frames[thread->depth];
        int64_t popped = state->next[1] | state->next[2] << 8;
        if (left->kind == FRAME_INWARD && state->next[0] == OPCODE_RETURN_AND_POP && popped)
            report_violation(MONITOR_STACK_UNBALANCED, state, left, popped);
        return;
    }
    if (find_source(read_word(stack)))
        return;
    const frame *border = find_boundary_frame(thread);
    if (border && border->kind == FRAME_INWARD && !border->may_be_on_other_stack)
        report_violation(MONITOR_STACK_UNBALANCED, state, border, (int64_t)(stack - border->slot));
}

static void warn_of_frame_limit(void)
{
    static const char text[] =
        "lode: warning: --check-abi has reached its limit, and leaves a thread unchecked\n";
    if (!atomic_exchange(&STATE->has_warned, true))
        system_call(SYS_write, STDERR_FILENO, (long)text, sizeof text - 1, 0);
}

__attribute__((used)) static void handle_probe(machine *state, monitor_entry probe)
{
    state->registers[ABI_RSP] = (uint64_t)(state + 1) + RED_ZONE_SIZE;
    thread_record *thread = find_thread();
    if (!thread)
        warn_of_frame_limit();
    if (!thread || thread->is_busy)
        return;
    thread->is_busy = true;
    atomic_signal_fence(memory_order_seq_cst);
    if (thread->clobbering_call && probe != MONITOR_ENTRY_LABEL)
        look_for_used_poison(thread, state);
    if (probe == MONITOR_ENTRY_LABEL)
        handle_label(thread, state);
    else if (probe == MONITOR_ENTRY_CALL)
        handle_call(thread, state);
    else if (probe == MONITOR_ENTRY_RETURNED)
        handle_returned(thread, state);
    else if (probe == MONITOR_ENTRY_JUMP)
        handle_jump(thread, state);
    else
        handle_return(thread, state);
    atomic_signal_fence(memory_order_seq_cst);
    thread->is_busy = thread->depth + 1 == MAX_FRAME_COUNT;
    if (thread->is_busy)
        warn_of_frame_limit();
}
