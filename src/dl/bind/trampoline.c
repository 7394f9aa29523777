#include "dl/bind/trampoline.h"

#include <sys/platform/x86.h>

/* XSAVE's state components, and the sizes of its area up to each. These are fixed, and asking CPUID
 * for them is slow. XSAVE ignores the components that the system has not enabled. */
enum {
    VECTOR_COMPONENTS = 0xe6, /* SSE, AVX and AVX-512 */
    AMX_COMPONENTS = 3 << 17,
    APX_COMPONENT = 1 << 19, /* R16 to R31 */

    STATE_SIZE_WITH_APX = 1088,
    STATE_SIZE_WITH_AVX512 = 2688,
    STATE_SIZE_WITH_AMX = 11008,

    SAVED_MASK_OFFSET = 464, /* in the part of the area that is left to software */
};

DL_NAMED_IN_ASSEMBLY bool dl_has_xsave;
DL_NAMED_IN_ASSEMBLY bool dl_has_amx;
DL_NAMED_IN_ASSEMBLY uint64_t dl_vector_state_size;

void dl_prepare_trampoline(void)
{
    dl_has_xsave = CPU_FEATURE_ACTIVE(OSXSAVE);
    dl_has_amx = dl_has_xsave && CPU_FEATURE_PRESENT(AMX_TILE);
    dl_vector_state_size =
        CPU_FEATURE_PRESENT(AVX512F) ? STATE_SIZE_WITH_AVX512 : STATE_SIZE_WITH_APX;
}

/* The AMX tiles would take 8 KiB of a small stack, so they are saved only if XGETBV 1 says that
 * they are in use. XSAVE needs a zeroed header. */
DL_NAMED_IN_ASSEMBLY DL_NAKED void dl_call_preserving_registers(void)
{
    __asm__("   push %%rbx\n"
            "   .cfi_adjust_cfa_offset 8\n"
            "   .cfi_rel_offset %%rbx, 0\n"
            "   mov %%rsp, %%rbx\n"
            "   .cfi_def_cfa_register %%rbx\n"
            "   .irp r, rax,rcx,rdx,rsi,rdi,r8,r9,r10\n"
            "   push %%\\r\n"
            "   .endr\n"
            "   mov %%rsp, %%rdi\n"
            "   mov dl_vector_state_size(%%rip), %%r8\n"
            "   mov $%c[always_saved], %%esi\n"
            "   cmpb $0, dl_has_amx(%%rip)\n"
            "   je 3f\n"
            "   mov $1, %%ecx\n"
            "   xgetbv\n"
            "   test $%c[amx], %%eax\n"
            "   jz 3f\n"
            "   or $%c[amx], %%esi\n"
            "   mov $%c[amx_size], %%r8d\n"
            "3: sub %%r8, %%rsp\n"
            "   and $-64, %%rsp\n"

            "   cmpb $0, dl_has_xsave(%%rip)\n"
            "   je 1f\n"
            "   xor %%edx, %%edx\n"
            "   .irp offset, 512,520,528,536,544,552,560,568\n"
            "   mov %%rdx, \\offset(%%rsp)\n"
            "   .endr\n"
            "   mov %%esi, %%eax\n"
            "   xsave (%%rsp)\n"
            "   mov %%eax, %c[saved_mask](%%rsp)\n"
            "   call *%%r11\n"
            "   mov %%rax, %%r11\n"
            "   mov %c[saved_mask](%%rsp), %%eax\n"
            "   xor %%edx, %%edx\n"
            "   xrstor (%%rsp)\n"
            "   jmp 2f\n"

            "1: fxsave (%%rsp)\n"
            "   call *%%r11\n"
            "   mov %%rax, %%r11\n"
            "   fxrstor (%%rsp)\n"

            "2: lea -64(%%rbx), %%rsp\n"
            "   .irp r, r10,r9,r8,rdi,rsi,rdx,rcx,rax,rbx\n"
            "   pop %%\\r\n"
            "   .endr\n"
            "   .cfi_def_cfa %%rsp, 8\n"
            "   .cfi_restore %%rbx\n"
            "   ret\n"
            :
            : [always_saved] "i"(VECTOR_COMPONENTS | APX_COMPONENT), [amx] "i"(AMX_COMPONENTS),
              [amx_size] "i"(STATE_SIZE_WITH_AMX), [saved_mask] "i"(SAVED_MASK_OFFSET));
}
