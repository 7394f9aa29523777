#!/usr/bin/env bash
# Instructions that NASM 2.16.03 lacks or encodes wrongly. GNU as is the reference.
# shellcheck source=tests/asm/helpers.bash
source "$(dirname "$0")/helpers.bash"

# assert_same_as_gnu < LINES: each line is "BITS | NASM SYNTAX | GNU SYNTAX, if it differs".
assert_same_as_gnu() {
    local bits instruction gnu_instruction
    echo '.intel_syntax noprefix' >expected.s
    while IFS='|' read -r bits instruction gnu_instruction; do
        printf '.code%d\n%s\n' "$bits" "${gnu_instruction:-$instruction}" >>expected.s
        printf 'bits %d\n%s\n' "$bits" "$instruction"
    done >actual.asm
    as expected.s -o expected.o
    objcopy -O binary --only-section=.text expected.o expected.bin
    assemble bin -Werror <actual.asm
    diff <(od -An -v -tx1 expected.bin) <(od -An -v -tx1 got)
}

assert_same_as_gnu <<'EOF'
64| erets
64| eretu
64| lkgs r9w
64| lkgs [rax]
64| vsha512msg1 ymm9, xmm2
32| vsha512msg2 ymm1, ymm7
64| vsha512rnds2 ymm1, ymm12, xmm13
64| vsm3msg1 xmm1, xmm2, [r8+16]
32| vsm3msg2 xmm1, xmm2, xmm3
64| vsm3rnds2 xmm1, xmm12, [rax], 62
64| vsm4key4 ymm1, ymm2, ymm13
64| vsm4rnds4 xmm1, xmm2, [rax]
64| vsm4key4 zmm1, zmm2, [rax+128]
64| vsm4rnds4 xmm17, xmm2, xmm3
64| kmov k1, eax | kmovd k1, eax
64| kmov eax, k1 | kmovd eax, k1
64| kmov k1, ax | kmovw k1, eax
64| kmov k1, al | kmovb k1, eax
64| kmov word k1, eax | kmovw k1, eax
64| kmov eax, byte k1 | kmovb eax, k1
64| kmov [rax], dword k1 | kmovd [rax], k1
64| kandn byte k1, k2, k3 | kandnb k1, k2, k3
64| kandn k1, word k2, k3 | kandnw k1, k2, k3
64| kandn k1, k2, dword k3 | kandnd k1, k2, k3
64| kandn qword k1, k2, k3 | kandnq k1, k2, k3
16| o32 push 1000 | pushd 1000
16| o32 push 0xffff | pushd 0xffff
16| o32 push -1 | pushd -1
32| o16 push 1000 | pushw 1000
64| o16 push 1000 | pushw 1000
16| o32 jmp 8:0x12345 | .att_syntax; ljmpl $8, $0x12345; .intel_syntax noprefix
32| o16 call 8:5 | .att_syntax; lcallw $8, $5; .intel_syntax noprefix
64| o32 jmp far [rax] | jmp fword ptr [rax]
64| o16 call far [rax] | call dword ptr [rax]
64| mov eax, [0xfee00000]
64| mov [a64 0x123456789a], al | mov [0x123456789a], al
64| mov ebx, [a32 0xfee00000] | addr32 mov ebx, [0xfee00000]
16| monitor eax, ecx, edx
64| monitorx eax, ecx, edx
32| monitorx ax, ecx, edx
64| add {nf} r16, 1 | {nf} add r16, 1
64| {zu} add al, bl | add al, al, bl
64| {zu} not ax | not ax, ax
64| {zu} {nf} imul ax, bx, 5 | {nf} imulzu ax, bx, 5
64| {zu} sete al | setzue al
64| setnezu r20b | setzune r20b
64| ccmpe {dfv=of,cf}, eax, ebx | ccmpe {dfv=of,cf} eax, ebx
64| ctestl 8 + 2, byte [rax], 1 | ctestl {dfv=of,zf} byte ptr [rax], 1
64| ccmp {dfv=} r16, 5 | ccmpf {dfv=} r16, 5
64| push rax, r31 | push2 rax, r31
64| popp r31, rax | pop2p r31, rax
64| jmp abs 0x1234 | jmpabs 0x1234
64| mov r16, [r17+r18*4+8]
64| xchg r16, rax
64| {pt} jz $ | ds jz .
64| {pn} jnz $ | cs jnz .
64| rolx eax, ebx, 3 | rorx eax, ebx, 29
64| rolx r16, [rax], 3 | rorx r16, [rax], 61
64| salx eax, ebx, ecx | shlx eax, ebx, ecx
64| movzx rax, dword [rbx] | mov eax, [rbx]
64| movsxw eax, [rax] | movsx eax, word ptr [rax]
64| movabs rax, 5
64| andnq k1, k2, k3 | kandnq k1, k2, k3
64| or word k1, k2, k3 | korw k1, k2, k3
64| shrd k1, k2, 3 | kshiftrd k1, k2, 3
64| unpckd k1, k2, k3 | kunpckwd k1, k2, k3
64| mov k1, r16d | kmovd k1, r16d
64| loopd $ | addr32 loop .
64| monitord | monitor eax, ecx, edx
64| nop2 | xchg ax, ax
64| brkpt | int3
EOF

