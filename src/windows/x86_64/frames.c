/* Frame-based exception dispatch, unwinding and longjmp in 64-bit programs.
 *
 * A handler may itself raise or unwind. The stack then has lode's frames between those of the
 * program, and lode's have no Windows unwind tables. Each call of a handler therefore pushes a
 * windows_handler_frame: the context from which a stack walk resumes when it reaches lode's code.
 */
#include "windows/x86_64/unwind.h"

#include "windows/thread.h"

#define STATUS_UNWIND 0xc0000027U

enum {
    RAX,
    RCX,
    RDX,
    RBX,
    R8 = 8,
    R9,
    R12 = 12,
    CONTEXT_FULL = 0x10000f,
    SCOPE_ALWAYS_HANDLES = 1,
};

#define REGISTER(name, number, signal_name) \
    {name, signal_name, offsetof(CONTEXT, registers[number])}

const windows_register windows_registers[] = {
    REGISTER("rax", 0, REG_RAX),
    REGISTER("rbx", 3, REG_RBX),
    REGISTER("rcx", 1, REG_RCX),
    REGISTER("rdx", 2, REG_RDX),
    REGISTER("rsi", 6, REG_RSI),
    REGISTER("rdi", 7, REG_RDI),
    REGISTER("rbp", 5, REG_RBP),
    REGISTER("rsp", 4, REG_RSP),
    REGISTER("r8", 8, REG_R8),
    REGISTER("r9", 9, REG_R9),
    REGISTER("r10", 10, REG_R10),
    REGISTER("r11", 11, REG_R11),
    REGISTER("r12", 12, REG_R12),
    REGISTER("r13", 13, REG_R13),
    REGISTER("r14", 14, REG_R14),
    REGISTER("r15", 15, REG_R15),
    {"rip", REG_RIP, offsetof(CONTEXT, instruction)},
    {0},
};

typedef struct DISPATCHER_CONTEXT DISPATCHER_CONTEXT;
typedef WINAPI DWORD frame_handler(EXCEPTION_RECORD *record, uint64_t frame, CONTEXT *context,
                                   DISPATCHER_CONTEXT *dispatcher);

struct DISPATCHER_CONTEXT {
    uint64_t address;
    uint64_t base;
    const RUNTIME_FUNCTION *function;
    uint64_t frame;
    uint64_t target;
    CONTEXT *context;
    frame_handler *handler;
    const void *handler_data;
    void *history;
    DWORD scope_index;
};

typedef struct windows_handler_frame {
    struct windows_handler_frame *outer;
    CONTEXT context;
    const DISPATCHER_CONTEXT *unwinding; /* if the handler was called to unwind its frame */
} windows_handler_frame;

/* ---- Registers in and out of a CONTEXT ---- */

#define GENERAL_REGISTERS "rax,rcx,rdx,rbx,rsp,rbp,rsi,rdi,r8,r9,r10,r11,r12,r13,r14,r15"
#define XMM_NUMBERS "0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15"

static_assert(offsetof(CONTEXT, sse_control) == 52 && offsetof(CONTEXT, registers) == 120 &&
                  offsetof(CONTEXT, instruction) == 248 && offsetof(CONTEXT, xmm) == 416,
              "the assembly below has these numbers");

#define DEFINE_ASSEMBLY_FUNCTION(name, body)                                             \
    __asm__(".pushsection .text\n.globl " #name "\n.hidden " #name "\n" #name ":\n" body \
            ".popsection\n")

/* Fills the CONTEXT at the register `base`, as CONTEXT_FULL, with the state after the return to a
 * caller whose return address is `above` bytes above RSP. */
