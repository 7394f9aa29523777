; Numbers its arguments with the C library's printf.
;
;     lode run examples/printf.asm one two
;
; A source that defines main, and no _start, is linked with the C library.

        default rel
        global main
        extern printf

        section .rodata
format: db "argv[%d] = %s", 10, 0

        section .text
main:
        push rbx                        ; three pushes leave RSP 16-aligned for calls
        push r12
        push r13
        xor ebx, ebx                    ; the index
        mov r12d, edi                   ; argc
        mov r13, rsi                    ; argv
.next_argument:
        lea rdi, [format]
        mov esi, ebx
        mov rdx, [r13 + rbx * 8]
        xor eax, eax                    ; no arguments in vector registers
        call printf wrt ..plt
        inc ebx
        cmp ebx, r12d
        jl .next_argument

        xor eax, eax
        pop r13
        pop r12
        pop rbx
        ret
