#!/bin/bash
# Notes that the assembler and the compiler driver add do not displace a flat image.
# shellcheck source=tests/link/helpers.bash
. "$(dirname "$0")/helpers.bash"

echo 'OUTPUT_FORMAT(binary) SECTIONS { . = 0x7c00; .text : { *(.text) } }' >orphan.ld
echo 'SECTIONS { .text : { *(.text) } .id : { *(.note.gnu.build-id) } }' >placed.ld
for bits in 32 64; do
    assemble noted '.globl _start; _start: nop; .word _start' --$bits -mx86-used-note=yes
    "$LODE" ld noted.o -N -Ttext 0x7c00 --oformat binary --build-id -o direct 2>messages
    "$LODE" ld noted.o -N -Ttext 0x7c00 -o elf 2>messages
    objcopy -O binary elf converted
    for image in direct converted; do
        assert_output ' 90 00 7c' od -An -tx1 -N3 $image
        (($(wc -c <$image) < 100))
    done

    assemble plain '.globl _start; _start: nop; .word _start' --$bits -mx86-used-note=no
    "$LODE" ld plain.o -T orphan.ld --build-id -o image
    assert_output ' 90 00 7c' od -An -tx1 image
    "$LODE" ld plain.o -T placed.ld --oformat binary --build-id=0x41424344 -o image
    grep -q ABCD image
    assert_error "would lose the relocations of section '.text'" "$LODE" ld -r plain.o --oformat binary
done
