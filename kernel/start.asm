; From the boot firmware to C. By the PVH protocol, the processor is in 32-bit mode without paging,
; and EBX holds the address of a table that describes the machine.

CR0_MONITOR_FPU equ 1 << 1
CR0_FPU_ERRORS  equ 1 << 5
CR0_PROTECTED   equ 1 << 0
CR0_PAGING      equ 1 << 31
CR4_PAE         equ 1 << 5
CR4_SSE         equ 3 << 9
EFER            equ 0xc0000080
EFER_SYSCALL    equ 1 << 0
EFER_LONG_MODE  equ 1 << 8
EFER_NO_EXECUTE equ 1 << 11
PRESENT_WRITABLE equ 3
LARGE_PAGE      equ 1 << 7
NOTE_PVH_ENTRY  equ 18
APIC_CONTROL    equ 0xfee000f0
APIC_ENABLED    equ 1 << 8 | 47         ; and the vector for spurious interrupts
APIC_LINE_0     equ 0xfee00350
APIC_PASS_THROUGH equ 7 << 8

        global boot_start
        extern kernel_main, kernel_stack_top

        section .note.pvh note alloc align=4
        dd 4, 8, NOTE_PVH_ENTRY
        db "Xen", 0
        dq boot_start

        section .boot progbits alloc exec align=4096

; The first 2 GiB of memory appear at the top of the address space, and at 0 for this code.
page_map:
        dq low_directories + PRESENT_WRITABLE
        times 510 dq 0
        dq high_directories + PRESENT_WRITABLE
low_directories:
        dq large_pages + PRESENT_WRITABLE
        times 511 dq 0
high_directories:
        times 510 dq 0
        dq large_pages + PRESENT_WRITABLE
        dq large_pages + 4096 + PRESENT_WRITABLE
large_pages:
%assign page 0
%rep 1024
        dq (page << 21) + LARGE_PAGE + PRESENT_WRITABLE
%assign page page + 1
%endrep

; Just enough to reach 64-bit mode: cpu.c has the real table.
descriptors:
        dq 0
.code:  dq 0x00209a0000000000
.pointer:
        dw $ - descriptors - 1
        dd descriptors

        bits 32
boot_start:
        ; Let the old interrupt controller through, while the APIC's address can be reached.
        mov dword [APIC_CONTROL], APIC_ENABLED
        mov dword [APIC_LINE_0], APIC_PASS_THROUGH

        mov eax, CR4_PAE | CR4_SSE
        mov cr4, eax
        mov eax, page_map
        mov cr3, eax
        mov ecx, EFER
        rdmsr
        or eax, EFER_SYSCALL | EFER_LONG_MODE | EFER_NO_EXECUTE
        wrmsr
        mov eax, CR0_PAGING | CR0_FPU_ERRORS | CR0_MONITOR_FPU | CR0_PROTECTED
        mov cr0, eax
        lgdt [descriptors.pointer]
        jmp (descriptors.code - descriptors):long_mode

        bits 64
long_mode:
        xor eax, eax
        mov ds, eax
        mov es, eax
        mov fs, eax
        mov gs, eax
        mov ss, eax
        mov rsp, kernel_stack_top
        mov edi, ebx
        mov rax, kernel_main
        call rax
