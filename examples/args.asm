; Prints each of its arguments on a line of its own, with no library.
;
;     lode run examples/args.asm -l foo bar
;
; At _start, the stack holds argc, then a pointer to each argument, then a null pointer.

SYS_WRITE       equ 1
SYS_EXIT        equ 60
STDOUT          equ 1

        global _start

        section .text
_start:
        lea rbx, [rsp + 8]              ; argv
.next_argument:
        mov rsi, [rbx]
        test rsi, rsi
        jz .done

        xor edx, edx                    ; the argument's length
.next_byte:
        inc rdx
        cmp byte [rsi + rdx - 1], 0
        jne .next_byte
        mov byte [rsi + rdx - 1], 10    ; a line feed takes the place of the final zero

        mov eax, SYS_WRITE
        mov edi, STDOUT
        syscall
        add rbx, 8
        jmp .next_argument

.done:
        mov eax, SYS_EXIT
        xor edi, edi
        syscall
