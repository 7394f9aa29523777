#!/usr/bin/env bash
# Sizes follow NASM's passes, also where those are not the smallest.
# shellcheck source=tests/asm/helpers.bash
source "$(dirname "$0")/helpers.bash"

size_of() {
    same_as_nasm
    stat -c %s got
}
assert_output 133 size_of <<<$'bits 32\njnz done\nmov eax,[ebx+K]\ntimes 124 nop\ndone:\nK equ 4'
assert_output 129 size_of <<<$'K equ 4\nbits 32\njnz done\nmov eax,[ebx+K]\ntimes 124 nop\ndone:'

# The preprocessor reads an address that the second pass moves.
same_as_nasm <<'EOF'
jmp far_off
%if $ - $$ == 2
    %error only in the first pass
%endif
%rep $ - $$
    db 7
%endrep
times 200 nop
far_off:
EOF

# Modes and the scope of local labels start afresh in each pass. A listing forces a second one.
for option in -Ox -llisting; do
    assemble bin $option <<'EOF'
bits 64
.early: mov eax, [.early]
    ret
    dw 0.1
default rel
default bnd
float up
last:
.early: mov eax, [.early]
EOF
    assert_output '8b 04 25 00 00 00 00 c3 66 2e 8b 05 fa ff ff ff' xargs < <(od -An -tx1 got)
done

# What only the first pass assembled leaves no definition or declaration behind.
write_first_pass_only() {
    printf 'jmp end\n%%if $ - $$ == 2\n%s\n%%endif\ntimes 200 nop\nend: %s\n' "$1" "$2"
}
write_first_pass_only 'stale equ 5' 'dd stale' | rejects "'stale' is not defined"
write_first_pass_only 'extern stale' 'dd stale' | rejects "'stale' is not defined" -f elf64
write_first_pass_only 'global end' '' | assemble elf64
shows ' t end$' nm got

same_as_nasm <<'EOF'
db __?PASS?__
a equ b + 1
b equ c + 1
c equ end - $$
push a
end:
EOF

for level in -O0 -O1 -Ox; do
    same_as_nasm $level <<<$'bits 32\nback: add eax, 1\njz back\njmp ahead\npush K\nahead:\nK equ 1'
done

# This looks like `align`, but pads with nothing.
gives 'eb 00' <<<$'jmp end\ntimes (((16) - (($-$$) % (16))) % (16))\nend:'

rejects 'labels still move' <<<$'size equ end - $$\ntimes !size nop\nend:'
rejects "'a' is defined in terms of itself" <<<$'a equ b + 1\nb equ a + 1'
rejects "'a' is defined in terms of itself" <<<$'a equ a\ndb a'

# A chain of forward references takes few passes, even where it uses `$` and changes sizes.
{
    echo 'push c0'
    for n in {0..2999}; do
        echo "c$n equ c$((n + 1)) + (\$ - \$\$)"
    done
    echo 'c3000 equ 0'
} | assemble bin --limit-passes 40
assert_output '68 28 23' xargs < <(od -An -tx1 got)

# A long source reuses the bytes of a line, but only while the line means the same.
{
    for change in 'bits 32' '%define ecx edx' 'bits 64' '%undef ecx' $'%macro inc 1\ndec %1\n%endmacro' \
        'section .data' 'scope:'; do
        echo "$change"
        for n in {1..900}; do
            printf 'inc ecx\ndd __LINE__\ndd $ - $$\npush %d\nmov ecx, \\\n%d\n' $((n % 7)) $((n % 3))
        done
    done
} >long.asm
(($(stat -c %s long.asm) > 256 * 1024))
same_as_nasm -f elf64 <long.asm
