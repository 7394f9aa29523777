#!/usr/bin/env bash
# APX in GNU syntax: registers, pseudo-prefixes, default flags and relocations.
# shellcheck disable=SC2119
# shellcheck source=tests/gas/helpers.bash
. "$(dirname "$0")/helpers.bash"

assert_same <<'EOF'
movq 8(%r17,%r31,4), %r16; movb %r20b, %al; addw $300, (%r21d); push %r31; xchg %rax, %r16
movzbl (%r16), %r17d; movups (%r20), %xmm1; vmovups (%r20), %ymm1; kmovq %r16, %k1; jmp *%r29
{rex2} add %eax, %ebx; {rex} add %r16d, %ebx; {evex} add %eax, %ebx; {nf} incw (%rax)
lock addl $1, %fs:(%r16); {nf} {load} add %eax, %ebx; {load} sub %eax, %ebx, %ecx; {store} ccmpe %eax, %ebx
addq (%rax), %r19, %r18; addl $1, (%rax), %ebx; subb %al, %bl, %cl; negq %rax, %r16; notb (%rax), %al
shlq $1, %rax, %rbx; sarl %cl, (%rax), %r16d; {nf} shlq $1, %rax; shldq $3, %rax, %rbx, %rcx
imul %eax, %ebx, %ecx; {nf} imull $5, %eax; imulzu $5, %ax, %bx; {nf} divq (%rax); andn %r16, %r17, %r18
ccmpe {dfv=of, CF} %eax, %ebx; ccmpgq {dfv=} $5, (%r16); ctesttb {dfv=sf} $1, (%rax); ccmpf %al, %bl
cmovel %eax, %ebx, %ecx; cfcmovg %eax, (%rbx); cfcmovl %eax, %ebx; setzue %al; sete %eax
push2 %rax, %r31; pop2p %r16, %rbx; pushp %rax; popp %r16; jmpabs $0x1122334455667788
movbe %r16, %rax; crc32b %r16b, %eax; urdmsr $5, %r16; uwrmsr %rax, %rbx; wrmsrns %rax, $5
vcvtph2bf8y (%rax), %xmm0; vminmaxps $1, {sae}, %zmm1, %zmm2, %zmm3; vaddbf16 (%r16){1to32}, %zmm1, %zmm2
vfpclassbf16z $1, (%rax), %k1; vcmpbf16 $1, %zmm1, %zmm2, %k1; tilemovrow $1, %tmm1, %zmm2
.intel_syntax noprefix
{nf} add r18, r19, [rax]; ccmpne {dfv=zf} dword ptr [r16], 1; shl r16, r17, cl; push2 r20, r21
EOF

assert_same <<'EOF'
movq f@GOTPCREL(%rip), %r16; addl f@GOTPCREL(%rip), %r31d; test %r16, f@GOTPCREL(%rip)
{rex2} call *f@GOTPCREL(%rip); leaq f@GOTPCREL(%rip), %r16; movq f@GOTPCREL(%r16), %rax
addq f@GOTPCREL(%rip), %rax, %rbx; {nf} sub f@GOTPCREL(%rip), %rax; add %rax, f@GOTPCREL(%rip), %rbx
imul f@GOTPCREL(%rip), %rax, %rbx; imul f@GOTPCREL(%rip), %r16
ccmpe f@GOTPCREL(%rip), %rax; ctestne %rax, f@GOTPCREL(%rip); sub %rax, f@GOTPCREL(%rip), %rbx
movq t@GOTTPOFF(%rip), %r16; addq t@GOTTPOFF(%rip), %rax, %r16; {nf} addq t@GOTTPOFF(%rip), %rax
leaq t@TLSDESC(%rip), %r16
EOF

assert_rejected "cannot take the prefix '{nf}'" '{nf} adc %eax, %ebx'
assert_rejected 'expected default flags' 'ccmpe {dfv=pf} %eax, %ebx'
assert_rejected 'invalid before a REX2 prefix' 'rex.w add %r16d, %eax'
assert_rejected 'exists only in 64-bit mode' 'mov %r16d, %eax' --32
assert_rejected "cannot take the prefix '{nf}'" '{nf} jmp f'
assert_rejected "write '.code64', or use --64" 'mov %r16d, %eax' --32
assert_bytes 62d44c1cd1ee '{nf} shrl %r14d, %esi' # clang omits the count
