#!/usr/bin/env bash
# Suffixes, prefixes, omitted operands and the choice of encoding, in both syntaxes and all modes.
# shellcheck source=tests/gas/helpers.bash
. "$(dirname "$0")/helpers.bash"

assert_same <<'EOF'
movl $1, %eax; movq $1, %rax; movq $-1, %rax; movq $0x80000000, %rax; movabs $1, %r9; mov $ext, %rax
movabs ext, %eax; movabsb %al, 0x1122334455; mov 0x10, %eax; mov %fs:0x28, %rax; mov %ds:(%rax), %al
mov %ax, %ds; mov %ds, %rax; mov %ds, %ax; movw %es, (%rdi); mov %cr3, %rax; mov %rax, %db7
movzbl %al, %eax; movzwq (%rax), %rbx; movslq %eax, %rax; movsbw %ah, %ax; movsx %al, %ecx
movq %rax, %xmm0; movq (%rax), %mm1; movd %xmm9, %rax; movq %xmm1, %xmm2
addb $200, %al; addw $-2, (%rax); andl $0xfffffff0, %esp; orq $ext, %rax; cmpb $1, 8(%rip)
lea (,%rax,2), %rbx; lea (,%rax), %rbx; lea 0(%r13), %eax; lea (%r12), %eax; lea ext(%eax), %eax
lea 0xd76aa478(%eax,%r10d), %eax; mov ext(%eip), %eax; movw %ax, (%eax); mov (8*2)(%rsp,%rcx,1+1), %eax
shl %eax; sarq $1, (%rax); rolb %cl, (%rax); shld %eax, %ebx; imul $3, %eax; divl (%rax); div %ecx, %eax
xchg %ebx, %ecx; xchg %eax, %eax; xchg %rax, %rax; xchg %r8, %rax; test (%rax), %ecx; int $3; int $0x80
push $1; pushq $300; pushw $1; push (%rax); popw (%rax); push %fs; pushfq; popfw; enter $8, $1; leaveq
retq; ret $8; lretq; lret; iretq; iret; sysretq; lgdt (%rax); ltr %ax; str %rax; fxsaveq (%rax)
inb $0x60; in (%dx), %eax; outw %ax, %dx; cltq; cqto; cwtl; crc32b (%rax), %eax; crc32q %rax, %rbx
rep movsq; repne scasb; rep; stosl; lodsb %fs:(%rsi), %al; movsb (%esi), (%edi); xlatb; rep ret
lock xaddl %eax, %gs:(%ebx); xacquire lock incw (%rax); notrack jmp *%rax; cs nopw (%rax,%rax)
data16 leaq ext(%rip), %rdi; rex64 call ext; rex.wb nop; wait; rep xsha1; monitor %rax, %ecx, %edx
call *8(%rax); jmp *ext(,%rax,8); ljmp *(%rax); lcall *(%rax); 1: jne,pt 1b; loopl 1b; jrcxz 1b
flds (%rax); fldl (%rax); fldt (%rax); fildll (%rax); fistps (%rax); fimull (%rax); fnstsw; fstcw (%rax)
fsub %st, %st(1); fsub %st(1), %st; fsubrp; fdivp %st, %st(2); fdivr %st, %st; fucompi %st(1), %st
pmovmskb %xmm0, %rax; pinsrw $1, %rax, %xmm0; cvtsi2sdq (%rax), %xmm0; cvttsd2siq (%rax), %rax
vmovdqa %xmm8, %xmm0; vmovss %xmm9, %xmm1, %xmm2; vmovq %xmm8, %xmm1; vfmaddps %ymm1, %ymm2, %ymm3, %ymm4
vcvtpd2psy (%rax), %xmm0; vfpclassphz $1, (%rax), %k1; vcmpltph %zmm1, %zmm2, %k1; vpcomgtub %xmm1, %xmm2, %xmm3
vaddps {rd-sae}, %zmm1, %zmm2, %zmm3{%k1}{z}; vaddpd 64(%rax){1to8}, %zmm1, %zmm2; vaddsh 2(%rax), %xmm1, %xmm2
vcvtsi2ss %eax, {rz-sae}, %xmm1, %xmm2; vpgatherdd 4(%rax,%zmm17,4), %zmm1{%k2}
{load} mov %eax, %ebx; {store} movaps %xmm0, %xmm1; {vex3} vpor %xmm0, %xmm1, %xmm2; {rex} inc %al
{evex} vpaddd %xmm0, %xmm1, %xmm2; {vex} vpdpbusd %xmm0, %xmm1, %xmm2; {disp8} incl (%rax)
{disp32} incl (%rax); {disp32} jmp 1b; jmp.d32 1b; mov.s %eax, %ebx; MOVL %EAX, %EBX
EOF

assert_same <<'EOF'
.intel_syntax noprefix
size = 8
mov eax, DWORD PTR [rbp-4]; mov QWORD PTR -8[rbp], 1; mov eax, [rax][rbx*4+size]; lea rax, ext[rip+8]
mov rax, QWORD PTR fs:40; mov eax, OFFSET FLAT:ext+4; mov eax, ext; mov eax, size; mov eax, [4*rcx+ext]
movzx eax, BYTE PTR [rax]; movsxd rax, eax; movabs rax, OFFSET FLAT:ext; push QWORD PTR [rax]
add eax, 1 shl 4 or 2; and eax, not 7; cmp al, 'a'; mov eax, 2f - 1f
1: call [QWORD PTR ext@GOTPCREL[rip]]; jmp short 1b; jmp rax; call ext@PLT; jmp FWORD PTR [rax]; 2:
rep stos DWORD PTR es:[rdi], eax; movsd; movsd xmm0, QWORD PTR [rax]; lgdt [rax]; iretq
fld TBYTE PTR [rax]; fsubp st(1), st; fdivr st(2), st; punpcklbw mm0, DWORD PTR [rax]
vaddps zmm0{k1}{z}, zmm1, DWORD BCST [rax]; vaddps zmm0, zmm1, zmm2, {rn-sae}; vmulpd zmm0, zmm1, zmm2{ru-sae}
vgatherdps ymm0, DWORD PTR [rax+ymm1*4], ymm2
.intel_syntax prefix
mov %eax, [%rbx+eax_like]
EOF

assert_same --32 <<'EOF'
mov ext, %eax; inc %eax; pushl %ds; pushw %ds; pushal; bound %eax, (%ebx); ljmp $8, $ext; lcallw $8, $1
mov (%bx,%si), %ax; jcxz .; lgdtl ext; aam; call *%eax; arpl %ax, %bx
.code16
mov $ext, %ax; mov ext, %eax; pushl $1; push $1000; calll ext; call ext; jmp ext; retl; lretl; lgdtl ext
ljmpl $8, $ext; addr32 movl (%eax), %eax; data32 ljmp $8, $1; rep stosl; iretl; jz .+300; jmpl *%eax
.code16gcc
call ext; push $1; push %ax; pop (%eax); pushf; enter $0, $0; leave; ret; call *(%eax)
EOF
