; Breaks a rule: rsp is a multiple of 16 at each call.
;
;     lode run --check-abi examples/abi/alignment.asm

default rel
global main
extern puts

section .data
done:   db "done", 0

section .text
main:                           ; the return address has put rsp 8 bytes off
        lea rdi, [done]
        call puts
        xor eax, eax
        ret
