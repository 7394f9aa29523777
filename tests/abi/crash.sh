#!/usr/bin/env bash
# A crash in a program that is run from source shows the signal, the line and the registers.
# shellcheck source=tests/common.sh
source "$(dirname "$0")/../common.sh"
ulimit -c 0

# assert_crash SIGNAL TEXT ARGUMENTS...: the program ends by that signal, after a report with the text.
assert_crash() {
    local status=0
    "$LODE" run "${@:3}" 2>messages || status=$?
    ((status == 128 + $(kill -l "$1"))) || fail "status $status after: $(cat messages)"
    grep -qF -- "$2" messages || fail "expected '$2' in: $(cat messages)"
}

write_source() {
    printf '%s\n' "${@:2}" >"$1"
}

write_source null.asm 'global _start, main' _start: 'mov ebx, 0x1234' 'mov eax, [0x10] ; here' main:
for format in elf64 elf32 win64; do
    assert_crash SEGV "null.asm:4: error: SIGSEGV (Segmentation fault) at address 0x10 in '_start'" \
        -f $format null.asm
    grep -qF '4 | mov eax, [0x10] ; here' messages
    grep -qE '[re]bx 0*1234 ' messages
done
write_source divide.asm 'global _main' _main: 'xor ecx, ecx' 'div ecx'
assert_crash FPE "divide.asm:4: error: SIGFPE" -f win32 divide.asm

write_source macro.inc '%macro stop 0' ud2 %endmacro 'helper: stop'
write_source macro.asm 'global main' 'main: call helper' '%include "macro.inc"'
assert_crash ILL "macro.inc:4: error: SIGILL (Illegal instruction) in 'helper'" macro.asm
grep -qF "a call from 'main' at macro.asm:2" messages

write_source library.asm 'global main' 'extern puts, chdir' 'main: push 0x2f' 'mov rdi, rsp' 'call chdir' \
    'mov edi, 1' 'call puts'
assert_crash SEGV "library.asm:7: error: SIGSEGV (Segmentation fault) at address 0x1 during this call" library.asm

write_source deep.asm 'global _start' '_start: call _start'
assert_crash SEGV "the stack has overflowed" deep.asm
write_source end.asm 'global _start' '_start: xor eax, eax'
assert_crash SEGV "ran past the end of its code" end.asm
grep -qF "end.asm:2: error: SIGSEGV" messages
write_source return.asm 'global _start' '_start: ret'
assert_crash SEGV "went to an address that contains no code" return.asm
grep -qF "'_start' has no caller" messages
assert_crash SEGV "'_start' has no caller" -f elf32 return.asm
write_source push.asm 'global main' 'main: push rsp' ret
assert_crash SEGV "match every push with a pop" push.asm
write_source code.asm 'global main' 'main: mov byte [main], 1'
assert_crash SEGV "it may be read-only" code.asm
write_source break.asm 'global _start' '_start: int3' nop
assert_crash TRAP "break.asm:2: error: SIGTRAP" break.asm

write_source thread.c '#include <pthread.h>' 'static void *work(void *pointer)' '{ return *(void **)pointer; }' \
    'int main(void) { pthread_t t; pthread_create(&t, 0, work, 0); return pthread_join(t, 0); }'
assert_crash SEGV "thread.c:3: error: SIGSEGV (Segmentation fault) at address 0x0 in 'work'" thread.c
write_source abort.c '#include <stdlib.h>' 'int main(void) {' 'abort(); }'
assert_crash ABRT "abort.c:3: error: SIGABRT" abort.c

# The program's own handler comes first.
write_source own.c '#include <signal.h>' '#include <unistd.h>' \
    'int main(void) { signal(SIGSEGV, _exit); return *(volatile int *)0; }'
assert_exit_status 11 "$LODE" run own.c 2>messages
[[ ! -s messages ]]
