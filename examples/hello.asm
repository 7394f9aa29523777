; The program of the tour in docs/tour.md.

        default rel
        global main
        extern puts

        section .text
main:   sub rsp, 8                      ; a call needs RSP 16-aligned
        lea rdi, [greeting]
        call puts wrt ..plt
        xor eax, eax
        add rsp, 8
        ret

        section .rodata
greeting:
        db "hello", 0
