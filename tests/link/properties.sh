#!/bin/bash
# GNU properties merge as in GNU ld.
# shellcheck source=tests/link/helpers.bash
. "$(dirname "$0")/helpers.bash"

for bits in -m64 -m32; do
    object full 'void _start(void) {}' $bits -fcf-protection=full -Wa,-mx86-used-note=yes
    object returns 'float twice(float x) { return 2 * x; }' $bits -fcf-protection=return -Wa,-mx86-used-note=yes
    object needy 'int needy;' $bits -fcf-protection=none -mneeded -march=x86-64-v2
    for others in "" returns.o "returns.o needy.o" "-r returns.o"; do
        read -ra words <<<"$bits -nostdlib -static -Wl,--build-id=none full.o $others"
        link_with gcc "${words[@]}"
        gcc -fuse-ld=bfd "${words[@]}" -o theirs
        diff <(readelf -n program) <(readelf -n theirs)
        diff <(readelf -l program | grep -c GNU_PROPERTY) <(readelf -l theirs | grep -c GNU_PROPERTY)
    done
done

# Properties in several sections all count, and a stack size is the largest.
assemble notes '.macro note number, type, size, value
.section .note.gnu.property, "a", @note, unique, \number
.p2align 3; .long 4, 16, 5; .asciz "GNU"; .long \type, \size; .quad \value
.endm
note 1, 0xc0000002, 4, 3
note 2, 1, 8, 0x9000
note 3, 1, 8, 0x6000'
"$LODE" ld -shared notes.o
assert_match 'IBT, SHSTK' readelf -n a.out
assert_match 'stack size: 0x9000' readelf -n a.out
