/* lode's entry point. The C library starts by relocating every page of lode's data, and one madvise
 * call for all of them costs half as much as a page fault for each. */
#include <sys/mman.h>
#include <sys/syscall.h>

void lode_entry(void);

/* RDX is kept for _start. */
__attribute__((naked, used, no_sanitize("address", "undefined"))) void lode_entry(void)
{
    __asm__("   mov %%rdx, %%rbx\n"
            "   lea __init_array_start(%%rip), %%rdi\n"
            "   and $-4096, %%rdi\n"
            "   lea _edata(%%rip), %%rsi\n"
            "   sub %%rdi, %%rsi\n"
            "   mov %[advice], %%edx\n"
            "   mov %[number], %%eax\n"
            "   syscall\n"
            "   mov %%rbx, %%rdx\n"
            "   jmp _start\n"
            :
            : [advice] "i"(MADV_POPULATE_WRITE), [number] "i"(SYS_madvise));
}

#ifdef LODE_SANITIZE
__attribute__((visibility("default")))
const char *sanitizer_options(void) __asm__("__asan_default_options");

/* A program that lode runs must inherit no signal handler, and a sanitizer's exit status must
 * differ from that of an ordinary error. */
const char *sanitizer_options(void)
{
    return "handle_segv=0:handle_sigbus=0:handle_sigfpe=0:use_sigaltstack=0:abort_on_error=1";
}
#endif
