#!/usr/bin/env bash
# Input past a limit, or of the wrong kind, gets a refusal and not a crash or a hang.
# shellcheck source=tests/asm/helpers.bash
source "$(dirname "$0")/helpers.bash"

# The limits on nesting are made to fit the usual stack, but the sanitizers' frames are far larger.
if grep -q __asan_init "$LODE"; then
    ulimit -s 65536
fi

# repeated COUNT TEXT
repeated() {
    seq "$1" | sed "s/.*/$2/" | tr -d '\n'
}

# Recursion and repetition
rejects 'nest more than 10000 deep' <<<'%include "input.asm"'
again=$'%rmacro again 0\nagain\n%endmacro\nagain'
rejects 'nest more than 10000 deep' <<<"$again"
rejects 'nest more than 300000 deep' --limit-macro-levels 300000 <<<"$again"
rejects 'more than 1000 others' --limit-mmacros 1000 <<'EOF'
%rmacro both 1
    %rep 2 * (%1 > 0)
        both %eval(%1 - 1)
    %endrep
%endmacro
both 60
EOF
: >empty.inc
rejects 'more than 1000000 times' <<<$'%rep 2\n%rep 500001\n%include "empty.inc"\n%endrep\n%endrep'
rejects 'more than the limit of 1000000' <<<$'%rep 1000001\n%endrep'
rejects 'more than 1000 lines' --limit-lines 1000 <<<$'%rep 100\n%rep 100\nnop\n%endrep\n%endrep'
rejects 'more than 2000000000 lines' <<<$'%rep 1000000\n%rep 1000000\n%null\n%endrep\n%endrep'
rejects 'contexts are open' <<<$'%rep 11\n%rep 1000000\n%push\n%endrep\n%endrep'
seq -f 'db %g/0' 20000 >many.asm
assert_error 'stopping after 10000 messages' "$LODE" as many.asm
assemble bin <<<$'%assign n 300\n%rep 20000\ndb n\n%assign n n+1\n%endrep'
assert_output 10000 grep -c warning: messages

# Sizes
rejects 'larger than the limit of 4 GiB' <<<'times 2000000000 dq 0'
rejects 'larger than the limit of 4 GiB' <<<'db 1<<60 dup 0'
rejects 'larger than the limit of 4 GiB' <<<'resb 1<<40'
rejects 'larger than the limit of 2^62' <<<$'section .bss\nresq 1<<62'
rejects "4 GiB in 32-bit ELF" -f elf32 <<<$'section .bss\nresb 1<<33'
rejects '16,777,216 addresses' <<<'here: times 1000000000 dd here'
rejects '16,777,216 addresses' <<<'here: dw 10000 dup (10000 dup here)'
truncate -s 5G sparse.bin
rejects 'larger than the limit of 4 GiB' <<<'incbin "sparse.bin"'

# Expressions
rejects 'nests more than' <<<"db $(repeated 20000 '(')"
rejects 'nests more than' <<<"db $(repeated 20000 '- ')"
rejects 'nests more than' <<<"db $(repeated 8000 '1||1^^1\&\&1=1|1^1\&1<<1+1*(')"
rejects 'nests more than' <<<"db $(repeated 20000 '1 dup ') 0"
rejects 'too many registers' <<<'mov ax, [ax+bx+cx+dx+si+di+bp]'

# Single-line macros
rejects 'pasting on this line' <<<$'%define a a %+ b c\n%define ab a\ndb a'
rejects 'not an instruction' <<<'%+left%+right,'
rejects 'nests more than 100 deep' --limit-eval 100 <<<"db $(repeated 200 '%[')1$(repeated 200 ']')"
rejects 'at most 1024 parameters' <<<"%define f($(repeated 1024 'a,')a)"
rejects 'more than 65536 bytes' <<<$'%define s a\n%rep 20\n%xdefine s s %+ s\n%endrep'
rejects 'a string of more than' <<<$'%define s "a"\n%rep 100\n%strcat s s, s\n%endrep'
rejects 'more than 8388608 tokens' <<<$'%define s a\n%rep 100\n%xdefine s s,s\n%endrep'
{
    for n in {1..11000}; do echo "%define m$n (m$((n - 1)))"; done
    echo 'db m11000'
} | rejects 'nest more than 10000 deep'
{
    echo '%define m0'
    for n in {1..40}; do echo "%define m$n m$((n - 1)) m$((n - 1))"; done
    echo 'db m40'
} | rejects 'more than 1000 single-line macros' --limit-macro-tokens 1000

# What is not a source, or has no end
printf 'nop\n' | iconv -t UTF-16 | rejects 'UTF-16'
rejects 'an ELF file' <"$LODE"
assert_error 'Is a directory' "$LODE" as . -o got
rejects "'/dev/zero' is a device that does not end" <<<'%include "/dev/zero"'
rejects "'incbin' needs an offset and a size" <<<'incbin "/dev/zero"'
rejects 'at most 1 GiB' <<<'incbin "/dev/zero", 1, 1 << 30'
gives '00 00 00 90' <<<$'incbin "/dev/zero", 9, 3\nincbin "/dev/null"\n%include "/dev/null"\nnop'
assemble bin <<<'incbin "/dev/urandom", 0, 16'
assert_output 16 stat -c %s got

# Counts keep all their bits.
rejects 'larger than the limit of 4 GiB' <<<'times 0x100000001 db 1'
rejects 'larger than the limit of 4 GiB' <<<'times 1 << 33 nop'
gives '01 00 00 00 01 00 00 00' <<<$'absolute 0\ntimes 0x100000001 resb 1\nend:\nsection .text\ndq end'
gives 'ff 00 ff' <<<'db (1 << 64) - 1, 255 >> 65, -2 >>> 64'
also_says 'the shift count 64 is not between 0 and 63'
# x86inc's way to emit `rep` only directly after a branch
gives 'f3 c3 c3' <<<$'branch:\n%rep 2\ntimes ((branch - $) >> 31) + 1 rep\nret\n%endrep'

# Every warning on a long line is reported, the later ones without the line's text.
assemble bin <<<"db $(seq -s, 1000 1999)"
assert_output 1000 grep -c 'does not fit' messages
shows '^input.asm:1:4: warning: 1000 ' cat messages
shows '^input.asm:1: warning: 1999 ' cat messages
