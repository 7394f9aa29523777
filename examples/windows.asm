; Windows' convention and functions, run on Linux:
;
;     lode run -f win64 examples/windows.asm

default rel
global start
extern GetStdHandle, WriteFile, ExitProcess

STD_OUTPUT_HANDLE equ -11

section .data
text:   db "Hello, Windows", 13, 10
.size   equ $ - text

section .text
start:
        sub rsp, 56                     ; shadow space, a fifth argument, a count, and alignment
        mov ecx, STD_OUTPUT_HANDLE
        call GetStdHandle
        mov rcx, rax
        lea rdx, [text]
        mov r8d, text.size
        lea r9, [rsp + 40]
        mov qword [rsp + 32], 0
        call WriteFile
        xor ecx, ecx
        call ExitProcess
