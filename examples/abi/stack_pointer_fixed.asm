; Keeps a rule: a function returns with rsp as it was at entry.
;
;     lode run --check-abi examples/abi/stack_pointer_fixed.asm

default rel
global main
extern puts

section .data
done:   db "done", 0

section .text
main:
        push rbp
        lea rdi, [done]
        call puts
        xor eax, eax
        pop rbp
        ret
