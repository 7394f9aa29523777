#!/bin/bash
# The options that change the layout, beside GNU ld.
# shellcheck source=tests/link/helpers.bash
. "$(dirname "$0")/helpers.bash"

assemble items '.globl _start; _start: ret
    .section .item.c, "a"; .balign 2; .ascii "c"
    .section .item.a, "a"; .ascii "a"
    .section .item.b, "a"; .balign 4; .ascii "b"'
assemble more '.section .item.a, "a"; .ascii "A"; .section .rodata; .byte 1; .data; .byte 2'
echo 'SECTIONS { .text 0x1000 : { *(.text) } .items : { *(.item.*) } }' >items.ld

# assert_order ORDER ARGUMENTS...
assert_order() {
    "$LD" items.o "${@:2}"
    assert_output "$1" get_section_text a.out .items
}

check_sorting() {
    assert_order cab -T items.ld
    assert_order abc -T items.ld --sort-section=name
    assert_order bca -T items.ld --sort-section alignment
    sed 's/(\.item\.\*)/(SORT_NONE(.item.*))/' items.ld >unsorted.ld
    assert_order cab -T unsorted.ld --sort-section=name

    echo '.items : { *(.item.b); *(.item.a) } /* comment } */' >ordering
    assert_order bac -T items.ld --section-ordering-file ordering
    echo '.rodata : { *(.item.b) *(.item.c) *(.item.a) }' >ordering
    "$LD" items.o --section-ordering-file ordering
    assert_output bca get_section_text a.out .rodata
    echo '.absent : { *(.item.b) }' >ordering
    assert_error .absent "$LD" items.o --section-ordering-file ordering

    assert_order cab -dT items.ld
    assert_order abc -dT items.ld --sort-section=name
    echo 'ASSERT(0, "unused")' >failing.ld
    assert_order cab --default-script=failing.ld -T items.ld

    assemble commons '.comm middle, 4, 4; .comm small, 1, 1; .comm large, 16, 16'
    "$LD" items.o commons.o --sort-common=descending
    assert_output "large middle small" list_commons
    "$LD" items.o commons.o --sort-common=ascending
    assert_output "small middle large" list_commons
}
list_commons() {
    nm -n a.out | grep -oE 'small|middle|large' | xargs
}
each_ld check_sorting

count_sections() {
    readelf -SW a.out | grep -cF " $1 "
}
check_unique() {
    "$LD" items.o more.o
    assert_output 1 count_sections .item.a
    "$LD" items.o more.o --unique
    assert_output 2 count_sections .item.a
    "$LD" -r items.o more.o --unique='.item.*'
    assert_output 2 count_sections .item.a
    assert_order cb more.o -T items.ld --unique=.item.a
    assert_output 2 count_sections .item.a

    assemble group '.section .text.f, "axG", @progbits, f, comdat; .globl f; f: ret'
    "$LD" -Ur group.o
    assert_match COMDAT readelf -g a.out
    "$LD" -r group.o --force-group-allocation
    assert_no_match COMDAT readelf -g a.out
}
each_ld check_unique

check_segments() {
    "$LD" items.o --image-base=0x800000
    assert_match 'LOAD +0x0+ 0x0+800000' readelf -lW a.out
    "$LD" items.o more.o -Trodata-segment=0x900000
    assert_match '\.rodata +PROGBITS +0+900000' readelf -SW a.out
    assemble large '.section .lrodata, "al"; .byte 1'
    "$LD" items.o large.o -Tldata-segment=0xa00000
    assert_match '\.lrodata +PROGBITS +0+a0[01]000' readelf -SW a.out
    "$LD" items.o more.o -z separate-code --rosegment
    assert_output 1 grep -cE 'LOAD.* R +0x' <(readelf -lW a.out)
    "$LD" items.o more.o -N --no-omagic
    assert_no_match RWE readelf -lW a.out

    "$LD" items.o more.o -z nosectionheader
    assert_match 'Number of section headers: +0$' readelf -h a.out
    assert_no_match '\.comment|\.symtab' strings a.out
    assert_error nosectionheader "$LD" -r items.o -z nosectionheader

    echo 'SECTIONS { .text 0x1000 : { *(.text) } .items 0x1000 : { *(.item.*) } }' >overlap.ld
    assert_error overlaps "$LD" items.o -T overlap.ld
    "$LD" items.o -T overlap.ld --no-check-sections
    "$LD" items.o -T items.ld --warn-section-align 2>messages
    assert_match 'warning: .*start of section.* by [37]' cat messages
}
each_ld check_segments

