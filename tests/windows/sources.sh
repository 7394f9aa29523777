#!/usr/bin/env bash
# `lode run -f win64` and `-f win32`, on sources as tutorials write them.
# shellcheck source=tests/windows/common.bash
source "$(dirname "$0")/common.bash"

assert_output $'Hello, Windows\r' "$LODE" run -f win64 "$ROOT/examples/windows.asm"
"$LODE" as -f win64 "$ROOT/examples/windows.asm" -o hello.obj
assert_output $'Hello, Windows\r' "$LODE" run -f win64 hello.obj
x86_64-w64-mingw32-gcc -nostartfiles -e start hello.obj -o hello.exe
assert_output $'Hello, Windows\r' "$LODE" run hello.exe

cat >main.asm <<'END'
global main
extern printf, __imp_strdup, twice, shared
common buffer 8
section .rdata
format: db "%s %d %d %d", 0
section .text
main:   push rbx
        sub rsp, 48
        mov rcx, [rdx + 8]
        call [rel __imp_strdup]
        mov rbx, rax
        mov ecx, 21
        call twice
        mov dword [rel buffer], 5
        mov rcx, format
        mov rdx, rbx
        mov r8d, eax
        mov r9d, [shared]
        mov eax, [rel buffer]
        mov [rsp + 32], rax
        call printf
        add rsp, 48
        pop rbx
        ret
END
echo 'int shared = 7; int twice(int number) { return 2 * number; }' >helper.c
assert_exit_status 11 "$LODE" run --check-abi -f win64 --with helper.c main.asm word >output
assert_output "word 42 7 5" cat output

cat >weak.c <<'END'
__attribute__((weak)) int absent(void), kept(void), replaced(void);
__asm__(".weak absent; .weak _absent"); /* gcc may leave this out */
int kept(void) { return 1; }
int replaced(void) { return 2; }
int other(void);
int main(void) { return (absent ? 100 : kept()) + replaced() + other(); }
END
echo 'int kept(void); int replaced(void) { return 10; } int other(void) { return 4 * kept(); }' >strong.c
assert_exit_status 15 "$LODE" run -f win64 --with strong.c weak.c
assert_exit_status 15 "$LODE" run -f win32 --with strong.c weak.c

printf '%s\n' 'global clear' 'clear: pxor xmm6, xmm6' ret >clear.asm
echo 'void clear(void); int main(void) { clear(); return 0; }' >caller.c
assert_exit_status 125 "$LODE" run --check-abi -f win64 --with clear.asm caller.c 2>messages
grep -qF "'clear' starts here, and was called by 'main'" messages

cat >echo.asm <<'END'
global _start
extern _GetStdHandle@4, _ReadConsoleA@20, __imp__WriteConsoleA@20, ExitProcess
section .bss
line:   resb 64
count:  resd 1
section .text
%macro transfer 3
        push %1
        call _GetStdHandle@4
        push 0
        push count
        push dword %2
        push line
        push eax
        call %3
%endmacro
_start: transfer -10, 64, _ReadConsoleA@20
        transfer -11, [count], [__imp__WriteConsoleA@20]
        push dword [count]
        call ExitProcess
END
assert_exit_status 5 "$LODE" run -f win32 echo.asm <<<$'one\ntwo' >output
assert_output $'one\r' cat output

printf '%s\n' 'global main' 'extern prinft' 'main: call prinft' >typo.asm
assert_error "typo.asm: error: undefined symbol 'prinft'" "$LODE" run -f win64 typo.asm
grep -qF "did you mean 'printf'?" messages
assert_error "a program for Windows" "$LODE" run -f elf32 echo.asm
assert_error "a program for Windows" "$LODE" run "$ROOT/examples/windows.asm"
echo 'main: ret' >local.asm
assert_error "no entry point" "$LODE" run -f win64 local.asm
assert_error "'main' is already defined in typo.asm" "$LODE" run -f win64 --with main.asm typo.asm
printf '%s\n' 'global main' 'common one 0x80000000' 'common two 0x80000000' 'main: ret' >huge.asm
assert_error "can have at most" "$LODE" run -f win64 huge.asm
printf '%s\n' 'global main' 'main: mov eax, gone' 'section .drectve info' 'gone: db 0' >gone.asm
assert_error "malformed or unsupported relocation" "$LODE" run -f win64 gone.asm
assert_error "nor an object for win32" "$LODE" run -f win32 hello.obj
assert_error "-lz: a source for Windows" "$LODE" run -f win64 -lz typo.asm
assert_error "writes no .exe file" "$LODE" build -f win64 typo.asm
