#!/usr/bin/env bash
# Flat images: origins, several sections, maps, Intel hex and S-records.
# shellcheck source=tests/asm/helpers.bash
source "$(dirname "$0")/helpers.bash"

same_as_nasm <<'EOF'
org 0x7c00
start: mov si, text
jmp 0:start
text: db 'boot'
times 510 - ($ - $$) db 0
dw 0xaa55
EOF

cat >sections.asm <<'EOF'
[map all map.txt]
org 0x100
LIMIT equ 9
main: call moved
dw section.ram.start, section.ram.vstart, buffer, last
section .bss
buffer: resb 10
section last follows=.data align=16
last: db 4
section ram vstart=0x8000
moved: jmp main
section .data
db 1, 2, 3
section high start=0x10200
db 5
section stack nobits vfollows=ram valign=256
resb 16
EOF
for format in bin ith srec; do
    nasm -f $format sections.asm -o image && mv image expected && mv map.txt expected.txt
    "$LODE" as -f $format sections.asm -o image
    cmp expected image
    diff expected.txt map.txt
done

rejects "but '.text' reaches to 0x4" <<<$'dd 1\nsection b start=2\ndb 1'
rejects 'no section' <<<'section b follows=missing'
rejects 'circle' <<<$'section a follows=b\nsection b follows=a'
rejects "cannot refer to 'puts'" <<<$'extern puts\ncall puts'
rejects 'the limit is 4 GiB' <<<$'db 1\nsection b start=0x200000000\ndb 1'

# Chains of follows=, also to a section that the follower would otherwise take along.
same_as_nasm <<'EOF'
section a follows=b
db 1
section b follows=e
db 2
section c
db 3
section d
db 4
section e follows=d
db 5
section f vfollows=g
dw $
section g vfollows=a
dw $
EOF
