#!/bin/bash
# The options that change the symbol table, the notes and the reports, beside GNU ld.
# shellcheck source=tests/link/helpers.bash
. "$(dirname "$0")/helpers.bash"

assemble first '.globl _start, data, dropped; _start: call second; label: ret; .Ltemporary:
    .data; data: .quad label; .comm common, 8; .section .dropped, "a"; dropped: .byte 1' -L
assemble second '.globl second; second: label: ret'

list_symbols() {
    nm -j a.out | grep -vxE '_end|_edata|__bss_start' | LC_ALL=C sort | xargs
}
check_symbols() {
    printf 'data\nlabel\n' >retained
    "$LD" first.o second.o -s --retain-symbols-file retained
    assert_output "data label label" list_symbols
    "$LD" -r first.o --retain-symbols-file retained
    assert_output "data label second" list_symbols

    "$LD" first.o second.o -X -z unique-symbol
    assert_output "_start common data dropped label.0 label.1 second" list_symbols
    "$LD" first.o second.o -x --discard-none
    assert_match Ltemporary nm a.out

    echo 'SECTIONS { /DISCARD/ : { *(.dropped) } }' >discard.ld
    "$LD" first.o second.o -T discard.ld --no-strip-discarded --no-warn-rwx-segments
    assert_match 'A dropped' nm a.out

    "$LD" -r first.o -z common -o common.o
    assert_match 'COMMON +GLOBAL.* common' readelf -sW common.o
    "$LD" -r common.o -z nocommon
    assert_match 'OBJECT +GLOBAL.* common' readelf -sW a.out
}
each_ld check_symbols

# A symbol that a relocation needs stays, so the result can be linked.
"$LODE" ld -r first.o second.o --retain-symbols-file retained -o partial.o
"$LODE" ld partial.o -e 0
"$LODE" ld first.o second.o --build-id=xx
assert_match 'Build ID: [0-9a-f]{32}$' readelf -n a.out

check_reports() {
    "$LD" first.o second.o --print-map-locals --no-print-map-discarded -Map map
    assert_output 2 grep -cE '^ {16}0x[0-9a-f]{16} {8}\(local\) label$' map
    assert_no_match 'Discarded|Ltemporary' cat map
    assert_output elf32-i386 "$LD" -m elf_i386 --print-output-format
    assert_match '^ +elf_i386$' "$LD" -V
    assert_match 'z mark-plt|z now' "$LD" --target-help
    "$LD" first.o second.o --stats 2>messages
    assert_match 'total time in link: [0-9.]+' cat messages
    rm -f statistics
    "$LD" first.o second.o --stats=statistics
    local size
    size=$(wc -l <statistics)
    LD_STATS=+statistics "$LD" first.o second.o
    (($(wc -l <statistics) == 2 * size))

    "$LD" first.o second.o --build-id=0x01-02:abcd --force-exe-suffix -o program
    assert_match 'Build ID: 0102abcd$' readelf -n program
    cmp program program.exe

    object debug 'int get_value(void) { return 1; }' -g3
    "$LD" debug.o -e get_value --compress-debug-sections=zlib-gnu
    assert_match '\.zdebug_str' readelf -SW a.out
    assert_match 'DW_AT_name.*get_value' readelf -wi a.out
}
each_ld check_reports
assert_error "would replace an input" "$LODE" ld first.o second.o --stats=second.o
cp second.o copy.exe
assert_error "would replace an input" "$LODE" ld first.o copy.exe -o copy --force-exe-suffix
