#!/bin/bash
# -n and -N give GNU ld's segments.
# shellcheck source=tests/link/helpers.bash
. "$(dirname "$0")/helpers.bash"

gcc -x assembler -c -o start.o - <<<$'.globl _start\n_start: mov $60, %eax; mov value, %edi; syscall\n.data\nvalue: .long 5\n.bss\n.fill 16'
echo 'SECTIONS { . = 0x100000; .text : { *(.text) } .data : ALIGN(16) { *(.data) } .bss : { *(.bss) } }' >kernel.ld
for option in -n -N; do
    "$LODE" ld $option -T kernel.ld start.o -o ours
    ld.bfd $option -T kernel.ld start.o -o theirs 2>/dev/null
    diff <(readelf -lW ours | grep LOAD | cut -c27-) <(readelf -lW theirs | grep LOAD | cut -c27-)
    (($(stat -c%s ours) < 4096)) || fail "the file is padded to a page"
    "$LODE" ld $option start.o -o program
    assert_exit_status 5 ./program
done

# The headers are not loaded, so nothing may point at them.
object header 'extern char __ehdr_start[]; char *header(void) { return __ehdr_start; }'
assert_error "undefined reference to '__ehdr_start'" "$LODE" ld -N start.o header.o
"$LODE" ld -N --gc-sections start.o header.o