object hello 'int puts(const char *); int main(void) { return puts("hello") < 0; }'
for option in -znosectionheader --rosegment --sort-section=name --sort-section=alignment --unique \
    -znocombreloc --traditional-format; do
    for kind in -pie -static; do
        # The C library's own tables must stay contiguous.
        [[ $option$kind == --unique-static ]] && continue
        gcc -B"$TOOLS" hello.o $kind -Wl,$option -o program
        assert_output hello ./program
    done
done

check_splitting() {
    assemble part '.quad _start; .quad _start'
    "$LD" -r items.o part.o part.o --split-by-file -o split.o
    assert_output ".text .text.0 .text.1" xargs < <(size -A split.o | grep -o '^\.text\S*')
    "$LODE" ld split.o
    assert_match '^\.text +33 ' size -A a.out
    "$LD" -r items.o part.o part.o --split-by-reloc=3 -o split.o
    assert_output ".text 17 .text.0 16" xargs < <(size -A split.o | awk '/^\.text/ { print $1, $2 }')
}
each_ld check_splitting
assert_error "require -r" "$LODE" ld items.o --split-by-file

check_mri_script() {
    # shellcheck disable=SC2016 # a hexadecimal number
    printf '%s\n' '* a comment' 'CHIP 68000' 'sect .text=$1000' 'SECT .data,2000h' 'ORDER .text,.item.b .data' \
        'ALIGN .item.b=256' 'ALIAS .item.b,.item.c' 'PUBLIC limit=10' 'LOAD more.o' 'NAME image' END >layout.mri
    "$LD" items.o -c layout.mri
    assert_output bc get_section_text image .item.b
    assert_output ".text 4096 .item.b 4352 .data 8192" \
        xargs < <(size -A image | awk '/^\.(text|item\.b|data) / { print $1, $3 }')
    assert_output 10 get_address image limit
}
each_ld check_mri_script
printf 'BASE 0\r\nFORMAT S\r\n' >layout.mri
assert_error "layout.mri:2: error: the MRI command 'FORMAT'" "$LODE" ld items.o -c layout.mri

check_spilling() {
    assemble parts '.irp part, a, b, c, d, e; .section .part.\part, "a"; \part: .fill 6, 1, 1; .endr
        .section .part.f, "a"; f: .byte 1; .text; .quad a, e'
    cat >banks.ld <<<'MEMORY { rom : ORIGIN = 0x100, LENGTH = 99  one : ORIGIN = 0x1000, LENGTH = 16
        two : ORIGIN = 0x2000, LENGTH = 8  three : ORIGIN = 0x3000, LENGTH = 64 }
        SECTIONS { .text : { *(.text) } >rom  .one : { *(.part.*) } >one  .two : { *(.part.*) } >two
            .three : { BYTE(2) *(SORT(.part.*)) end = .; } >three /DISCARD/ : { *(.note.*) } }'
    assert_error one "$LD" parts.o -T banks.ld
    "$LD" parts.o -T banks.ld --enable-non-contiguous-regions --enable-non-contiguous-regions-warnings 2>messages
    assert_match 'warning: .*\.part\.d' cat messages
    assert_output "1000 a 1006 b 2000 c 3001 d 3007 e 300d f 300e end" \
        xargs < <(nm -n a.out | sed -E 's/^0+//; s/ . / /')
    assert_match ' 00100000 00000000 07300000' readelf -x .text a.out
}
each_ld check_spilling
sed -i 's/LENGTH = 64/LENGTH = 8/' banks.ld
assert_error "'.three' does not fit" "$LODE" ld parts.o -T banks.ld --enable-non-contiguous-regions

check_garbage_collection() {
    assemble roots '.globl _start; _start: .quad __start_table; .weak __start_table
        .section table, "a"; .ascii "entry"
        .section .text.visible, "ax"; .globl visible; visible: ret
        .section .text.hidden, "ax"; .globl hidden; .hidden hidden; hidden: ret'
    "$LD" roots.o --gc-sections --gc-keep-exported
    assert_match visible nm a.out
    assert_no_match hidden nm a.out
    assert_output entry get_section_text a.out table
    "$LD" -r roots.o --gc-sections --gc-keep-exported
    assert_match visible nm a.out
    "$LD" roots.o --gc-sections -z start-stop-gc --print-gc-sections --no-print-gc-sections 2>messages
    assert_no_match ' table ' readelf -SW a.out
    assert_no_match removing cat messages
}
each_ld check_garbage_collection
