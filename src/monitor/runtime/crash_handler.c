#include "monitor/runtime/runtime.h"

#include "abi/convention.h"

#include <signal.h>
#include <ucontext.h>
#include <unistd.h>

enum {
    PAGE_BYTES = 4096
};

#ifdef __x86_64__
#define ENTRIES \
    ".quad probe_0, probe_1, probe_2, probe_3, probe_4, handle_signal, return_from_signal"
#define CALL_KERNEL "syscall"
#else
#define ENTRIES ".fill 5, 8, 0; .long handle_signal, 0, return_from_signal, 0"
#define CALL_KERNEL "int $0x80"
#endif
#define CHOOSE_SIGRETURN "mov $" TEXT_OF(SYS_rt_sigreturn) ", %eax"

/* The table of entry points, in the order of monitor_entry, and the signal return code. */
__asm__(".pushsection .entries, \"a\"\n"
        "    " ENTRIES "\n"
        ".text\n"
        "return_from_signal:\n"
        "    " CHOOSE_SIGRETURN "\n"
        "    " CALL_KERNEL "\n"
        ".popsection\n");

/* write() fails on an unmapped page, where a load would crash again. */
static void write_stack(long descriptor, uintptr_t start)
{
    for (uintptr_t next = start; next - start < MONITOR_MAX_STACK_SIZE;) {
        long size = PAGE_BYTES - (long)(next % PAGE_BYTES);
        if (system_call(SYS_write, descriptor, (long)next, size, 0) != size)
            return;
        next += (uintptr_t)size;
    }
}

static _Noreturn void become_reporter(const monitor_fault_record *fault)
{
    /* The child has its own descriptors, so it can close number 0 for the record to get. */
    system_call(SYS_close, STDIN_FILENO, 0, 0, 0);
    long descriptor = system_call(SYS_memfd_create, (long)"incident", 0, 0, 0);
    system_call(SYS_write, descriptor, (long)fault, sizeof *fault, 0);
    uintptr_t stack = (uintptr_t)fault->registers[ABI_RSP];
    write_stack(descriptor, stack);
    /* That word may not be there either, so the kernel copies it into the record. */
    system_call(SYS_lseek, descriptor, offsetof(monitor_fault_record, popped), SEEK_SET, 0);
    system_call(SYS_write, descriptor, (long)(stack - sizeof stack), sizeof stack, 0);
    system_call(SYS_lseek, descriptor, 0, SEEK_SET, 0);
    system_call(SYS_chdir, (long)SETTINGS->directory, 0, 0, 0);
    const long *arguments = (const long *)(uintptr_t)SETTINGS->report_arguments;
    system_call(SYS_execve, arguments[0], (long)arguments, (long)SETTINGS->report_environment, 0);

    static const char fallback_message[] =
        "lode: the program has failed, and lode cannot be run to diagnose it\n";
    system_call(SYS_write, STDERR_FILENO, (long)fallback_message, sizeof fallback_message - 1, 0);
    for (;;)
        system_call(SYS_exit, 1, 0, 0, 0);
}

void report_fault(monitor_fault_record *fault)
{
    uint64_t all_signals = UINT64_MAX;
    system_call(SYS_rt_sigprocmask, SIG_BLOCK, (long)&all_signals, 0, sizeof all_signals);
    while (STATE->is_reporting++) /* another thread is about to end the process */
        system_call(SYS_pause, 0, 0, 0, 0);

    fault->word_size = sizeof(void *);
    fault->start_time = SETTINGS->start_time;
    long child = system_call(SYS_fork, 0, 0, 0, 0);
    if (child == 0)
        become_reporter(fault);
    if (child > 0)
        system_call(SYS_wait4, child, 0, 0, 0);
}

/* The signal is sent again, and ends the process with the registers of the crash. */
__attribute__((used)) static void handle_signal(int number, const siginfo_t *info,
                                                const ucontext_t *context)
{
#ifdef __x86_64__
    static const uint8_t order[] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP,
                                    REG_RSI, REG_RDI, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                    REG_R12, REG_R13, REG_R14, REG_R15};
    const int instruction = REG_RIP;
#else
    static const uint8_t order[] = {REG_EAX, REG_ECX, REG_EDX, REG_EBX,
                                    REG_ESP, REG_EBP, REG_ESI, REG_EDI};
    const int instruction = REG_EIP;
#endif
    const greg_t *saved = context->uc_mcontext.gregs;
    monitor_fault_record fault = {
        .kind = MONITOR_CRASH,
        .signal = number,
        .signal_code = info->si_code,
        .address = (uintptr_t)info->si_addr,
        .instruction = (uintptr_t)saved[instruction],
        .flags = (uintptr_t)saved[REG_EFL],
    };
    for (size_t index = 0; index < sizeof order; index++)
        fault.registers[index] = (uintptr_t)saved[order[index]];
    long process = system_call(SYS_getpid, 0, 0, 0, 0);
    if (info->si_code > 0 || info->si_pid == process) /* not if another process sent it */
        report_fault(&fault);

    static const uint64_t default_action[4];
    system_call(SYS_rt_sigaction, number, (long)default_action, 0, sizeof(uint64_t));
    system_call(SYS_tgkill, process, system_call(SYS_gettid, 0, 0, 0, 0), number, 0);
}

#if defined __clang__ && defined __i386__
/* clang clears large records with a call, even in freestanding code. */
void *memset(void *start, int value, size_t size);

void *memset(void *start, int value, size_t size)
{
    void *next = start;
    __asm__ volatile("rep stosb" : "+D"(next), "+c"(size) : "a"(value) : "memory");
    return start;
}
#endif
