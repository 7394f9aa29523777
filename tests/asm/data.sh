#!/usr/bin/env bash
# Data, constants and repetition.
# shellcheck source=tests/asm/helpers.bash
source "$(dirname "$0")/helpers.bash"

printf '0123456789' >bytes.bin
same_as_nasm <<'EOF'
db 1, -1, 'ab', "c'd", `\t\x41\101\u20ac`, 'a'+1
dw 'abc', 0x1234, 1234h, 0b11, 17o, 0d10, $0ff, 1_000
dd 1.5, -0.0, 1e10, 0x1.8p1, __?Infinity?__, __?QNaN?__, __?float32?__(1.0)
dq 3.141592653589793, 1e-320
dt 1.1, -123p
do 0.1
db 3 dup (1, 2 dup 5), ?, word 6, %(7, 8)
dw __?utf16?__('é𝄞'), __?utf32be?__('é')
times 3 dw $ - $$
times 2 jmp $
incbin "bytes.bin", 2, 3
dq 7 / 2, -7 // 2, -7 %% 2, -8 >>> 1, 1 ? 2 : 3, 5 <=> 3, __?ilog2c?__(5)
resb 3
EOF

same_as_nasm <<<$'float up\ndd 0.1\nfloat zero, daz\ndd 0.1, 1e-40\nfloat default'

# A long number outlasts its line wherever a later pass or a macro needs it.
same_as_nasm <<EOF
%macro remember 1
    %xdefine kept %1
%endmacro
dd later + 100000, 100001
remember 100002
%define also 100003
dd $(seq -s, 200000 200040), 1.00001, 0x10000, 1000_0000_0000_0000_0000_0001b
dd kept, also, %isidn(100002, kept), %isidni(0X10000, 0x10000)
later:
EOF
rejects 'input.asm:1:16: error' -Werror <<<'dd 70000, word 70000'

# Where NASM is wrong.
gives 'd8 34 dd 1e' <<<"db __?utf16be?__('𝄞')"
gives 'ff' <<<'db 3 <=> 5'
gives '00 7c' <<<$'[warning -float-overflow]\ndw 70000.0'
gives '00 00 80 3f' <<<$'float down\ndd 1.0'

# Decimal ties round to even in every format; NASM often rounds them down.
gives '00 00 80 4b 02 00 80 4b ac e9 23 50' <<<'dd 16777217.0, 16777219.0, 1.1e10'
gives '00 68 02 68 58 5a' <<<$'dw 2049.0, 2051.0\ndb 17.0, 19.0'
gives '02 00 00 00 00 00 40 43' <<<'dq 9007199254740995.0'
gives '02 00 00 00 00 00 00 80 3f 40' <<<'dt 18446744073709551619.0'
