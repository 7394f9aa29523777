#!/usr/bin/env bash
# Multi-line macros, %rep, conditions and contexts.
# shellcheck source=tests/asm/helpers.bash
source "$(dirname "$0")/helpers.bash"

same_as_nasm -f elf64 <<'EOF'
%macro bytes 1-*
    %rep %0
        db %1
        %rotate 1
    %endrep
    db %{-1:1}
%endmacro
bytes 1, 2, 3
%macro defaults 1-3 20, 30
    db %0, %1, %2, %3
%endmacro
defaults 1
here: defaults 1, 2
%macro greedy 2+
    db %2
    %1
%endmacro
greedy {mov eax, 1}, 4, 5, 6
%macro unless 1
    j%-1 %%over
    nop
%%over:
%endmacro
unless z
unless NC
%macro named 0
%00.inner: db 1
%endmacro
outer named
%macro add 2
    add %1, %2
    inc %1
%endmacro
add eax, 1
%macro maker 1
    %macro %1 0
        %defstr name %?
        db name
    %endmacro
%endmacro
maker made
made
%unmacro add 2
add eax, 2
%macro early 1
    %if %1
        %exitmacro
    %endif
    db 'late'
%endmacro
early 1
early 0
EOF

same_as_nasm -f elf64 <<'EOF'
%assign i 0
%rep 100
    %if i == 3
        %exitrep
    %elif i & 1
        db 'odd'
    %else
        db 'even'
    %endif
    %assign i i+1
%endrep
%push outer
%$start:
%define %$x 1
%push inner
%ifctx inner
    jmp %$$start
    db %$$x
%endif
%pop inner
%pop
%push
%stacksize flat64
%assign %$localsize 0
%arg first:qword, second:dword
%local temporary:word
mov rax, [first]
mov [temporary], ax
db %$localsize
%pop
EOF

# The standard macros use up the same numbers as NASM's, which shows in the names of local labels.
same_as_nasm -f elf64 <<'EOF'
%macro mark 0
%%here:
%endmacro
section .data
mark
align 4
mark
struc pair
.a: resd 1
alignb 8
.b: resq 1
endstruc
istruc pair
at .a, dd 1
at pair.b, dq 2
iend
mark
%use smartalign
%use masm
align 16
incbin "input.asm", 0, 4
mark
EOF

# A remembered condition follows every macro that it rests on.
same_as_nasm <<'EOF'
%define has(x) (flags & bit_ %+ x)
%assign bit_a 1
%define bit_b other
%assign other 2
%macro test 1
    %if has(%1)
        db 1
    %else
        db 0
    %endif
%endmacro
%assign flags 0
%rep 8
    test a
    test b
    %assign flags flags+1
    %if flags == 4
        %assign other 1
    %elif flags == 6
        %define has(x) (flags & bit_ %+ x) == 0
    %endif
%endrep
EOF

# NASM hides an error in %elif. A condition that is not evaluated has none.
rejects "'never_defined' is not defined" <<<$'%if 0\n%elif never_defined\n%else\n%endif'
rejects "'later' is not defined before" <<<$'%if 0\n%elif later\n%endif\nlater equ 1'
rejects 'two texts with a comma' <<<$'%if 0\n%elifidn a\n%endif'
gives 01 <<<$'%if 1\ndb 1\n%elif 1+\n%endif\n%if 0\n%if 0\n%elif 1+\n%endif\n%endif'

gives '03 02 01' <<'EOF'
%rmacro down 1
    %if %1 > 0
        db %1
        down %1-1
    %endif
%endmacro
down 3
EOF

# A misspelt conditional is an error in a skipped branch too.
rejects "no directive '%elifdefined'" <<<$'%if 0\n%elifdefined X\ndb 3\n%endif'
for directive in '%elseif 1' '%elsif 1' %els; do
    for truth in 0 1; do
        rejects "no directive '${directive% *}'" <<<"%if $truth"$'\n'"$directive"$'\ndb 3\n%endif'
    done
done
rejects "no directive '%ifdefined'" <<<$'%ifdefined X\ndb 1\n%else\ndb 2\n%endif'
rejects "did you mean '%elif'" <<<$'%if 0\n%else if 0\ndb 1\n%endif'
rejects "after '%else', found 'db'" <<<$'%if 0\n%else db 1\n%endif'
gives 01 <<<$'%if 0\n%else NOT_ZERO\ndb 1\n%endif ; comment'
also_says '[-w+pp-trailing]'
# Conditionals of a later NASM nest, as long as they are skipped.
gives 02 <<<$'%if 0\n%iffile "a"\n%eliffile "b"\n%else\ndb 1\n%endif\n%else\ndb 2\n%endif'

# %rotate uses all 64 bits of its count.
gives '02 03 01' <<'END'
%macro rotate_and_emit 3
%rotate 0x100000000
db %1
%rotate 0x7fffffffffffffff
db %1
%rotate -0x8000000000000000
db %1
%endmacro
rotate_and_emit 1, 2, 3
END
