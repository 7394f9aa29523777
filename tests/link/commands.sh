#!/bin/bash
# NOCROSSREFS, OUTPUT, STARTUP, TARGET, LD_FEATURE and --orphan-handling.
# shellcheck source=tests/link/helpers.bash
. "$(dirname "$0")/helpers.bash"

gcc -x assembler -c -o first.o - <<<$'.globl _start\n_start: ret'
gcc -x assembler -c -o parts.o - <<<$'later: ret\n.section .one,"ax"\ncall two\n.section .two,"ax"\ntwo: ret'
printf 'raw' >blob
cat >all.ld <<'END'
OUTPUT(named) STARTUP(first.o) LD_FEATURE("SANE_EXPR") OUTPUT_FORMAT(elf64-x86-64)
TARGET(binary) INPUT(blob) TARGET(elf64-x86-64)
NOCROSSREFS_TO(.one .two)
SECTIONS { .text 0x1000 : { *(.text) } .one : { *(.one) } .two : { *(.two) }
           next = later_end + 0x10; .data : { later_end = .; *(.data) } }
END
ld.bfd parts.o -T all.ld -o theirs 2>/dev/null
"$LODE" ld parts.o -T all.ld
diff <(nm named | cut -d' ' -f1,3) <(nm theirs | cut -d' ' -f1,3)
rm named
"$LODE" ld parts.o -T all.ld -o chosen
[[ -f chosen && ! -f named ]] || fail "-o must win over OUTPUT"

sed -i 's/_TO//' all.ld
assert_error "leads to '.two', which NOCROSSREFS forbids" "$LODE" ld parts.o -T all.ld
echo 'SECTIONS { OVERLAY 0x1000 : NOCROSSREFS { .one { *(.one) } .two { *(.two) } } }' >overlay.ld
assert_error "NOCROSSREFS forbids" "$LODE" ld parts.o -T overlay.ld

echo 'SECTIONS { .text : { *(.text) } }' >text.ld
assert_error "no place for section '.one'" "$LODE" ld first.o parts.o -T text.ld --orphan-handling=error
"$LODE" ld first.o parts.o -T text.ld --orphan-handling=discard
assert_exit_status 1 grep -qF .one a.out
