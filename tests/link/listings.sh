#!/bin/bash
# The map, the use of memory, the rule for make and the reasons to live.
# shellcheck source=tests/link/helpers.bash
. "$(dirname "$0")/helpers.bash"

flags=(-fcommon -ffunction-sections -fno-asynchronous-unwind-tables -fno-ident -fno-pie)
object main 'int value = 3, tentative; int helper(void); int unused(void) { return 1; }
    int _start(void) { return helper() + value + tentative; }' "${flags[@]}"
object helper 'static int inner(void) { return 2; } int helper(void) { return inner(); }' "${flags[@]}"
ar rc libhelper.a helper.o
cat >board.ld <<'END'
MEMORY { ROM (rx) : ORIGIN = 0x1000, LENGTH = 64K
         RAM (rw!x) : ORIGIN = 0x20000, LENGTH = 1000 }
SECTIONS {
    .text : { *(.text.*) . = ALIGN (0x10); text_end = .; LONG(4) } >ROM
    .data : { *(.data) PROVIDE(spare = .); } >RAM AT>ROM
    .bss : { *(COMMON) } >RAM
}
END
words=(main.o libhelper.a -T board.ld -e _start --gc-sections --print-memory-usage)
ld "${words[@]}" -Map gnu.map >gnu.usage
"$LODE" ld "${words[@]}" -Map=lode.map --dependency-file=rule.d >lode.usage
diff gnu.usage lode.usage

# GNU ld also lists empty sections, which have no bearing on sizes.
essence() {
    sed '/^OUTPUT/,$d' "$1" | grep -vE ' 0x0( |$)|^$|^ ?\.(comment|note|i?got|iplt|rela)'
}
diff <(essence gnu.map) <(essence lode.map)

diff <(ld main.o libhelper.a --cref | grep -v '^_') <("$LODE" ld main.o libhelper.a --cref | grep -v '^_')
assert_output "main.o
libhelper.a
main.o: reference to helper
libhelper.a(helper.o): definition of helper" "$LODE" ld main.o libhelper.a -t -y helper

printf 'a.out:\n\t@echo stale\ninclude rule.d\n' >Makefile
make -q
touch -d tomorrow board.ld
assert_exit_status 1 make -q 2>/dev/null
assert_error "would replace an input" "$LODE" ld "${words[@]}" -Map main.o

sed -i s/64K/16/ board.ld
assert_error "does not fit" "$LODE" ld "${words[@]}" -Map full.map >full.usage
grep -q 'ROM: .* 16 B' full.usage
grep -q helper full.map

assert_output "'inner' is live: .text.inner in libhelper.a(helper.o)
  used by .text.helper in libhelper.a(helper.o)
  used by .text._start in main.o
  which has '_start', the entry point
'unused' is dropped: .text.unused in main.o" \
    "$LODE" ld main.o libhelper.a --gc-sections --why-live=inner --why-live='unus*'
"$LODE" ld main.o libhelper.a --gc-sections --print-gc-sections 2>removed
grep -q "removing unused section '.text.unused' in file 'main.o'" removed
