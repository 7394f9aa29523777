; Exits with 0 if it starts in the state that Linux gives a program, or else with the number of the
; first check that fails.

%macro require 1
%assign check check + 1
        mov edi, check
        j%-1 finish
%endmacro
%assign check 0

        default rel
        global _start

        section .text
_start:
        fxsave [vectors]
        or rax, rbx
        or rax, rcx
        or rax, rdx
        or rax, rsi
        or rax, rdi
        or rax, rbp
%assign number 8
%rep 8
        or rax, r%[number]
%assign number number + 1
%endrep
        require z
        test spl, 15
        require z

        cmp dword [vectors], 0x37f      ; the x87's control and status
        require e
        cmp dword [vectors + 24], 0x1f80
        require e
        lea rdi, [vectors + 32]         ; the x87 and SSE registers
        mov ecx, 384
        repe scasb
        require e

        lea rdi, [rsp - 65536]
        mov ecx, 65536
        repe scasb
        require e

        lea rdi, [bss]                  ; to the end of its page
        mov ecx, edi
        or ecx, 4095
        sub ecx, edi
        repe scasb
        require e

        mov eax, 158                    ; arch_prctl(ARCH_GET_FS)
        mov edi, 0x1003
        lea rsi, [result]
        syscall
        cmp qword [result], 0
        require e

        mov eax, 274                    ; get_robust_list
        xor edi, edi
        lea rdx, [bss]
        syscall
        cmp qword [result], 0
        require e

        mov eax, 12                     ; the heap is empty, and in low memory
        xor edi, edi
        syscall
        mov rdi, 0xffffffff00000fff
        test rax, rdi
        require z

        xor edi, edi
finish:
        mov eax, 60
        syscall

        section .data align=16
vectors: times 512 db -1
result: dq -1

        section .bss
bss:    resb 16