# A displacement has the width that the prefix selects, also when the jump is relaxed.
gives '66 e8 00 00 00 00' <<<$'o32 call target\ntarget:'
gives '66 0f 84 00 00' <<<$'bits 32\nosp jz near target\ntarget:'
gives '66 c7 f8 00 00' <<<$'bits 32\no16 xbegin target\ntarget:'
gives '66 eb 00 66 e9 f7 03 00 00' <<<$'o32 jmp next\nnext: o32 jmp $$ + 1024'

while IFS='|' read -r bits instruction message; do
    rejects "$message" --before "bits $bits" <<<"$instruction"
done <<'EOF'
32|o16 mov eax, 1|cannot take the prefix 'o16'
16|o32 cmp ax, 0xffff|cannot take the prefix 'o32'
64|o64 mov eax, 1|cannot take the prefix 'o64'
64|o16 call $|cannot take the prefix 'o16'
64|o32 push 1|cannot take the prefix 'o32'
32|o16 push dword 1000|cannot take the prefix 'o16'
64|o16 addps xmm0, xmm1|cannot take the prefix 'o16'
64|o16 vaddps xmm0, xmm1, xmm2|cannot take the prefix 'o16'
64|rep vzeroupper|cannot take the prefix 'rep'
32|a32 jcxz $|cannot take the prefix 'a32'
32|a16 loop $, ecx|cannot take the prefix 'a16'
64|mov ebx, [0xfee00000]|does not fit in a sign-extended 32-bit displacement
64|kand k1, k2, k3|mask width of 'kand' is not given
64|kmov [rax], k1|mask width of 'kmov' is not given
64|kshiftl k1, k2, byte 3|mask width of 'kshiftl' is not given
64|kunpck k1, k2, k3|mask width of 'kunpck' is not given
64|vmovdqa32 [rax]{k1}{z}, zmm0|{z} cannot apply to a destination in memory
64|vpmovdb [rax]{k1}{z}, zmm0|{z} cannot apply to a destination in memory
64|HINT_NOP|the instruction 'HINT_NOP' is not supported
64|notrack jmp rax|the prefix 'notrack' is not supported
64|mov rax, cr16|the register 'cr16' is not supported
64|{nf} adc eax, 1|cannot take the prefix '{nf}'
64|{nf} add ah, 1|cannot take the prefix '{nf}'
64|{zu} add [rax], al|cannot take the prefix '{zu}'
64|{rex2} jmp $|cannot take the prefix '{rex2}'
64|{nf}|needs an instruction on its line
64|mov ah, r16b|cannot be used in an instruction that needs a REX prefix
64|xsave [r16]|cannot take an address with one of r16 to r31
64|pshufb xmm0, [r17]|cannot take an address with one of r16 to r31
64|vpor xmm0, xmm1, [rax+r17]|cannot take an address with one of r16 to r31
32|mov r16d, 1|'r16d' exists only in 64-bit mode
32|{nf} add eax, 1|cannot take the prefix '{nf}'
64|push2 rax, rsp|no form of 'push2' takes
64|ccmpe {dfv=pf} eax, ebx|expected default flags
64|ccmpe 16, eax, ebx|must be a number from 0 to 15
64|add eax, [r16d+eax*4+1000], 1000|longer than the processor's limit of 15 bytes
EOF

# The configure scripts of FFmpeg and x264 require this invalid store to assemble.
assemble elf64 <<<'vmovdqa32 [eax]{k1}{z}, zmm0'
also_says 'this instruction faults'

# The linker rewrites an initial-exec load, so its relocation says which prefix the instruction has.
assemble elf64 <<'EOF'
extern counter
mov rax, [rel counter wrt ..gottpoff]
mov r16, [rel counter wrt ..gottpoff]
add rax, rbx, [rel counter wrt ..gottpoff]
EOF
assert_output 'R_X86_64_GOTTPOFF R_X86_64_CODE_4_GOTTPOFF R_X86_64_CODE_6_GOTTPOFF' xargs \
    < <(readelf -rW got | grep -o 'R_X86[^ ]*')

rejects 'newer than the chosen cpu' <<<$'cpu x64\nbits 64\nmov r16, 1'
rejects "'r16' is defined as a symbol after its use as a register" <<<$'bits 64\njmp r16\nr16:'

# The names of newer instructions and registers remain available for macros and symbols.
same_as_nasm <<'EOF'
%macro tdcall 0
    db 0x66, 0x0f, 0x01, 0xcc
%endmacro
%define r16 bx
tdcall
udb: jmp udb
erets: jmp erets
ord db 1
r17 equ 5
looped mov r16, r17
xnor equ 3
R20: dw R20, xnor
EOF
