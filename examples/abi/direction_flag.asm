; Breaks a rule: the direction flag is clear at each call and return.
;
;     lode run --check-abi examples/abi/direction_flag.asm

default rel
global main
extern puts

section .data
text:   db "one", 0, 0

section .text
main:
        sub rsp, 8
        lea rsi, [text + 2]     ; move the text up by one, last byte first
        lea rdi, [text + 3]
        mov ecx, 3
        std
        rep movsb
        mov byte [text], "d"
        lea rdi, [text]
        call puts
        xor eax, eax
        add rsp, 8
        ret
