; Keeps a rule: a function gives rbx, rbp and r12-r15 back as it got them.
;
;     lode run --check-abi examples/abi/callee_saved_fixed.asm

default rel
global main
extern puts

section .data
done:   db "done", 0

section .text
main:
        push rbx
        mov ebx, 0              ; the status, kept across the call
        lea rdi, [done]
        call puts
        mov eax, ebx
        pop rbx
        ret
