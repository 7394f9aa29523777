#!/bin/bash
# A program needs no C library, and a section that is too far away is reported.
# shellcheck source=tests/link/helpers.bash
. "$(dirname "$0")/helpers.bash"

gcc -x assembler -c -o start.o - <<<$'.globl _start\n_start: mov $status, %eax; mov (%rax), %edi; mov $60, %eax; syscall\n.data\nstatus: .long 42'
"$LODE" ld start.o
assert_exit_status 42 ./a.out
assert_error "is out of range" "$LODE" ld start.o -Ttext-segment=0x200000000 -o far
[[ ! -e far ]]
