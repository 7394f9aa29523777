; The ways into and out of the kernel. Each way in starts at the top of the one kernel stack and
; builds a cpu_registers there. Nothing returns: the kernel leaves by cpu_resume or cpu_idle.

USER_DATA       equ 0x18 | 3
USER_CODE       equ 0x20 | 3
VECTOR_COUNT    equ 48
VECTOR_SYSCALL  equ 256
STACK_SIZE      equ 16384

; A bit for each exception that pushes an error code.
HAS_ERROR_CODE  equ 1 << 8 | 0x1f << 10 | 1 << 17 | 1 << 21 | 3 << 29

        default rel
        global interrupt_entries, syscall_entry, cpu_resume, cpu_idle, kernel_stack_top
        extern kernel_trap

        section .text

; One entry for each vector, 16 bytes apart.
        align 16
interrupt_entries:
%assign vector 0
%rep VECTOR_COUNT
%if (HAS_ERROR_CODE >> vector & 1) == 0
        push 0
%endif
        push vector
        jmp save_registers
        align 16
%assign vector vector + 1
%endrep

; SYSCALL saves only RIP and RFLAGS, in RCX and R11. Push what an interrupt would have.
syscall_entry:
        mov [user_stack_pointer], rsp
        lea rsp, [kernel_stack_top]
        push USER_DATA
        push qword [user_stack_pointer]
        push r11
        push USER_CODE
        push rcx
        push 0
        push VECTOR_SYSCALL

%define GENERAL_REGISTERS rax, rbx, rcx, rdx, rsi, rdi, rbp, r8, r9, r10, r11, r12, r13, r14, r15

%macro push_all 1-*
%rep %0
%rotate -1
        push %1
%endrep
%endmacro

%macro pop_all 1-*
%rep %0
        pop %1
%rotate 1
%endrep
%endmacro

save_registers:
        push_all GENERAL_REGISTERS
        cld
        mov rdi, rsp
        call kernel_trap

; void cpu_resume(const cpu_registers *registers)
cpu_resume:
        mov rsp, rdi
        pop_all GENERAL_REGISTERS
        add rsp, 16                     ; the vector and the error code
        iretq

; void cpu_idle(void): the one place where the kernel takes interrupts.
cpu_idle:
        lea rsp, [kernel_stack_top]
        sti
        hlt
        jmp cpu_idle

        section .bss align=16
        resb STACK_SIZE
kernel_stack_top:
user_stack_pointer:
        resq 1
