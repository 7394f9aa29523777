; Keeps a rule: under Win64 the caller reserves 32 bytes above rsp for the callee.
;
;     lode run --check-abi -f win64 examples/abi/shadow_space_fixed.asm

default rel
global main
extern puts

section .data
done:   db "done", 0

section .text
main:
        sub rsp, 8 + 32
        lea rcx, [done]
        call puts
        xor eax, eax
        add rsp, 8 + 32
        ret
