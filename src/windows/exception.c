#include "windows/exception.h"

#include "windows/msvcrt/msvcrt.h"
#include "windows/process.h"
#include "windows/thread.h"

#include <inttypes.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#define STATUS_ACCESS_VIOLATION 0xc0000005U
#define STATUS_ILLEGAL_INSTRUCTION 0xc000001dU
#define STATUS_FLOAT_INVALID_OPERATION 0xc0000090U
#define STATUS_INTEGER_DIVIDE_BY_ZERO 0xc0000094U
#define STATUS_STACK_OVERFLOW 0xc00000fdU
#define STATUS_BREAKPOINT 0x80000003U

enum {
    MAX_VECTORED_HANDLER_COUNT = 64,
    SIGNAL_STACK_SIZE = 256 << 10,
    PAGE_FAULT_IS_WRITE = 2,
    PAGE_FAULT_IS_FETCH = 16,
    ACCESS_IS_WRITE = 1,
    ACCESS_IS_FETCH = 8,
};

typedef WINAPI int32_t exception_filter(EXCEPTION_POINTERS *pointers);

/* Handlers added as first grow down from the middle, and the others up. */
static exception_filter *_Atomic vectored_handlers[2 * MAX_VECTORED_HANDLER_COUNT];
static exception_filter *_Atomic last_filter;

static uintptr_t *get_register_address(CONTEXT *context, const windows_register *reg)
{
    return (uintptr_t *)((char *)context + reg->offset);
}

/* ---- The end of a program that handles none ---- */

static void describe_exception(lode_buffer *text, const EXCEPTION_RECORD *record)
{
    static const struct {
        DWORD code;
        const char *meaning;
    } meanings[] = {
        {STATUS_ACCESS_VIOLATION, "access violation"},
        {STATUS_ILLEGAL_INSTRUCTION, "illegal instruction"},
        {STATUS_FLOAT_INVALID_OPERATION, "floating-point fault"},
        {STATUS_INTEGER_DIVIDE_BY_ZERO, "integer division by zero, or overflow"},
        {STATUS_STACK_OVERFLOW, "stack overflow"},
        {STATUS_BREAKPOINT, "breakpoint"},
    };
    buffer_format(text, "unhandled exception 0x%08x", record->code);
    for (size_t index = 0; index < COUNT_OF(meanings); index++) {
        if (meanings[index].code == record->code)
            buffer_format(text, " (%s)", meanings[index].meaning);
    }
    if (record->code == STATUS_ACCESS_VIOLATION && record->parameter_count == 2)
        buffer_format(text, " at address 0x%" PRIxPTR, record->parameters[1]);
    const windows_module *module = windows_find_module_by_address((void *)record->address);
    if (module)
        buffer_format(text, ", in %s+0x%" PRIxPTR, module->name,
                      record->address - (uintptr_t)module->base);
    else
        buffer_format(text, ", outside the program and its DLLs");
}

[[noreturn]] static void exit_on_unhandled_exception(const EXCEPTION_RECORD *record,
                                                     CONTEXT *context, int number)
{
    lode_report report = {0};
    lode_buffer text = {0};
    describe_exception(&text, record);
    const windows_module *program = windows_process.program;
    report_add(&report, SEVERITY_ERROR, program ? FILE_LOCATION(program->name) : nullptr,
               buffer_string(&text));
    report_print(&report, stderr);
    size_t column = 0;
    for (const windows_register *reg = windows_registers; reg->name; reg++)
        fprintf(stderr, "  %5s %0*" PRIxPTR "%s", reg->name, (int)sizeof(void *) * 2,
                *get_register_address(context, reg), ++column % 4 && reg[1].name ? "" : "\n");
    if (!number)
        msvcrt_flush_at_exit();
    windows_release_shared_resources();
    if (number) {
        signal(number, SIG_DFL);
        raise(number);
    }
    _exit(record->code ? windows_get_host_status(record->code) : EXIT_FAILURE);
}

/* ---- Raising ---- */

static int32_t call_unhandled_filter(EXCEPTION_POINTERS *pointers, int signal)
{
    exception_filter *filter = last_filter;
    int32_t disposition = filter ? filter(pointers) : FILTER_CONTINUE_SEARCH;
    if (disposition == FILTER_CONTINUE_SEARCH)
        exit_on_unhandled_exception(pointers->record, pointers->context, signal);
    return disposition;
}

void windows_raise_exception(EXCEPTION_RECORD *record, CONTEXT *context, int signal)
{
    EXCEPTION_POINTERS pointers = {record, context};
    for (size_t index = 0; index < COUNT_OF(vectored_handlers); index++) {
        exception_filter *handler = vectored_handlers[index];
        if (handler && handler(&pointers) == FILTER_CONTINUE_EXECUTION)
            return;
    }
    if (windows_dispatch_to_frames(record, context))
        return;
    if (call_unhandled_filter(&pointers, signal) != FILTER_CONTINUE_EXECUTION)
        windows_exit(record->code);
}