#define CAPTURE_CONTEXT(base, above)                 \
    "    .set at, 120\n"                             \
    "    .irp r, " GENERAL_REGISTERS "\n"            \
    "    mov %\\r, at(" base ")\n"                   \
    "    .set at, at + 8\n"                          \
    "    .endr\n"                                    \
    "    .irp n, " XMM_NUMBERS "\n"                  \
    "    movups %xmm\\n, 416 + 16 * \\n(" base ")\n" \
    "    .endr\n"                                    \
    "    stmxcsr 52(" base ")\n"                     \
    "    addq $" above " + 8, 152(" base ")\n"       \
    "    mov " above "(%rsp), %rax\n"                \
    "    mov %rax, 248(" base ")\n"                  \
    "    movl $0x10000f, 48(" base ")\n"

/* Calls a C function with the caller's context, which also contains the caller's arguments. */
#define CALL_WITH_CONTEXT(function) \
    "    sub $1240, %rsp\n" CAPTURE_CONTEXT("%rsp", "1240") CALL_WITH_STACK_POINTER(function)
#define CALL_WITH_STACK_POINTER(function) "    mov %rsp, %rdi\n    call " #function "\n"

DEFINE_ASSEMBLY_FUNCTION(windows_RaiseException, CALL_WITH_CONTEXT(windows_raise_from));
DEFINE_ASSEMBLY_FUNCTION(windows_RtlUnwindEx, CALL_WITH_CONTEXT(windows_unwind_from));
DEFINE_ASSEMBLY_FUNCTION(windows_longjmp, CALL_WITH_CONTEXT(windows_longjmp_from));
DEFINE_ASSEMBLY_FUNCTION(windows_RtlCaptureContext, CAPTURE_CONTEXT("%rcx", "0") "    ret\n");

/* The context may lie below the new stack pointer, so that is loaded last. */
DEFINE_ASSEMBLY_FUNCTION(windows_load_context, "    .irp n, " XMM_NUMBERS "\n"
                                               "    movups 416 + 16 * \\n(%rdi), %xmm\\n\n"
                                               "    .endr\n"
                                               "    ldmxcsr 52(%rdi)\n"
                                               "    mov %rdi, %r11\n"
                                               "    .set at, 120\n"
                                               "    .irp r, " GENERAL_REGISTERS "\n"
                                               "    .if at != 152 && at != 208\n" /* RSP and R11 */
                                               "    mov at(%r11), %\\r\n"
                                               "    .endif\n"
                                               "    .set at, at + 8\n"
                                               "    .endr\n"
                                               "    mov 248(%r11), %r10\n"
                                               "    mov 152(%r11), %rsp\n"
                                               "    jmp *%r10\n");

/* A jmp_buf: the frame, RBX, RSP, RBP, RSI, RDI, R12-15, RIP, two controls, XMM6-15. */
DEFINE_ASSEMBLY_FUNCTION(windows_setjmp, "    .set at, 0\n"
                                         "    .irp r, rdx,rbx,rsp,rbp,rsi,rdi,r12,r13,r14,r15\n"
                                         "    mov %\\r, at(%rcx)\n"
                                         "    .set at, at + 8\n"
                                         "    .endr\n"
                                         "    addq $8, 16(%rcx)\n"
                                         "    mov (%rsp), %rax\n"
                                         "    mov %rax, 80(%rcx)\n"
                                         "    stmxcsr 88(%rcx)\n"
                                         "    .irp n, 6,7,8,9,10,11,12,13,14,15\n"
                                         "    movups %xmm\\n, 16 * \\n(%rcx)\n"
                                         "    .endr\n"
                                         "    xor %eax, %eax\n"
                                         "    ret\n");

/* The whole stack is mapped, so there is nothing to probe. */
DEFINE_ASSEMBLY_FUNCTION(windows_chkstk, "    ret\n");

extern const char windows_RaiseException[], windows_RtlUnwindEx[], windows_RtlCaptureContext[],
    windows_setjmp[], windows_longjmp[], windows_chkstk[];
