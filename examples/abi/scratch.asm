; Breaks a rule: a call may change rax, rcx, rdx, rsi, rdi and r8-r11.
;
;     lode run --check-abi examples/abi/scratch.asm

default rel
global main
extern puts

section .data
done:   db "done", 0

section .text
main:
        push rbx
        mov r10d, 1             ; how often to print
.again: lea rdi, [done]
        call puts
        dec r10d
        jnz .again
        xor eax, eax
        pop rbx
        ret
