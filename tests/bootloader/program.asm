; Returns the sum of its data and its BSS, then dirties the BSS for the next load to clear.
; Its 40,000 bytes of data make the block numbers wrap around.

COUNT   equ 10000

        bits 32
        global _start

        section .text
_start:
        xor eax, eax
        mov ecx, COUNT
.next:
        add eax, [numbers + ecx * 4 - 4]
        loop .next
        add eax, [zero]
        inc dword [zero]
        ret

        section .data
numbers:
%assign number 0
%rep COUNT
        dd number
%assign number number + 1
%endrep

        section .bss
zero:   resd 1
