#!/usr/bin/env bash
# An object with more sections than 16 bits can number.
# shellcheck source=tests/common.sh
source "$(dirname "$0")/../common.sh"

awk 'BEGIN {
    for (n = 1; n < 40000; n++)
        printf ".section .text.f%d,\"ax\"\n.globl f%d\nf%d: l%d: inc %%eax; jmp f%d\n", n, n, n, n, n + 1
    print "f40000: ret\n.text\n.globl main\nmain: xor %eax, %eax; jmp l39990"
}' | as --noexecstack -o many.o
"$LODE" ld -r many.o -o joined.o
readelf -h joined.o | grep -q 'Number of section headers: *0 (80'
objdump -t joined.o | grep -q '\.text\.f39999.* f39999$'
gcc -fuse-ld=bfd joined.o -o program
assert_exit_status 10 ./program