void windows_raise_software(DWORD code, DWORD flags, DWORD count, const uintptr_t *parameters,
                            CONTEXT *context)
{
    EXCEPTION_RECORD record = {
        .code = code,
        .flags = flags & EXCEPTION_NONCONTINUABLE,
        .address = context->instruction,
    };
    for (; parameters && record.parameter_count < count &&
           record.parameter_count < EXCEPTION_MAXIMUM_PARAMETERS;
         record.parameter_count++)
        record.parameters[record.parameter_count] = parameters[record.parameter_count];
    windows_raise_exception(&record, context, 0);
}

/* ---- Faults ---- */

static EXCEPTION_RECORD build_exception_record(const siginfo_t *info, const mcontext_t *machine)
{
    if (info->si_signo == SIGFPE)
        return (EXCEPTION_RECORD){.code = info->si_code == FPE_INTDIV
                                              ? STATUS_INTEGER_DIVIDE_BY_ZERO
                                              : STATUS_FLOAT_INVALID_OPERATION};
    if (info->si_signo == SIGILL || info->si_signo == SIGTRAP)
        return (EXCEPTION_RECORD){.code = info->si_signo == SIGILL ? STATUS_ILLEGAL_INSTRUCTION
                                                                   : STATUS_BREAKPOINT};
    uintptr_t address = info->si_code == SI_KERNEL ? UINTPTR_MAX : (uintptr_t)info->si_addr;
    if (address - (uintptr_t)windows_get_current_thread()->block.stack_limit < WINDOWS_GRANULARITY)
        return (EXCEPTION_RECORD){.code = STATUS_STACK_OVERFLOW};
    greg_t cause = machine->gregs[REG_ERR];
    uintptr_t access = cause & PAGE_FAULT_IS_WRITE ? ACCESS_IS_WRITE : 0;
    return (EXCEPTION_RECORD){
        .code = STATUS_ACCESS_VIOLATION,
        .parameter_count = 2,
        .parameters = {cause & PAGE_FAULT_IS_FETCH ? ACCESS_IS_FETCH : access, address},
    };
}

static void handle_fault(int number, siginfo_t *info, void *state)
{
    mcontext_t *machine = &((ucontext_t *)state)->uc_mcontext;
    if (info->si_code <= 0) { /* sent by a process */
        signal(number, SIG_DFL);
        raise(number);
    }
    CONTEXT context = {0};
    for (const windows_register *reg = windows_registers; reg->name; reg++)
        *get_register_address(&context, reg) = (uintptr_t)machine->gregs[reg->in_signal];
#ifdef __x86_64__
    context.sse_control = machine->fpregs->mxcsr;
    memcpy(context.xmm, machine->fpregs->_xmm, sizeof context.xmm);
#endif
    if (number == SIGTRAP && info->si_code == SI_KERNEL)
        context.instruction--; /* Windows names the int3 itself */

    EXCEPTION_RECORD record = build_exception_record(info, machine);
    record.address = context.instruction;
    windows_raise_exception(&record, &context, number);
    for (const windows_register *reg = windows_registers; reg->name; reg++)
        machine->gregs[reg->in_signal] = (greg_t)*get_register_address(&context, reg);
}

/* A handler may never return, so the signal is not blocked while it runs. */
void windows_catch_faults(void)
{
    static const int signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP};
    static char stack[SIGNAL_STACK_SIZE];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, nullptr);
    struct sigaction action = {.sa_sigaction = handle_fault,
                               .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER};
    for (size_t index = 0; index < COUNT_OF(signals); index++)
        sigaction(signals[index], &action, nullptr);
}

/* ---- Exports ---- */

static WINAPI void *AddVectoredExceptionHandler(DWORD is_first, exception_filter *handler)
{
    for (size_t step = 0; step < MAX_VECTORED_HANDLER_COUNT; step++) {
        size_t index =
            is_first ? MAX_VECTORED_HANDLER_COUNT - 1 - step : MAX_VECTORED_HANDLER_COUNT + step;
        exception_filter *none = nullptr;
        if (atomic_compare_exchange_strong(&vectored_handlers[index], &none, handler))
            return (void *)&vectored_handlers[index];
    }
    return nullptr;
}

static WINAPI DWORD RemoveVectoredExceptionHandler(exception_filter *_Atomic *slot)
{
    if ((uintptr_t)slot - (uintptr_t)vectored_handlers >= sizeof vectored_handlers)
        return false;
    *slot = nullptr;
    return true;
}

static WINAPI exception_filter *SetUnhandledExceptionFilter(exception_filter *filter)
{
    return atomic_exchange(&last_filter, filter);
}

static WINAPI int32_t UnhandledExceptionFilter(EXCEPTION_POINTERS *pointers)
{
    return call_unhandled_filter(pointers, 0);
}

/* The C library's filter knows no exception that mingw's own does not. */
static CDECL int32_t crt_XcptFilter(UNUSED DWORD code, UNUSED EXCEPTION_POINTERS *pointers)
{
    return FILTER_CONTINUE_SEARCH;
}

const windows_export windows_exception_exports[] = {
    EXPORT(AddVectoredExceptionHandler),      EXPORT(RemoveVectoredExceptionHandler),
    EXPORT(SetUnhandledExceptionFilter),      EXPORT(UnhandledExceptionFilter),
    EXPORT_AS("_XcptFilter", crt_XcptFilter), {0},
};
