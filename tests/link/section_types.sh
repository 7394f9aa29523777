#!/bin/bash
# Sections that cannot simply be concatenated are converted, combined or rejected.
# shellcheck source=tests/link/helpers.bash
. "$(dirname "$0")/helpers.bash"

# CREL gives the same output as REL or RELA.
echo '#include <stdio.h>
static const char *const names[] = {"one", &"two"[1]};
static __thread int calls = 1;
int main(int count, char **) { return puts(names[count]) < 0 || calls++ != 1; }' >main.c
for bits in -m64 -m32; do
    clang $bits -std=c23 -g -fPIC -c main.c
    link_with gcc $bits main.o -Wl,--gc-sections
    mv program expected
    clang $bits -std=c23 -g -fPIC -c -Wa,--crel,--allow-experimental-crel main.c
    assert_match '\.crel\.text' readelf -SW main.o
    link_with gcc $bits main.o -Wl,--gc-sections
    cmp expected program
    gcc -B"$TOOLS" $bits -r main.o -o combined.o
    gcc $bits combined.o -o program
    assert_output wo ./program
done
assert_error "main.c:4" "$LODE" ld main.o

# .zdebug sections are decompressed and renamed.
gcc -g3 -gz=none -c main.c
link_with gcc main.o
mv program expected
objcopy --compress-debug-sections=zlib-gnu main.o
assert_match '\.zdebug_macro' readelf -SW main.o
link_with gcc main.o
cmp expected program

# The dictionaries of .ctf sections become an archive, which can be an input again.
for name in first second third; do
    object $name "struct ${name}_type { int field; } $name;" -gctf
done
"$LODE" ld -r first.o second.o -o combined.o
"$LODE" ld -shared combined.o third.o
for name in first second third; do
    assert_match "struct ${name}_type" objdump --ctf a.out
done

# A string table of other sections is kept.
assemble stabs '.globl _start; _start: ret' --gstabs
"$LODE" ld stabs.o
assert_match 'SO .*standard input' objdump --stabs a.out

link_section_type() {
    assemble typed ".section .typed, \"$2\", @$1; .byte 1"
    "$LODE" ld stabs.o typed.o "${@:3}"
}
assert_error "typed.o: error: section '.typed' has the unknown type 0x40000099" link_section_type 0x40000099 ""
assert_error "unknown type 0x70000099" link_section_type 0x70000099 ""
assert_error "unknown type 0x60000099" link_section_type 0x60000099 a
link_section_type 0x60000099 "" 2>warnings
grep -q "warning: section '.typed' has the unknown type 0x60000099, and is discarded" warnings
assert_no_match typed readelf -S a.out
link_section_type 0x70000099 e --fatal-warnings
echo 'SECTIONS { /DISCARD/ : { *(.typed) } }' >script
link_section_type 0x70000099 a --fatal-warnings -T script
link_section_type 0x80000099 "" --fatal-warnings # The applications' range
assert_match typed readelf -S a.out
