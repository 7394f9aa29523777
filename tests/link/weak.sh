#!/bin/bash
# A weak function that nothing defines has address zero, though calls to it have a PLT entry.
# shellcheck source=tests/link/helpers.bash
. "$(dirname "$0")/helpers.bash"

object main 'int absent(void) __attribute__((weak)); int main(void) { return absent ? absent() : 3; }' -fno-pic
link_with gcc -no-pie main.o
assert_exit_status 3 ./program

# An offset from a movable address cannot give zero.
assemble address '.globl _start; .weak absent; .hidden absent; _start: lea absent(%rip), %rax'
assemble address32 '.globl _start; .weak absent; .hidden absent
    _start: lea absent@GOTOFF(%ebx), %eax' --32
assemble branch '.globl _start; .weak absent; .hidden absent; _start: call absent' --32
for kind in -pie -shared; do
    assert_error "undefined weak symbol" "$LODE" ld $kind address.o
    assert_error "undefined weak symbol" "$LODE" ld $kind address32.o
    "$LODE" ld $kind branch.o
done
"$LODE" ld address.o
assert_match 'lea .*# 0 ' objdump -d a.out
