; Conforming code, whose behaviour --check-abi must not change. conforming.c calls these.
default rel
extern printf, qsort, _setjmp, longjmp, strlen, assert_callee_violation
global many:function, print:function, sort:function, descend:function, jump_back:function
global choose:function, length:function, spin:function, on_signal:function, signal_count:data

section .data
format:         db "%d %d %d %d %d %d %.1f", 10, 0
signal_count:   dd 0
cases:          dq choose.zero, choose.one

section .bss
buffer:         resb 256

section .text
; double many(long a, ..., long h, double x): two of them on the stack
many:   lea rax, [rdi + r9]
        add rax, [rsp + 8]
        add rax, [rsp + 16]
        cvtsi2sd xmm1, rax
        addsd xmm0, xmm1
        ret

; A variadic call through a register, with an argument on the stack.
print:  push 6
        lea rdi, [format]
        mov esi, 1
        mov edx, 2
        mov ecx, 3
        mov r8d, 4
        mov r9d, 5
        mov eax, 1
        mov r11, [printf wrt ..got]
        call r11
        pop rcx
        rep ret

; void sort(int *items, size_t count): a tail call, and a callback that is not global
sort:   mov edx, 4
        lea rcx, [.compare]
        jmp qsort
.compare:
        mov eax, [rdi]
        sub eax, [rsi]
        ret

; int descend(int depth): back and forth with C, around a helper with a convention of its own
descend:
        push rbx
        mov ebx, edi
        mov r10d, 1
        push rax
        call lower
        pop rax
        mov eax, 0
        js short .done
        push r10
        push r10
        mov edi, ebx
        call assert_callee_violation
        pop r10
        pop r10
        add eax, r10d
.done:  pop rbx
        ret
lower:  sub ebx, r10d
        ret

jump_back:
        sub rsp, 8
        lea rdi, [buffer]
        call _setjmp
        test eax, eax
        jnz .back
        lea rdi, [buffer]
        mov esi, 9
        call longjmp
.back:  add rsp, 8
        ret

; A jump table, with the red zone and the flags in use across it, and data among the code.
choose: mov qword [rsp - 8], 40
        lea rax, [cases]
        stc
        jmp [rax + 8 * rdi]
.zero:  mov al, [two]
        movzx eax, al
        ret
.one:   mov eax, 1
        adc eax, [rsp - 8]
        ret
two:    db 2

; A conditional tail call, and a `loop` that only just reaches.
length: mov ecx, 3
.again:
        %rep 24
        call .nothing
        %endrep
        loop .again
        test rdi, rdi
        jnz strlen
        xor eax, eax
.nothing:
        ret

; Runs until a signal has interrupted it a few times.
spin:   call length.nothing
        cmp dword [signal_count], 5
        jb spin
        ret
on_signal:
        inc dword [signal_count]
        ret
