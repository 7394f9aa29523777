#!/bin/bash
# .tbss takes no space in its segment or in RELRO.
# shellcheck source=tests/link/helpers.bash
. "$(dirname "$0")/helpers.bash"

object main '__thread char zeros[1 << 20]; __thread int one = 1;
    int main(void) { return zeros[99999] + one; }'

check() {
    gcc "$1" main.o -Wl,-z,relro
    assert_exit_status 1 ./a.out
    readelf -lW a.out | grep -E '^ +(LOAD|GNU_RELRO|TLS) ' >segments
    while read -r type _ _ _ _ size _; do
        if [[ $type == TLS ]]; then ((size > 1 << 20)); else ((size < 1 << 14)); fi
    done <segments
    grep -q GNU_RELRO segments
}
each_linker check

# Several sections of zero-initialized TLS, which -fdata-sections gives a script, have own offsets.
object sections '__thread char first[1 << 16], second[8]; __thread int one = 1; int after = 5;
    int main(void) { first[0] = 10; second[0] = 20; first[65535] = 30;
        return first[0] + second[0] + first[65535] + one + after; }' -fdata-sections
"$LODE" ld --verbose | sed -n '/^====/,/^====/{/^====/d; s/ \.tbss\.\*//; p}' >orphans.ld
link_with gcc -no-pie sections.o -Wl,-T,orphans.ld
assert_match '\.tbss\.second' readelf -SW program
assert_exit_status 66 ./program

assemble both '.section .tdata, "awT"; .quad 1; .section .tbss, "awT", @nobits; .zero 8'
echo 'SECTIONS { .tbss : { *(.tbss) } .tdata : { *(.tdata) } }' >reversed.ld
assert_error "'.tdata' has contents, and must precede" "$LODE" ld -T reversed.ld both.o
echo 'SECTIONS { .tdata 0x100 : { *(.tdata) } .tbss 0x104 : { *(.tbss) } }' >overlapping.ld
assert_error "'.tbss' at 0x104 must follow section '.tdata'" "$LODE" ld -T overlapping.ld both.o
