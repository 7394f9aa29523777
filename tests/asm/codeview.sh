#!/usr/bin/env bash
# -g for win32 and win64.
# shellcheck source=tests/asm/helpers.bash
source "$(dirname "$0")/helpers.bash"

# The checksum is of the file as it is stored.
printf '\r\n\r\npart: nop\r\n' >part.inc
same_in "win32 win64" -g <"$ROOT/tests/asm/debugged.inc"
same_in "win32 win64" -F cv8 <<<$'section .data\nonly: db 1'
same_in win64 -g <<<$'section .text\nsection .data\nonly: db 1'

# NASM has one table of lines, for .text. Each section of code needs its own.
assemble win64 -g <<'END'
section .text
        nop
section .more code
        ret
END
shows 'SECREL +\.text' x86_64-w64-mingw32-objdump -r got
shows 'SECREL +\.more' x86_64-w64-mingw32-objdump -r got

# NASM fails on a name that is no file's, and on a source without output.
assemble win64 -g <<<$'section .text\n%line 7 "generated.in"\nret'
shows '/generated\.in$' strings got
assemble win64 -g </dev/null
shows '\.debug.S' x86_64-w64-mingw32-objdump -h got

assert_error "does not write 'dwarf'" "$LODE" as -f win64 -F dwarf input.asm
