#!/bin/bash
# Position-independent outputs either run at any address, or are rejected.
# shellcheck source=tests/link/helpers.bash
. "$(dirname "$0")/helpers.bash"

assemble absolute '.globl rom_routine; .hidden rom_routine; rom_routine = 0x1234'
assemble caller '.globl _start; _start: call rom_routine@PLT'
for kind in -pie -shared; do
    assert_error "branches to an absolute address" "$LODE" ld $kind caller.o absolute.o
done
"$LODE" ld caller.o absolute.o
assert_match 'call +1234 ' objdump -d a.out

# shellcheck disable=SC2016 # the assembler's immediates
assemble start '.globl _start; .hidden _start; _start: mov $60, %eax; mov $9, %edi; syscall'
"$LODE" ld -shared --gc-sections start.o -o runnable.so
assert_exit_status 9 ./runnable.so

echo 'SECTIONS { .text : { *(.text) } }' >at_zero.ld
assert_error "the interpreter needs the program headers" "$LODE" ld -pie -T at_zero.ld start.o
"$LODE" ld -pie -T at_zero.ld --no-dynamic-linker --no-warn-rwx-segments start.o

# A script cannot relocate the addresses that it stores, nor do without the dynamic relocations.
link_with() {
    echo "SECTIONS { $1 } INSERT AFTER .data;" >inserted.ld
    "$LODE" ld "${@:2}" -T inserted.ld start.o
}
assert_error "inserted.ld:1" link_with '.table : { QUAD(_start) }' -pie
for value in '_start - .' 'ABSOLUTE(_start)' 'SIZEOF(.text)' 7; do
    assert_output '' link_with ".table : { QUAD($value) }" -pie --fatal-warnings
done
assert_output '' link_with '.table : { QUAD(_start) }' --fatal-warnings
echo 'SECTIONS { .table : { QUAD(_start) } }' >table.ld
assert_error "gets no relocation" "$LODE" ld -r --fatal-warnings -T table.ld start.o
assemble pointer '.data; .quad _start'
assert_error "discards '.rela.dyn'" link_with '/DISCARD/ : { *(.rela.*) }' -pie pointer.o
assert_output '' link_with '/DISCARD/ : { *(.rela.*) }' -pie
