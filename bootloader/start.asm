; From reset to C. An x86 starts in 16-bit mode at 0xfffffff0, with its code segment based at
; 0xffff0000, which is the start of the ROM and of the section .start.

CR0_PROTECTED   equ 1

        global reset
        extern monitor_main, data_start, data_end, data_in_rom, bss_end, stack_top

        section .reset progbits alloc exec align=1
        bits 16
reset:
        jmp start
        times 16 - ($ - $$) hlt

        section .start progbits alloc exec align=8
descriptors:
        dq 0
.code:  dq 0x00cf9b000000ffff           ; both are flat, and marked as accessed: this is a ROM
.data:  dq 0x00cf93000000ffff
.pointer:
        dw $ - descriptors - 1
        dd descriptors

start:
        o32 lgdt [cs:descriptors.pointer - $$]
        mov eax, CR0_PROTECTED
        mov cr0, eax
        jmp dword (descriptors.code - descriptors):protected_mode

        bits 32
protected_mode:
        mov eax, descriptors.data - descriptors
        mov ds, eax
        mov es, eax
        mov ss, eax
        mov esp, stack_top

        mov esi, data_in_rom
        mov edi, data_start
        mov ecx, data_end
        sub ecx, edi
        rep movsb
        mov ecx, bss_end
        sub ecx, edi
        xor eax, eax
        rep stosb
        call monitor_main
