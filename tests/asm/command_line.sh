#!/usr/bin/env bash
# NASM's command line.
# shellcheck source=tests/asm/helpers.bash
source "$(dirname "$0")/helpers.bash"

NASM=$("$LODE" --tool-dir)/nasm
"$NASM" -v | grep -q '^NASM version 2.16.03 .*lode'
"$NASM" -hf >help
grep -q -- -Ox help
grep -q elf64 help

mkdir include
echo 'db 1' >include/first.inc
echo 'db 2' >'include/se cond$.inc'
printf '%%include "se cond$.inc"\ndb A\n%%ifdef B\ndb B\n%%endif\n' >main.asm
options=(-Iinclude -P first.inc -DA=3 -d B=4 -UB --before 'db 0')
same_as_nasm "${options[@]}" <main.asm

# The output's name, options after the source, and three other places for options.
"$NASM" main.asm "${options[@]}"
cmp expected main
printf -- '-Iinclude -P first.inc\r\n-DA=3\r\n' >words
printf -- '--before\ndb 0\n' >lines
"$NASM" @words -@ lines main.asm -o got
cmp expected got
NASMENV='!-felf32!-Iinclude!-DA=1' "$NASM" main.asm
readelf -h main.o | grep -q ELF32

same_as_nasm -E -Iinclude -DA=3 <main.asm
"$NASM" "${options[@]}" -M -MP -MQ 'a b.o' main.asm >got
nasm "${options[@]}" -M -MP -MQ 'a b.o' main.asm | diff - got

# NASM leaves the included files out here.
"$NASM" "${options[@]}" -MD -o main.bin main.asm
assert_output 'main.bin : main.asm include/first.inc include/se\ cond$$.inc' cat main.bin.d
assert_output 'main : main.asm se\ cond$$.inc' "$NASM" -MG main.asm

assert_error "does not write the format 'aout'" "$NASM" -f aout main.asm
assert_error "did you mean '--prefix'" "$NASM" --prefx _ main.asm
assert_error 'one source file' "$NASM" main.asm input.asm
assert_error 'would overwrite the input' "$NASM" "${options[@]}" main.asm -o ./main.asm
assert_error 'would overwrite the input' "$NASM" "${options[@]}" main.asm -l include/first.inc
assert_error 'cannot write' "$NASM" "${options[@]}" main.asm -o missing/out
assert_error 'would overwrite the input' "$NASM" "${options[@]}" main.asm -Z include/first.inc
assert_error 'unrecognized option' "$NASM" -Z include/first.inc --unknown include/first.inc
assert_output 'db 1' cat include/first.inc
