#!/bin/bash
# Of the .gnu.linkonce sections of one name, the first is kept.
# shellcheck source=tests/link/helpers.bash
. "$(dirname "$0")/helpers.bash"

for value in 1 2; do
    assemble "copy$value" ".section .gnu.linkonce.t.get_value, \"ax\"
        .globl get_value; get_value: .cfi_startproc; mov \$$value, %eax; ret; .cfi_endproc" -g
done
assemble group '.section .text.get_value, "axG", @progbits, get_value, comdat
    .globl get_value; get_value: xor %eax, %eax; ret'
assemble plain '.globl get_value; get_value: ret'
object main 'int get_value(void); int main(void) { return get_value(); }'

link_with gcc main.o copy2.o copy1.o
assert_exit_status 2 ./program
"$LODE" ld -r copy1.o copy2.o -o both.o
assert_match '^\.gnu\.linkonce\.t\.get_value +6 ' size -A both.o
link_with gcc main.o both.o group.o
assert_exit_status 1 ./program
link_with gcc main.o group.o copy1.o
assert_exit_status 0 ./program
assert_error "duplicate symbol 'get_value'" "$LODE" ld copy1.o plain.o
