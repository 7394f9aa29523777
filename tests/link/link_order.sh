#!/bin/bash
# SHF_LINK_ORDER sections follow their linked sections; groups are kept or discarded whole.
# shellcheck source=tests/link/helpers.bash
. "$(dirname "$0")/helpers.bash"

assemble functions '.macro function name, section, flags="ax", group=""
.section \section, "\flags", @progbits \group
\name: ret
.section metadata, "ao", @progbits, \name
.ascii "\name "
.section .unallocated, "o", @progbits, \name
.ascii "\name "
.endm
function late, .text.late
function unused, .text.unused
function early, .text.unlikely.early
function retained, .text.retained, axR
.section .text.member, "axG", @progbits, pair, comdat
member: ret
.section .data.member, "awG", @progbits, pair, comdat
other_member: .byte 0
.text
.globl _start
_start: call late; call early; call member'

print_section() {
    objcopy --dump-section "$1=contents" program copy
    cat contents
}

"$LODE" ld -r functions.o -o combined.o
for input in functions.o combined.o; do
    "$LODE" ld $input -o program
    assert_output "early late unused retained " print_section metadata
    assert_match ' AL +[1-9]' readelf -SW program
    "$LODE" ld --gc-sections $input -o program
    assert_output "early late retained " print_section metadata
    assert_output "early late retained " print_section .unallocated
    assert_match other_member nm program
done
"$LODE" ld --icf=all functions.o -o program
assert_output "early late retained " print_section metadata

# The order is that of addresses, not of the script.
echo 'SECTIONS { .high 0x3000 : { *(.text.late) } .low 0x1000 : { *(.text.retained) }
  /DISCARD/ : { *(.text.unused) } .text 0x2000 : { *(.text*) } metadata 0x4000 : { *(metadata) } }' >script
"$LODE" ld -T script --no-warn-rwx-segments functions.o -o program
assert_output "retained early late " print_section metadata

# Under -r, a flag does not spread to other sections of the same name.
assemble plain '.section same, "a"; dropped: .byte 1; .section .note.kept, "", @note; .long 0, 0, 0'
assemble flagged '.section same, "aR"; kept: .byte 2; .section .note.kept, "e", @note; .long 0, 0, 1'
"$LODE" ld -r plain.o flagged.o -o combined.o
assert_match '\.note\.kept .* E ' readelf -SW combined.o
"$LODE" ld --gc-sections functions.o combined.o -o program
assert_match ' kept' nm program
assert_no_match dropped nm program
assert_match '\.note\.kept .* 00000c ' readelf -SW program
