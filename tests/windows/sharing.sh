#!/usr/bin/env bash
# What Windows checks and guarantees: share modes, named objects, TLS alignment, unwinding, statuses.
# shellcheck source=tests/windows/common.bash
source "$(dirname "$0")/common.bash"

for machine in x86_64 i686; do
    "$machine-w64-mingw32-gcc" -w "$PROGRAMS/sharing.c" -o "$machine.exe"
done
ulimit -f 1000000
for pair in 'x86_64 i686' 'i686 x86_64'; do
    "$LODE" run "${pair% *}.exe" "$SCRATCH" | {
        read -r line
        [[ $line == ready* ]] || fail "$line"
        "$LODE" run "${pair#* }.exe" second "$SCRATCH"
        cat
    }
    [[ ! -e lock ]] || fail "expected the lock file to be deleted at exit"
done

# A killed process does not keep its lock file's name in use, and a named object's file is deleted.
cat >lock.c <<'END'
#include <stdio.h>
#include <stdlib.h>
#include <windows.h>
int main(int count, char **arguments)
{
    HANDLE file = CreateFileA("lock", GENERIC_WRITE, 0, NULL, CREATE_NEW, FILE_FLAG_DELETE_ON_CLOSE, NULL);
    CreateMutexA(NULL, FALSE, arguments[1]);
    return file == INVALID_HANDLE_VALUE ? 9 : system(arguments[2]);
}
END
x86_64-w64-mingw32-gcc lock.c -o lock.exe
# shellcheck disable=SC2016
{
    assert_exit_status 137 "$LODE" run lock.exe "$SCRATCH" 'kill -9 $PPID'
    state_file=$("$LODE" run lock.exe "$SCRATCH" 'readlink /proc/$PPID/fd/* | grep lode-object')
}
[[ ! -e lock && ! -e $state_file ]] || fail "expected 'lock' and '$state_file' to be deleted"
assert_output $'Active code page: 65001\r' "$LODE" run lock.exe '' chcp
assert_error "only code page 65001" "$LODE" run lock.exe '' 'chcp 1251 >nul'

# longjmp calls the termination handlers of the frames that it leaves.
cat >longjmp.c <<'END'
#include <setjmp.h>
#include <windows.h>
static jmp_buf buffer;
static volatile int handler_count;
int count_unwinding(EXCEPTION_RECORD *record)
{
    handler_count += (record->ExceptionFlags & EXCEPTION_UNWINDING) != 0;
    return ExceptionContinueSearch;
}
static void jump_from_depth(int depth)
{
#ifdef _WIN64
    __asm__(".seh_handler count_unwinding, @unwind");
#else
    NT_TIB *block = (NT_TIB *)NtCurrentTeb();
    void *link[] = {block->ExceptionList, count_unwinding};
    block->ExceptionList = (void *)link;
#endif
    if (depth == 0)
        longjmp(buffer, 40);
    jump_from_depth(depth - 1);
}
int main(void)
{
    int value = setjmp(buffer);
    if (value == 0)
        jump_from_depth(2);
    return value + handler_count;
}
END
for machine in x86_64 i686; do
    "$machine-w64-mingw32-gcc" longjmp.c -o longjmp.exe
    assert_exit_status 43 "$LODE" run longjmp.exe
done

echo 'int main(int count, char **arguments) { return count << 7; }' >status.c
assert_exit_status 128 "$LODE" run -f win64 status.c
assert_exit_status 1 "$LODE" run -f win64 status.c second

# MinGW's GCC emulates TLS, and its linker leaves the alignment out of the TLS directory.
echo '_Thread_local _Alignas(4096) char aligned;
    int main(void) { volatile unsigned long long address = (unsigned long long)&aligned; return address % 4096 != 0; }' |
    clang --target=x86_64-w64-mingw32 -fuse-ld=lld -xc - -o aligned.exe \
        -L"$(dirname "$(x86_64-w64-mingw32-gcc -print-libgcc-file-name)")"
"$LODE" run aligned.exe

# From each instruction of two epilogues, unwinding gives the caller's registers.
cat >epilogue.c <<'END'
#include <windows.h>
__asm__(".seh_proc plain; plain: push %rbx; .seh_pushreg %rbx; push %r12; .seh_pushreg %r12\n"
        "sub $24, %rsp; .seh_stackalloc 24; .seh_endprologue; nop\n"
        "plain0: add $24, %rsp; plain1: pop %r12; plain2: pop %rbx; plain3: ret; .seh_endproc\n"
        ".seh_proc framed; framed: push %rbx; .seh_pushreg %rbx; push %r12; .seh_pushreg %r12\n"
        "mov %rsp, %r12; .seh_setframe %r12, 0; .seh_endprologue; nop\n"
        "framed0: lea 0(%r12), %rsp; framed1: pop %r12; framed2: pop %rbx; framed3: jmp plain; .seh_endproc");
extern char plain0[], plain1[], plain2[], plain3[], framed0[], framed1[], framed2[], framed3[];
int main(void)
{
    char *addresses[] = {plain0, plain1, plain2, plain3, framed0, framed1, framed2, framed3};
    DWORD64 stack[] = {0, 0, 0, 12, 3, 0x1234}, base, frame;
    for (int index = 0; index < 8; index++) {
        int step = index % 4;
        CONTEXT context = {.Rip = (DWORD64)addresses[index], .Rsp = (DWORD64)(stack + (step ? step + 2 : 0)),
                           .R12 = step > 1 ? 12 : (DWORD64)(stack + 3), .Rbx = step > 2 ? 3 : 0};
        void *data;
        PRUNTIME_FUNCTION entry = RtlLookupFunctionEntry(context.Rip, &base, NULL);
        RtlVirtualUnwind(0, base, context.Rip, entry, &context, &data, &frame, NULL);
        if (context.Rip != 0x1234 || context.Rsp != (DWORD64)(stack + 6) || context.R12 != 12 || context.Rbx != 3)
            return 10 + index;
    }
    return 0;
}
END
x86_64-w64-mingw32-gcc epilogue.c -o epilogue.exe
"$LODE" run epilogue.exe
