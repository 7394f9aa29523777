; Keeps a rule: under Win64 a function also gives rsi, rdi and xmm6-xmm15 back.
;
;     lode run --check-abi -f win64 examples/abi/win64_saved_fixed.asm

default rel
global main
extern puts, qsort

section .data
text:   db "node", 0
order:  db "done"

section .text
main:
        sub rsp, 40
        lea rcx, [text]
        mov edx, 4
        mov r8d, 1
        lea r9, [compare]
        call qsort
        lea rcx, [text]
        call puts
        xor eax, eax
        add rsp, 40
        ret

; Compares two letters by their places in `order`.
compare:
        push rdi
        movups [rsp + 16], xmm6 ; the shadow space is this function's to use
        movd xmm6, [order]
        mov al, [rdx]
        call place
        mov r8d, edi
        mov al, [rcx]
        call place
        mov eax, edi
        sub eax, r8d
        movups xmm6, [rsp + 16]
        pop rdi
        ret

; The place of al in xmm6, in edi. Within assembly, any convention will do.
place:
        movd xmm0, eax
        punpcklbw xmm0, xmm0
        pshuflw xmm0, xmm0, 0
        pcmpeqb xmm0, xmm6
        pmovmskb edi, xmm0
        bsf edi, edi
        ret
