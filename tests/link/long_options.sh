#!/bin/bash
# No long option of GNU ld reads as a one-letter option with a value; other command-line forms.
# shellcheck source=tests/link/helpers.bash
. "$(dirname "$0")/helpers.bash"

assemble start '.globl _start; _start: ret'

# With one dash or two, an option has the same effect or is rejected.
describe_link() {
    rm -rf output && mkdir output
    (cd output && "$LODE" ld -shared ../start.o "$1" >/dev/null 2>&1 && cksum -- * 2>&1) || echo rejected
}
ld.bfd --help | grep -E '^  -' | grep -oE '(^ |,) --?[bhlLmoOeRTuyz][A-Za-z0-9_-]+' | sed -E 's/^[ ,]+-+//' | sort -u >names
(($(wc -l <names) > 40))
while read -r name; do
    for suffix in "" "=1"; do
        assert_output "$(describe_link "--$name$suffix")" describe_link "-$name$suffix"
    done
done <names
assert_error "option '-export-dyn' is ambiguous" "$LODE" ld start.o -export-dyn
"$LODE" ld start.o -e_start -hname -oout
[[ -e out ]]

"$LODE" ld -shared start.o -rpath @loader_path
assert_match '\[@loader_path\]' readelf -d a.out
assert_error "@missing" "$LODE" ld start.o @missing

"$LODE" ld start.o '--package-metadata=%[lbrace]%[quot]a%22:%[space]"5%z"%7d'
assert_match '\{"a": "5%z"\}' readelf -p .note.package a.out

echo data >data
LDEMULATION=elf_i386 GNUTARGET=binary "$LODE" ld -r data
assert_match ELF32 readelf -h a.out
LDEMULATION=elf_i386 "$LODE" ld -m elf_x86_64 start.o

ln -s "$LODE" i686-elf-ld
./i686-elf-ld -r -b binary data
assert_match ELF32 readelf -h a.out
assert_match elf32-i386 ./i686-elf-ld --verbose
./i686-elf-ld -m elf_x86_64 start.o

"$LODE" ld start.o -o named -Map %
"$LODE" ld start.o -o named -Map ./%.txt
cmp named.map named.txt
assert_error "the listing would replace another output" \
    "$LODE" ld start.o -o named -Map % --dependency-file named.map
echo 'OUTPUT(scripted)' >output.ld
assert_error "the listing would replace another output" \
    "$LODE" ld start.o output.ld --dependency-file scripted
assert_error "would replace the plug-in" "$LODE" ld start.o -plugin data -o data
echo start.o output.ld >scripted
assert_error "would replace an input" "$LODE" ld @scripted

echo 'SECTIONS { .version : { BYTE(1) LINKER_VERSION } }' >version.ld
"$LODE" ld start.o -T version.ld --enable-linker-version
assert_match "$("$LODE" --version)\$" readelf -p .version a.out
"$LODE" ld start.o -T version.ld --enable-linker-version --disable-linker-version
assert_match '^\.version +1 ' size -A a.out
