#!/usr/bin/env bash
# Errors, warnings, limits and the command line.
# shellcheck disable=SC2016
# shellcheck source=tests/gas/helpers.bash
. "$(dirname "$0")/helpers.bash"

assert_rejected "did you mean 'movl'?" 'mvol %eax, %ebx'
assert_rejected "did you mean '.globl'?" '.gobl f'
assert_rejected "did you mean '%xmm1'?" 'pxor %xnm1, %xmm1'
assert_rejected "NASM's syntax" 'section .text'
assert_rejected "needs a register of 32 bits here, and '%ax' has 16" 'addl %ax, %bx'
assert_rejected 'two memory operands' 'movl (%rax), (%rbx)'
assert_rejected 'does not fit' 'andq $0xffffffff, %rax'
assert_rejected 'cannot be locked' 'lock mov %eax, %ebx'
assert_rejected 'the scale must be' 'incl (%rax,%rbx,3)'
assert_rejected 'cannot be an index' 'incl (%rax,%rsp)'
assert_rejected "has no '\$'" 'jmp $1'
assert_rejected 'is not specified' '.intel_syntax noprefix; inc [rax]'
assert_rejected 'input.s:1:1: note: the first definition' 'a: nop\na:'
assert_rejected "no label '1:' after" 'jmp 1f'
assert_rejected "no label '1:' before" 'jmp 1b'
assert_rejected "'later' is not defined before" '.rept later\n.endr\nlater = 1'
assert_rejected 'depends on itself' 'a = b; b = a; .long a'
assert_rejected 'does not converge' 'a: .skip b - a + 1; b:'
assert_rejected 'another section' '.data; a:; .text; .long ext - a'
assert_rejected 'does not fit in 8 signed bits' 'loop a; .skip 200; a:'
assert_rejected 'cannot move backwards' 'nop; .org 0'
assert_rejected 'division by zero' '.byte 1/0'
assert_rejected 'no relocation' '.byte ext@GOT'
assert_rejected 'has no contents' '.bss; .byte 1'
assert_rejected 'changes the flags' '.section a, "a"; .section a, "aw"'
assert_rejected 'no closing quote' '.ascii "a'
assert_rejected "input.s:2:1: error: this comment" 'nop\n/* open'
assert_rejected "no matching '.endm'" '.macro m'
assert_rejected "no '.endif'" '.if 1'
assert_rejected "no '.cfi_endproc'" '.cfi_startproc'
assert_rejected 'requires a value' '.macro m a:req\n.endm\nm'
assert_rejected "input.s:4:1: note: in this call of macro 'm'" '.macro m\n.error "stop"\n.endm\nm'
grep -q '^input.s:2:1: error: stop' messages
assert_rejected 'original.S:41:1: error' '# 40 "original.S"\nnop\nwrong'
assert_rejected 'truncated' '.byte 300' --fatal-warnings

# What is not implemented is named.
assert_rejected "the directive '.arch' is not supported" '.arch i386'
assert_rejected "the instruction 'clr' is not supported" 'clr %eax'
assert_rejected "'-msse2avx' is not supported" 'nop' -msse2avx
assert_rejected "'k8' of '-march' is not supported" 'nop' -march=k8

# Limits
assert_rejected 'nest more than 1000 deep' '.macro m\nm\n.endm\nm'
assert_rejected 'nest more than 1000 deep' '.include "input.s"'
assert_rejected 'nests more than 1000 deep' ".byte $(printf '(%.0s' {1..2000})"
assert_rejected 'from 0 to 100000000' '.rept 1 << 40\n.endr'
assert_rejected 'limit of 4 GiB' '.skip 1 << 40'
assert_rejected 'limit of 4 GiB' '.org 1 << 40'

# Files as editors save them
assert_bytes 90c3 '\xef\xbb\xbfnop # caf\xe9\r\nret\r'
printf 'nop\rret' | "$LODE" gas -o output.o
echo nop | iconv -t UTF-16 >wide.s
assert_error UTF-16 "$LODE" gas wide.s

# Files
echo '.include "second.s"' >first.s
echo nop >second.s
assert_error 'would overwrite' "$LODE" gas first.s -o second.s
assert_error 'would overwrite' "$LODE" gas first.s --MD second.s
assert_output nop cat second.s
"$LODE" gas first.s --MD rule.d
grep -q '^a.out *: first.s second.s' rule.d
assert_output 'a message' "$LODE" gas <<<'.print "a message"'