[[noreturn]] void windows_load_context(const CONTEXT *context);
[[noreturn]] __attribute__((used)) void windows_raise_from(CONTEXT *context);
[[noreturn]] __attribute__((used)) void windows_unwind_from(CONTEXT *context);
[[noreturn]] __attribute__((used, force_align_arg_pointer)) void
windows_longjmp_from(const void *captured);

/* Pops the handler frames that the jump abandons. */
[[noreturn]] static WINAPI void RtlRestoreContext(const CONTEXT *context, UNUSED void *record)
{
    windows_thread *thread = windows_get_current_thread();
    while (thread->handler_frames &&
           CONTEXT_STACK(&thread->handler_frames->context) <= CONTEXT_STACK(context))
        thread->handler_frames = thread->handler_frames->outer;
    windows_load_context(context);
}

/* ---- Walking ---- */

typedef struct {
    CONTEXT context; /* of the current frame */
    CONTEXT caller;
    const windows_handler_frame *handler_link;
    DISPATCHER_CONTEXT dispatcher;
    bool has_collided; /* an earlier unwinding had got to this frame */
} frame_walk;

static void start_walk(frame_walk *walk, const CONTEXT *context)
{
    walk->caller = *context;
    walk->handler_link = windows_get_current_thread()->handler_frames;
}

/* False at the end of the stack. */
static bool advance_frame(frame_walk *walk, DWORD handler_kind)
{
    DISPATCHER_CONTEXT *dispatcher = &walk->dispatcher;
    *dispatcher = (DISPATCHER_CONTEXT){.context = &walk->context};
    walk->has_collided = false;
    for (;; walk->handler_link = walk->handler_link->outer) {
        dispatcher->address = walk->caller.instruction;
        dispatcher->function =
            RtlLookupFunctionEntry(dispatcher->address, &dispatcher->base, nullptr);
        if (dispatcher->base)
            break;
        if (!walk->handler_link)
            return false;
        walk->caller = walk->handler_link->context;
        walk->has_collided = walk->handler_link->unwinding != nullptr;
        dispatcher->scope_index =
            walk->has_collided ? walk->handler_link->unwinding->scope_index : 0;
    }

    const windows_thread_block *block = &windows_get_current_thread()->block;
    dispatcher->frame = CONTEXT_STACK(&walk->caller);
    if (!dispatcher->function && (dispatcher->frame < (uint64_t)block->stack_limit ||
                                  dispatcher->frame >= (uint64_t)block->stack_base))
        return false;
    walk->context = walk->caller;
    if (dispatcher->function)
        dispatcher->handler = (frame_handler *)RtlVirtualUnwind(
            handler_kind, dispatcher->base, dispatcher->address, dispatcher->function,
            &walk->caller, &dispatcher->handler_data, &dispatcher->frame, nullptr);
    else
        windows_unwind_leaf(&walk->caller);
    return true;
}

static DWORD call_handler(frame_walk *walk, EXCEPTION_RECORD *record, CONTEXT *context)
{
    windows_thread *thread = windows_get_current_thread();
    bool is_unwinding = record->flags & EXCEPTION_UNWINDING;
    windows_handler_frame *inner = thread->handler_frames;
    windows_handler_frame handler_link = {
        .outer = is_unwinding ? (windows_handler_frame *)walk->handler_link : inner,
        .context = *context,
        .unwinding = is_unwinding ? &walk->dispatcher : nullptr,
    };
    thread->handler_frames = &handler_link;
    DWORD disposition =
        walk->dispatcher.handler(record, walk->dispatcher.frame, context, &walk->dispatcher);
    thread->handler_frames = inner;
    return disposition;
}

bool windows_dispatch_to_frames(EXCEPTION_RECORD *record, CONTEXT *context)
{
    frame_walk walk;
    context->flags = CONTEXT_FULL;
    for (start_walk(&walk, context); advance_frame(&walk, UNWIND_HAS_EXCEPTION_HANDLER);) {
        /* A handler may use the context as scratch when it unwinds, but then does not return. */
        if (walk.dispatcher.handler &&
            call_handler(&walk, record, context) == HANDLER_CONTINUE_EXECUTION)
            return true;
    }
    return false;
}

