#!/usr/bin/env bash
# -g for ELF and Mach-O.
# shellcheck source=tests/asm/helpers.bash
source "$(dirname "$0")/helpers.bash"

# dump_elf FILE: all but offsets and NASM's DW_AT_frame_base, which has no location list.
dump_elf() {
    readelf --wide --syms --debug-dump=rawline,aranges,info "$1" |
        grep -vE 'DW_AT_frame_base|^ +Length: +0x|Abbrev Number: 0' | sed -E 's/^ +<[0-9a-f]+>//'
}

# assert_same_debug_info "FORMAT..." < SOURCE
assert_same_debug_info() {
    local format
    cat >input.asm
    for format in $1; do
        nasm -w-all -f "$format" -g input.asm -o expected.o
        "$LODE" as -w-all -f "$format" -g input.asm -o actual.o
        diff <(dump_elf expected.o 2>/dev/null | sed 's/2\.16\.01/2.16.03/') <(dump_elf actual.o)
        llvm-dwarfdump --verify --quiet actual.o || fail "invalid DWARF in $format"
    done
}

formats="elf32 elf64 elfx32 macho32 macho64"
printf '\n\npart: nop\n' >part.inc
same_in "macho32 macho64" -g <"$ROOT/tests/asm/debugged.inc"
assert_same_debug_info "elf32 elf64 elfx32" <"$ROOT/tests/asm/debugged.inc"
same_in "$formats" -F dwarf <<<$'section .data\ndb 1'
same_in "$formats" -g </dev/null
assert_same_debug_info "elf32 elf64" <<'END'
section .later exec
section .text
        nop
section .later
        ret
section .text
        ret
END

# gdb steps through a program, into a macro and an included file.
printf '\n\n\n\n\n\n\n\n\n\n        inc edi\n' >part.inc
assemble elf64 -g <<'END'
%macro finish 0
        mov eax, 60
        syscall
%endmacro
global _start
section .text
_start: xor edi, edi
        nop
%include "part.inc"
        finish
END
ld got -o program
gdb -batch -nx -ex 'break input.asm:8' -ex run -ex step -ex step -ex step -ex continue \
    program >steps 2>&1
grep -E '^[0-9]+\s' steps | tr -s ' \t' ' ' | paste -sd';' >lines
assert_output "8 nop;11 inc edi;2 mov eax, 60;3 syscall" cat lines
shows 'exited with code 01' cat steps

# NASM keeps one byte of the last line's length.
assemble elf64 -g <<<$'section .text\ntimes 1000 nop'
shows 'Advance PC by 1000 to 0x3e8' readelf --debug-dump=rawline got

# In Mach-O, NASM gives a file the directory before its own, and all code the address 0.
mkdir directory
printf '\n\nret\n' >directory/part.inc
assemble macho64 -g <<'END'
section .text
        times 16 nop
section __TEXT,__more code
%include "directory/part.inc"
END
shows "^$(pwd -P)/directory/+part.inc:3$" llvm-addr2line -e got 0x10

assert_error "does not write 'stabs'" "$LODE" as -f elf64 -F stabs input.asm
