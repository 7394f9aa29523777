#!/bin/bash
# A symbol that holds a plain number moves the dot by that much, however it came by its value.
# shellcheck source=tests/link/helpers.bash
. "$(dirname "$0")/helpers.bash"

object start 'void _start(void) {}' -fno-asynchronous-unwind-tables
while read -r assignments; do
    echo "$assignments SECTIONS { .text 0x10000 : { *(.text) }
                                  .stack 0x20000 : { . += SIZE; top = .; } }" >script.ld
    "$LODE" ld -T script.ld start.o -o ours
    assert_output '0000000000020200 B top' grep top <(nm ours)
done <<'END'
SIZE = DEFINED(SIZE) ? SIZE : 0x200;
SIZE = !DEFINED(GIVEN) ? 0x200 : GIVEN;
FIRST = DEFINED(GIVEN) && DEFINED(_start) ? GIVEN : 0x200; SIZE = FIRST;
SIZE = LATER; LATER = LAST + 0x100; LAST = 0x100;
FORCE_COMMON_ALLOCATION SIZE = 0x200;
END

# Scripts for EFI know the dynamic relocations only by the sections that they change.
object pointer 'static int target; int *pointer = &target;' -fpic
echo 'SECTIONS { .data : { *(.data*) } .rela 0x5000 : { *(.rela.data*) *(.rela.got) } }' >efi.ld
"$LODE" ld -shared -Bsymbolic -znocombreloc -T efi.ld pointer.o -o ours
grep -qE '\(RELA\) +0x5000' <(readelf -d ours)
