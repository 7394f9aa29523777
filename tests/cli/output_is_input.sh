#!/usr/bin/env bash
# No output replaces a file that the command reads, however that file is reached.
# shellcheck source=tests/cli/helpers.bash
source "$(dirname "$0")/helpers.bash"

echo '%include "small.asm"' >outer.asm
echo 'SECTIONS { .text : { *(.text) } }' >inner.ld
echo 'INCLUDE inner.ld' >outer.ld
echo '{ global: *; };' >versions
echo small.o >objects
printf -- '-felf64\nsmall.asm\n' >options
ar rc whole.a small.o
ar rcT thin.a small.o
ln -s small.o link

while read -ra words; do
    cp "${words[-1]}" before
    assert_error 'would' "$LODE" "${words[@]}"
    cmp before "${words[-1]}"
done <<'END'
as -f elf64 outer.asm -o small.asm
as -f elf64 small.asm -l small.asm
as -f elf64 small.asm -Z small.asm
as @options -o options
as @options -Z options
as -@ options -l options
ld small.o -o link
ld small.o -Map small.o
ld small.o -T outer.ld -o inner.ld
ld small.o --version-script versions -o versions
ld -u _start whole.a -o whole.a
ld -u _start thin.a -o small.o
ld @objects -o objects
ld @objects -Map objects
build outer.asm -o small.asm
build small.o -o small.o
image small -o small
explain file small --html small
END

while read -ra words; do
    assert_error 'two outputs' "$LODE" "${words[@]}"
    [[ ! -e new ]]
done <<'END'
as -f elf64 small.asm -o new -l new
as -f elf64 small.asm -o new -MD new
ld small.o -o new -Map ./new
ld small.o -Map new --dependency-file new
END
