#!/bin/bash
# SFrame tables merge into one, with the rows that GNU ld gives each live function.
# shellcheck source=tests/link/helpers.bash
. "$(dirname "$0")/helpers.bash"

echo 'inline int twice(int value) { volatile int copy[40] = {value}; return 2 * copy[0]; }' >common.h
flags=(-x c++ -fPIC -ffunction-sections -include common.h "-Wa,--gsframe")
object first 'int get_external(); __attribute__((visibility("hidden"))) int get_unused() { return 1; }
int get_first() { return twice(get_external()); }' "${flags[@]}"
object second '[[gnu::cold]] int get_second() { return twice(2); }' "${flags[@]}"

# Prints each function's name and rows, without addresses. The PLT's functions have no name.
list_rows() {
    local address name
    nm --defined-only "$1" | grep -i ' [tw] ' | sort -k3 | while read -r address _ name; do
        echo "$name"
        readelf --sframe "$1" | sed -n "/pc = $(printf '0x%x' $((16#$address))),/,/^\$/p" | cut -c22- | tail -n +2
    done
}

ld.bfd -shared --gc-sections first.o second.o -o expected.so
"$LODE" ld -shared --gc-sections --emit-relocs first.o second.o -o direct.so
"$LODE" ld -r first.o second.o -o combined.o
"$LODE" ld -shared --gc-sections combined.o -o relinked.so
ld.bfd -shared --gc-sections combined.o -o gnu_relinked.so
assert_match 'sp\+' list_rows expected.so
for library in direct.so relinked.so gnu_relinked.so; do
    diff <(list_rows expected.so) <(list_rows $library)
done
assert_match GNU_SFRAME readelf -l direct.so
assert_match 'Num FDEs: 5$' readelf --sframe direct.so # Three functions, the PLT's header and its entries
readelf --sframe direct.so | grep -o 'pc = 0x[0-9a-f]*' | sort --check

# A version 2 table with one function and one row, CFA = SP + 8, is converted.
make_table() {
    assemble old ".text; .globl get_old; get_old: ret
.section .sframe, \"a\"
.short 0xdee2; .byte $1, 0, 3, 0, -8, 0; .long 1, 1, $2, 0, 20
.long get_old - ., 1, 0, 1, 0
.byte 0, 3, 8"
}
make_table 2 3
"$LODE" ld -shared old.o -o old.so
assert_match SFRAME_VERSION_2 readelf --sframe old.so
"$LODE" ld -shared second.o old.o -o mixed.so
for library in old.so mixed.so; do
    assert_match "^ +$(nm $library | sed -n 's/ T get_old//p') +sp\\+8 " readelf --sframe $library
done
make_table 2 2
assert_error "section '.sframe' is not a valid SFrame table" "$LODE" ld -shared old.o
make_table 9 3
assert_error "SFrame version 9" "$LODE" ld -shared old.o
"$LODE" ld -shared old.o second.o --discard-sframe
assert_no_match "SFRAME|sframe" readelf -lS a.out
