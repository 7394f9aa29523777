#!/bin/bash
# The parts of the script language that the random comparison in layout_test.py cannot cover: errors,
# and the results that differ from GNU ld's on purpose.
# shellcheck source=tests/link/helpers.bash
. "$(dirname "$0")/helpers.bash"

as -mx86-used-note=no -o parts.o <<'END'
.globl first, unused
first: .byte 1
.section .text.unused,"ax"
unused: .byte 2
.data
.balign 64
.quad first
.section .debug_ranges
.quad 0
END

# link_script TEXT [OPTIONS...]: makes ./program.
link_script() {
    echo "$1" >script.ld
    "$LODE" ld parts.o -T script.ld --no-warn-rwx-segments -o program "${@:2}"
}

get_symbol_value() {
    printf '%#x' "0x$(nm program | awk -v name="$1" '$3 == name { print $1 }')"
}

assert_error "'WORD' is not a keyword" link_script 'SECTIONS { .text : { WORD(3) } }'
assert_error "'prats.o' is not a keyword, and there is no file" link_script 'SECTIONS { .text : { prats.o } }'
assert_error "there is no output section '.dtaa'" link_script 'size = SIZEOF(.dtaa);'
assert_error "the constants are" link_script 'size = CONSTANT(PAGESIZE);'
assert_error "cannot assign to the location counter" link_script 'SECTIONS { PROVIDE(. = 1); }'
assert_error "ALIGN cannot go with" link_script 'SECTIONS { .text : ALIGN(8) ALIGN_WITH_INPUT { } }'
assert_error "both a load address and a load region" link_script 'SECTIONS { .text : AT(0) { } AT> rom }'
assert_error "only be sorted by name" link_script 'SECTIONS { .text : { SORT_BY_ALIGNMENT(*)(.text) } }'
assert_error "requires -shared or -r" link_script 'INHIBIT_COMMON_ALLOCATION'
assert_error "no space for" link_script 'PHDRS { all PT_LOAD FILEHDR PHDRS; } SECTIONS { .text : { } :all }'
assert_error "overlaps section '.data'" link_script \
    'SECTIONS { .data 0x1000 : { *(.data) } .stack 0x1004 (NOLOAD) : { . += 16; } }'
assert_error "do not converge" link_script 'SECTIONS { .text : { *(.text) . += SIZEOF(.data); }
    .data : { *(.data) . += SIZEOF(.text); } }'
assert_error "no PT_GNU_RELRO segment" link_script 'SECTIONS { . = DATA_SEGMENT_ALIGN(4K, 4K);
    .data : { *(.data) } . = DATA_SEGMENT_RELRO_END(0, .); }' --fatal-warnings

# A chain of forward references is not a cycle.
link_script "$(for index in {0..299}; do echo "link$index = link$((index + 1)) + 1;"; done) link300 = 0x100;"
assert_output 0x22c get_symbol_value link0

link_script 'SECTIONS { . = 0x1000; .text : { *(.text*) } .data : ALIGN(256) SUBALIGN(4) { *(.data) }
    .debug_ranges : { *(.debug_ranges) } data = ADDR(.data); debug = ADDR(.debug_ranges) + 1; }'
assert_output 0x1100 get_symbol_value data
assert_output 0x1 get_symbol_value debug

link_script 'SECTIONS { .text 0x1000 : { *(.text*) } .kept : { KEEP(*(.text.unused)) } }' \
    --gc-sections -e first
assert_output 0x1001 get_symbol_value unused

link_script 'SECTIONS { .image 0 : { *(*) } }' --oformat binary --strip-debug
! grep -q lode program || fail "the image contains the linker's identification"

# A pattern continues across the chunks in which a large gap is written.
link_script 'SECTIONS { .text : { *(.text) . += 9M; } =0x010203 /DISCARD/ : { *(*) } }' --oformat binary
python3 -c 'import sys; sys.stdout.buffer.write(b"\1" + b"\1\2\3" * (3 << 20))' | cmp - program

# The addresses under -r leave symbols and relocations relative to their sections.
link_script 'SECTIONS { . = 0x5000; .text : { *(.text*) } .data : { *(.data) } }' -r
readelf -SW program | grep -q '\.data  *PROGBITS  *0*5040 '
"$LODE" ld program -e first -Ttext=0x7000 -Tdata=0x9000 --oformat binary -o relinked
assert_output ' 0000000000007000' od -An -tx8 -j0x2000 -N8 relinked

object inline 'int common; __asm__(".section .text.f,\"axG\",@progbits,f,comdat\nf: ret\n.text");' -fcommon
link_script 'FORCE_COMMON_ALLOCATION FORCE_GROUP_ALLOCATION' -r inline.o
nm program | grep -q ' B common$'
readelf -g program | grep -q 'no section groups'

# No listing passes on a control character from a symbol, section, region or file name.
escape=$'\e'
objcopy --redefine-sym "unused=un${escape}used" --rename-section ".text.unused=.text.$escape" parts.o "file$escape.o"
echo "MEMORY { \"rom$escape\" (a) : o = 0, l = 1M }
      SECTIONS { \"out$escape\" : { *(\".text.$escape\") \"set$escape\" = .; } }" >script.ld
"$LODE" ld "file$escape.o" -T script.ld -M --cref -t -y "un${escape}used" --print-memory-usage -e first \
    --gc-sections --print-gc-sections --why-live='*' -o "program$escape" >listing 2>&1
grep -qF 'un\x1bused' listing
! grep -q "$escape" listing || fail "a listing contains an escape character"
