#!/usr/bin/env bash
# Each mistake gives one message, with its place and, where known, its hint.
# shellcheck source=tests/asm/helpers.bash
source "$(dirname "$0")/helpers.bash"

cat >two.asm <<'EOF'
bits 64
%macro load 2
    mvo %1, [%2]
%endmacro
    jmp .lop
.loop:
    load eax, rbx
    load ecx, rdx
    mov [rdi], [rsi]
EOF
assert_exit_status 1 "$LODE" as two.asm 2>messages
diff - messages <<'EOF'
two.asm:5:9: error: '.lop' is not defined
    5 |     jmp .lop
      |         ^~~~
  note: did you mean '.loop'?
two.asm:3:5: error: 'mvo' is not an instruction or a macro
    3 |     mvo %1, [%2]
      |     ^~~
  note: did you mean 'mov'?
two.asm:7:5: note: in this call of macro 'load'
    7 |     load eax, rbx
      |     ^~~~
two.asm:9:9: error: no form of 'mov' takes two memory operands
    9 |     mov [rdi], [rsi]
      |         ^~~~~~~~~~~~
  note: load one into a register first
EOF

rejects "add 'extern printf'" -f elf64 <<<$'call printf\ncall printf'
rejects "'twice' is already defined" <<<$'twice: nop\ntwice:'
also_says 'input.asm:1:1: note: the first definition is here'
rejects 'it takes 2' <<<$'%macro pair 2\n%endmacro\npair 1'
rejects "did you mean '%define'" <<<'%defin A 1'
rejects "NASM has no 'ptr'" <<<'mov ax, word ptr [bx]'
rejects "NASM has no 'offset'" <<<'x: mov ax, offset x'
rejects 'goes 200 bytes' <<<$'jmp short end\ntimes 200 nop\nend:'
rejects 'not defined before this line' <<<$'%if LATER\n%endif\nLATER equ 1'
rejects 'division by zero' <<<$'BAD equ 1/0\ndb BAD, BAD'
rejects 'multiplied only by' -f elf64 <<<'bndldx bnd0, [rax, rbx*257]'
rejects 'lacks its closing "' <<<'db "open'
rejects 'input.asm:2:1: error: this has no %endif' <<<$'nop\n%if 1\nnop'
rejects 'input.asm:1:1: error: this has no %endmacro' <<<$'%macro open 0\nnop'
rejects "looked in the current directory, 'include'" -I include <<<'%include "missing.inc"'
rejects 'input.asm:4:1: error: too big' <<<$'%macro check 0\n%error too big\n%endmacro\ncheck'
rejects 'generated.c:41:1: error' <<<$'%line 40+1 generated.c\nnothing here'
rejects 'input.asm(1) : error' -X vc <<<'db 1/0'

# A control character reaches the terminal as text.
# shellcheck disable=SC2016 # these are NASM's quotes
rejects '\x1b[2J' <<<'%error `\e[2J`'

rejects '[-w+error=number-overflow]' -Werror <<<'db 300'
rejects '[-w+error=label-orphan]' -w+error=orphan-labels <<<'lonely'
printf 'db 300\n[warning -number]\ndb 301\n' >warns.asm
"$LODE" as warns.asm 2>messages
assert_output 1 grep -c warning: messages
assert_output '' "$LODE" as -s -w-number-overflow warns.asm

# Habits from elsewhere get their hint, and no guess at a spelling.
cures() {
    rejects error -f elf64 <<<"$2"
    also_says "$1"
}
cures 'typographic quote' $'db \xe2\x80\x9cabc\xe2\x80\x9d'
cures "needs '-f bin'" 'org 0x7c00'
cures '[rel name]' 'here: mov eax, [rip+4]'
cures "write '0FFh'" 'mov ax, FFh'
cures "a comment starts with ';'" 'mov eax, 1 // comment'
cures MASM 'main proc'
cures 'written in brackets' 'count: inc count'
cures 'use the 64-bit one' 'pop ebp'
cures "'%%again' gives each call" $'%macro spin 0\nagain: nop\n%endmacro\nspin\nspin'
cures 'the fields go in order' $'struc s\n.a: resb 1\n.b: resb 1\nendstruc\nistruc s\nat s.b\nat s.a\niend'
rejects error <<<'endstruc'
assemble elf64 -w-error=number-overflow <<<'and rax, 0xffffffff'
also_says 'sign-extended dword'
