#!/usr/bin/env bash
# Listings are NASM's.
# shellcheck source=tests/asm/helpers.bash
source "$(dirname "$0")/helpers.bash"

echo '    db "included"' >part.inc
cat >listed.asm <<'EOF'
; a comment
extern outside
%macro twice 1
    %rep 2
        %1   ; dropped from the expansion
    %endrep
%endmacro
start:  mov rax, 0x1122334455667788
        jz done
        call outside
here:   twice nop
%include "part.inc"
%if 0
        skipped
%endif
        times 20 db 0
        db 3 dup (1, 2)
        align 16
[list -]
        int3
[list +]
done:   dq start
        incbin "part.inc"
section .bss
        resb 4
        times 4 resq 2
EOF
for letters in d m e; do
    nasm -f elf64 -L$letters listed.asm -l expected.lst -o expected
    "$LODE" as -f elf64 -L$letters listed.asm -l got.lst -o got
    diff expected.lst got.lst
    cmp expected got
done
