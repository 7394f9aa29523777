#!/usr/bin/env bash
# Single-line macros, pasting, strings and the built-in functions.
# shellcheck source=tests/asm/helpers.bash
source "$(dirname "$0")/helpers.bash"

same_as_nasm <<'EOF'
%define twice(x) (2*(x))
%define late value
%assign value 3
%xdefine early value
%assign value value+1
db late, early, twice(late+1)
%idefine Shout 7
db SHOUT, shout
self equ 5
%define self self+1
db self
%define pick(a) 1
%define pick(a,b) 2
db pick(x), pick(x,y), pick({x,y})
%define rest(a,b+) a %, b
db rest(1), rest(1,2,3)
%define number(=n) n
%define quoted(&text) text
db quoted(number(6*7))
%undef late
%ifndef late
db 'gone'
%endif
%defalias other value
%assign other 9
db value
EOF

same_as_nasm <<'EOF'
%assign n 2
%define reg2 bx
%define join(a,b) a %+ b
mov ax, reg %+ n
mov ax, join(reg, n)
mov ax, reg%[n]
%macro exponent 2
    dd %1e+%2
%endmacro
exponent 1, 10
EOF

same_as_nasm <<'EOF'
%defstr text one  two
%strcat both text, "'", `\n`
%strlen size both
%substr middle both 2, -3
%deftok tokens '1 + 2'
db both, size, middle, tokens
db %eval(1+1, 2*3), %abs(-4), %count(a,b,c), %cond(0, 1, 2), %sel(2, 7, 8)
db %num(255, 4, 16), %str(a+b), %strcat('a', b), %strlen('abc'), %substr('hello', 2, 3)
db %tok('4+4'), %isdef(text), %isnnum(x), %isidn(a,a), %is(1 > 2)
db __?FILE?__, __LINE__, __BITS__, __NASM_VER__
EOF
gives '00 03 10 02' <<<'dd __NASM_VERSION_ID__'

VARIABLE='set' same_as_nasm <<'EOF'
%defstr home %!VARIABLE
%ifenv VARIABLE
db home
%endif
EOF

# What NASM added after 2.16.01, with the bytes that 2.16.03 gives.
gives '02 03 04 03 07 06 07 0b 01 02' <<'EOF'
%define next(x) x+1
%define sum(x,y) x+y
%define list(x) x
db %map(next,1,2,3), %map(sum::2,1,2,3,4), %map(sum:(5),1,2), %map(sum:(5):1,6), %map(list,{1,2})
EOF
assemble bin <<'EOF'
%define show(=a/ux, =b/X, =c/b) %str(a b c)
db %str(%hex(255,-1)), ' ', %num(255,0,-16), ' ', %num(5,4,-2), ' ', show(-2,-255,9)
EOF
assert_output '0xff,0xffffffffffffffff 0xff 0b0101 0xfffffffffffffffe -0XFF 0b1001' cat got
rejects 'do not make groups of 2' -E <<<$'%define sum(x,y) x+y\n%map(sum::2,1,2,3)'
rejects "there is no macro 'sum'" -E <<<'%map(sum,1)'
rejects "'z' names no radix" <<<'%define show(=a/z) a'

# A long list grows in place, until one of its names becomes a macro.
same_as_nasm <<'EOF'
%push
%assign i 0
%define twice(x) x, x
%xdefine list first
%xdefine %$list 0
%rep 60
    %assign i i + 1
    %xdefine list list, twice(i), name
    %xdefine list i, list %+ i
    %xdefine %$list %$list+i
    %if i == 30
        %define first 7
    %elif i == 31
        %undef first
        %idefine NAME33 pasted
    %endif
%endrep
%defstr text list %$list
db text
%pop
EOF

# Unused numbers are collected during %rep. Those in macros, arguments and kept lines survive.
same_as_nasm <<'EOF'
%assign early 1000001
%xdefine pair early, early
%assign early 1000002
%macro count 1-2 early
    %assign i 0
    %rep 40000
        %assign i i + 1
        %if i % 9999 == 0
            dd i + end, %1, %2, 1 %+ i
        %endif
        %ifidn i, 35000
            db 1
        %endif
    %endrep
%endmacro
%assign early 1000003
count %eval(early + 1)
dd pair
end:
EOF

# Long lists that grow through %[...]: at either end, by pasting, and with an element that becomes a macro.
same_as_nasm <<'END'
%define last(a, b+) b
%xdefine list 0, later
%assign i 0
%rep 300
%assign i i + 1
%xdefine list %[list], i
%xdefine list i, %[list]
%endrep
%xdefine list %[list]7
%xdefine list last(%[list])
%define later 9
%xdefine list %[list], 5
dd list
END