/* Unwinds from `start` to the establisher frame `frame`, and returns that frame's context. */
static CONTEXT run_termination_handlers(const CONTEXT *start, uint64_t frame, uint64_t target,
                                        EXCEPTION_RECORD *record)
{
    frame_walk walk;
    DWORD flags = (record->flags & EXCEPTION_NONCONTINUABLE) | EXCEPTION_UNWINDING;
    for (start_walk(&walk, start); advance_frame(&walk, UNWIND_HAS_TERMINATION_HANDLER);) {
        bool is_target = walk.dispatcher.frame == frame && walk.dispatcher.function;
        record->flags = flags | (is_target ? EXCEPTION_TARGET_UNWIND : 0) |
                        (walk.has_collided ? EXCEPTION_COLLIDED_UNWIND : 0);
        walk.dispatcher.target = target;
        if (walk.dispatcher.handler)
            call_handler(&walk, record, &walk.context);
        if (is_target)
            return walk.context;
    }
    windows_exit_with_error("an exception was unwound past the frame that was to catch it");
}

[[noreturn]] static void unwind_to_frame(const CONTEXT *start, uint64_t frame, uint64_t target,
                                         EXCEPTION_RECORD *record, uint64_t result)
{
    CONTEXT context = run_termination_handlers(start, frame, target, record);
    context.registers[RAX] = result;
    context.instruction = target;
    RtlRestoreContext(&context, nullptr);
}

void windows_raise_from(CONTEXT *context)
{
    const uint64_t *arguments = context->registers;
    windows_raise_software((DWORD)arguments[RCX], (DWORD)arguments[RDX], (DWORD)arguments[R8],
                           (const uintptr_t *)arguments[R9], context);
    windows_load_context(context);
}

void windows_unwind_from(CONTEXT *context)
{
    const uint64_t *arguments = context->registers;
    EXCEPTION_RECORD plain = {.code = STATUS_UNWIND, .address = context->instruction};
    unwind_to_frame(context, arguments[RCX], arguments[RDX],
                    arguments[R8] ? (EXCEPTION_RECORD *)arguments[R8] : &plain, arguments[R9]);
}

/* ---- longjmp ---- */

typedef struct {
    uint64_t frame;
    uint64_t rbx_to_rdi[5];
    uint64_t r12_to_r15[4];
    uint64_t instruction;
    DWORD sse_control;
    windows_xmm xmm6_to_xmm15[10];
} jump_buffer;

/* Returns the establisher frame that contains `stack_pointer`. Returns 0 if the walk does not reach
 * it, as when the jump switches stacks, or if no frame up to it has a termination handler. */
static uint64_t find_unwind_target(const CONTEXT *start, uint64_t stack_pointer)
{
    frame_walk walk;
    bool has_handler = false;
    for (start_walk(&walk, start); advance_frame(&walk, UNWIND_HAS_TERMINATION_HANDLER);) {
        has_handler |= walk.dispatcher.handler != nullptr;
        if (CONTEXT_STACK(&walk.context) <= stack_pointer &&
            stack_pointer < CONTEXT_STACK(&walk.caller))
            return has_handler && walk.dispatcher.function ? walk.dispatcher.frame : 0;
    }
    return 0;
}

