; A source for the tests of debugging information: lines in two files, in macros and far apart,
; and labels of every type.
%use smartalign
extern outside
global start, exported

struc pair
    .first  resd 1
    .second resw 1
endstruc

%macro twice 1+
        %1
        %1
%endmacro

%macro quietly 1+.nolist
        %1
%endmacro

section .text
start:  xor eax, eax
.again: twice inc eax
        quietly dec ecx
        jnz .again
        align 16
padded: times 40 nop
%include "part.inc"
%rep 3
        call outside
%endrep
        rep
%line 5000
        ret

section .data
bytes:  db "text"
words:  dw 1, 2
exported: dd 3
real:   dd 1.5
double: dq 1.5
extended: dt 1.5
called: twice dd 4
untyped:
length  equ $ - bytes

section .bss
buffer: resq 4
vectors: reso 2
