#!/usr/bin/env bash
# Macros, repetition and conditionals.
# shellcheck disable=SC2119
# shellcheck source=tests/gas/helpers.bash
. "$(dirname "$0")/helpers.bash"

assert_same <<'EOF'
.macro show a, b=7, rest:vararg
.ascii "[\a|\b|\rest]"
.endm
show 1; show 1 2 3, 4; show 1 + 2; show 1 -2; show "x, y",, z; show b=3, a=4; show (1 2) 3; SHOW %eax
.macro count n:req
label\@\(): .byte \n, \+
.ifeq \n
.exitm
.endif
count (\n-1)
.endm
count 3
.macro define name; .macro \name value; .byte \value; .endm; .endm
define inner; inner 5; .purgem inner; define inner
.macro nop; ret; .endm; nop
.rept 3
1: .byte 1b - 2f, \+; 2:
.endr
.rept 0; .error "no"; .endr
.irp reg, ax bx, cx; .irpc digit, 12; add $\digit, %e\reg; .endr; .endr
.irp empty; .ascii "<\empty>"; .endr
.if 0; .if undefined; .else; .byte 1; .endif; .elseif 2 > 1; .byte 2; .else; .byte 3; .endif
.ifdef later; .byte 4; .endif; later: .ifdef later; .byte 5; .endif; .ifndef other; .byte 6; .endif
.ifb; .byte 7; .endif; .ifnb x; .byte 8; .endif; .ifc a , a; .byte 9; .endif; .ifnes "a", "b"; .byte 10; .endif
.if %rsp == %rsp; .byte 11; .endif; .iflt -1; .byte 12; .endif
.altmacro
.macro joined first, second
.ascii "first&second"
.endm
joined %1+2, <a, b!>>
.macro looping
LOCAL again
again: jmp again
.endm
looping; looping
.noaltmacro
.end
ignored
EOF

# The characters that open a block comment also occur in strings and in line comments.
assert_same <<'EOF'
.ascii "/* text"
nop # /* not opened
.byte '/', '*'; .ascii "\"/*" /* opened
.error "in the comment" */
ret
EOF
