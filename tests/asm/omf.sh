#!/usr/bin/env bash
# -f obj
# shellcheck source=tests/asm/helpers.bash
source "$(dirname "$0")/helpers.bash"

same_in obj </dev/null
same_in obj <<<$'start: jmp start\ndw start'
same_in obj <<<$'early: nop\nsegment code\ndw early\nsection .data\ndw data'

# A DOS program, with a group that is declared before some of its segments.
same_in obj <<'EOF'
segment data align=16 class=DATA
group dgroup stack bss data
message: db "hello", 13, 10, "$"
pointer: dw message, seg message, message wrt data, dgroup
         dd message
         resb 3
         db 1, ?, 2
         times 3 resw 2
         dw 2 dup (7, ?)
         dw start - $
segment code class=CODE overlay=first private
global message, start, limit
extern print, exit:wrt dgroup, unused
..start:
start:  mov ax, data
        mov ds, ax
        mov ax, seg message
        mov sp, stack_top
        mov dx, [message + 2]
        mov [es:print wrt code], bx
        call print
        call far later
        call later
        jmp code:start
        jz print
        call exit
        mov ax, screen
        align 4
segment more common align=256
later:  retf
segment bss
buffer: resb 100
        alignb 16
segment stack stack
        resb 64
stack_top:
segment screen absolute=0xb800
cursor: resw 1
limit equ 0x1234
EOF

same_in obj <<'EOF'
common near_one 2:near
common far_one 10:far
extern between
common elements 10:far 5
common large 0x12345:wrt data
common huge 0x1234567
common medium 200:2:wrt data
segment data
dw near_one, between, large, medium
EOF

same_in obj <<'EOF'
uppercase
import startup wsock32.dll
import select wsock32.dll WSAAsyncSelect
import seventh other.dll 7
export plain
export plain renamed 12 resident parm=3 nodata
segment text use32 flat class=code
extern startup
global plain
plain: call [startup]
       call startup
       call word startup
       push plain
segment other use32 align=8
extern select
..start: mov eax, select
       dq plain
EOF

# Records that continue, indexes of two bytes, and offsets beyond 64 KiB.
same_in obj <<'EOF'
%assign index 0
%rep 300
    extern external_%[index]
    segment segment_%[index] class=class_%[index]
    dw external_%[index]
    %assign index index + 1
%endrep
segment full
    resb 0x10000
segment long_one use32
%rep 300
    global public_%[index]
    public_%[index]: db 1
    times 70 dd public_%[index]
    %assign index index + 1
%endrep
segment mixed
%rep 300
    call external_1
    call dword external_2
    dw external_3, external_4
%endrep
EOF

# NASM gives 0 for the segment of a label in an absolute segment.
assemble obj <<<$'segment screen absolute=0xb800\ncursor: resw 1\nsegment code\nmov dx, seg cursor'
shows 'ba 00 b8' od -An -v -tx1 -w1000 got

# With a make rule, the object records its inputs. NASM 2.16.01 fails on this.
assemble obj -MD rule <<<'nop'
shows ' 88 11 00 c0 e9 ' od -An -v -tx1 -w1000 got
assemble obj -MD rule <<<'%pragma obj nodepend'
mv got without_inputs
assemble obj </dev/null
cmp got without_inputs

rejects "is not an attribute of an OMF segment" -f obj <<<'segment code para'
rejects "which is not a segment" -f obj <<<'group dgroup missing'
rejects "is already defined" -f obj <<<$'code: nop\nsegment code'
rejects "'seg' takes a label or an external" -f obj <<<'dw seg 5'
rejects "'missing' is neither" -f obj <<<$'extern f:wrt missing\ndw f'
rejects "does not divide" -f obj <<<'common block 10:far 3'
rejects "exceeds OMF's limits" -f obj <<<'segment code align=8192'
rejects "relocation" -f obj <<<'here: db here'
rejects "does not write 'borland' debugging information" -f obj -g <<<'nop'