/* As on Windows, a jmp_buf with a frame requests unwinding. `captured` may be misaligned. */
void windows_longjmp_from(const void *captured)
{
    CONTEXT context;
    memcpy(&context, captured, sizeof context);
    const jump_buffer *buffer = (const jump_buffer *)context.registers[RCX];
    DWORD value = (DWORD)context.registers[RDX];
    uint64_t frame = buffer->frame ? find_unwind_target(&context, buffer->rbx_to_rdi[1]) : 0;
    if (frame) {
        EXCEPTION_RECORD record = {.code = STATUS_LONGJUMP,
                                   .address = context.instruction,
                                   .parameter_count = 1,
                                   .parameters = {(uintptr_t)buffer}};
        run_termination_handlers(&context, frame, buffer->instruction, &record);
    }
    context.registers[RAX] = value ? value : 1;
    memcpy(&context.registers[RBX], buffer->rbx_to_rdi, sizeof buffer->rbx_to_rdi);
    memcpy(&context.registers[R12], buffer->r12_to_r15, sizeof buffer->r12_to_r15);
    memcpy(&context.xmm[6], buffer->xmm6_to_xmm15, sizeof buffer->xmm6_to_xmm15);
    context.instruction = buffer->instruction;
    context.sse_control = buffer->sse_control;
    RtlRestoreContext(&context, nullptr);
}

/* ---- The handler of C's __try ---- */

typedef struct {
    DWORD start;
    DWORD end;
    DWORD handler; /* the filter, or the __finally block */
    DWORD target;  /* the __except block; zero for a __finally */
} try_scope;

typedef struct {
    DWORD count;
    try_scope scopes[];
} scope_table;

static bool contains_address(const try_scope *scope, uint64_t address)
{
    return address >= scope->start && address < scope->end;
}

static WINAPI DWORD C_specific_handler(EXCEPTION_RECORD *record, uint64_t frame, CONTEXT *context,
                                       DISPATCHER_CONTEXT *dispatcher)
{
    typedef WINAPI int32_t scope_function(uintptr_t argument, uint64_t frame);
    const scope_table *table = dispatcher->handler_data;
    uint64_t base = dispatcher->base;
    while (dispatcher->scope_index < table->count) {
        const try_scope *scope = &table->scopes[dispatcher->scope_index++];
        scope_function *function = (scope_function *)(base + scope->handler);
        if (!contains_address(scope, dispatcher->address - base))
            continue;
        if (record->flags & EXCEPTION_UNWINDING) {
            if (record->flags & EXCEPTION_TARGET_UNWIND &&
                (contains_address(scope, dispatcher->target - base) ||
                 base + scope->target == dispatcher->target))
                break;
            if (scope->target == 0)
                function(true, frame);
        } else if (scope->target) {
            EXCEPTION_POINTERS pointers = {record, context};
            int32_t disposition =
                scope->handler == SCOPE_ALWAYS_HANDLES ? 1 : function((uintptr_t)&pointers, frame);
            if (disposition < 0)
                return HANDLER_CONTINUE_EXECUTION;
            if (disposition >
                0) /* an empty context leads straight to this handler's handler frame */
                unwind_to_frame(&(CONTEXT){0}, frame, base + scope->target, record, record->code);
        }
    }
    return HANDLER_CONTINUE_SEARCH;
}

const windows_export windows_machine_exports[] = {
    EXPORT_AS("RaiseException", windows_RaiseException),
    EXPORT_AS("RtlCaptureContext", windows_RtlCaptureContext),
    EXPORT_AS("RtlUnwind", windows_RtlUnwindEx),
    EXPORT_AS("RtlUnwindEx", windows_RtlUnwindEx),
    EXPORT(RtlLookupFunctionEntry),
    EXPORT(RtlRestoreContext),
    EXPORT(RtlVirtualUnwind),
    EXPORT_AS("__C_specific_handler", C_specific_handler),
    EXPORT_AS("__chkstk", windows_chkstk),
    EXPORT_AS("___chkstk_ms", windows_chkstk),
    EXPORT_AS("setjmp", windows_setjmp),
    EXPORT_AS("_setjmp", windows_setjmp),
    EXPORT_AS("_setjmpex", windows_setjmp),
    EXPORT_AS("__intrinsic_setjmp", windows_setjmp),
    EXPORT_AS("__intrinsic_setjmpex", windows_setjmp),
    EXPORT_AS("longjmp", windows_longjmp),
    {0},
};
