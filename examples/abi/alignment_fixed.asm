; Keeps a rule: rsp is a multiple of 16 at each call.
;
;     lode run --check-abi examples/abi/alignment_fixed.asm

default rel
global main
extern puts

section .data
done:   db "done", 0

section .text
main:                           ; the return address has put rsp 8 bytes off
        sub rsp, 8
        lea rdi, [done]
        call puts
        xor eax, eax
        add rsp, 8
        ret
