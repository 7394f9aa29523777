#!/usr/bin/env bash
# The formats coff, win32 and win64.
# shellcheck source=tests/asm/helpers.bash
source "$(dirname "$0")/helpers.bash"

# Symbols of every kind, and references to them.
same_in "coff win32 win win64" <<'END'
extern near_by, a_name_longer_than_eight, unused
required wanted
common shared 24
global start, limit
static quiet
limit equ 99
section .text
start:  call near_by
        call a_name_longer_than_eight + 3
        mov eax, [count]
        mov dword [shared + 4], table
quiet:  jz elsewhere
.again: jmp .again
section .data
table:  dd start, quiet.again + 1, shared, near_by - $
        dq count
section .bss
count:  resd 3
section .other
elsewhere: ret
END

# Attributes and alignments, with the words that sources keep for other formats.
same_in "coff win32 win64" <<'END'
section .text align=4 public use32 class=CODE
        nop
section .rdata
        db 1
        align 64
section one data align=8192
section two bss
        resb 5
section three text
section one align=2
section .pdata
section .8_chars data
        db 2
END
same_in "win32 win64" <<<$'section .a_long_name data\ndb 2\nsection .note.GNU-stack noalloc noexec'

# assert_characteristics HEX DECLARATION: the flags of the only section, with its alignment.
assert_characteristics() {
    assemble win64 <<<"section $2"
    assert_output "$1" xargs < <(od -An -tx4 -j56 -N4 got)
}
assert_characteristics 40500040 .rodata
assert_characteristics c0300080 'buffer nobits'
assert_characteristics c0500040 'variables progbits alloc write'
assert_characteristics 40500040 'table noexec'
assert_characteristics 40300040 '.data nowrite'
assert_characteristics e0500020 '.text write'
rejects "'dtaa' is not a section attribute" -f win64 <<<'section variables dtaa'

# Names that agree in their first 8 characters are different sections.
assemble coff <<<$'section .section_one\ndb 1\nsection .section_two\ndb 2'
assert_output 2 xargs < <(od -An -tu2 -j2 -N2 got)
assert_output $'.section_one\n.section_two' grep -ao '\.section_...' got

same_in "win32 win64" <<'END'
%pragma win gprefix _
global first, second
export _first
export _second
export _first
section .drectve info
        db "-defaultlib:other "
section .rdata rdata
        db 3
section .text
first:  ret
second: ret
END

# COMDAT: with and without a label for its symbol, and associated with a later section.
same_in "win32 win64" <<'END'
global named
section .text$extra rdata comdat=5:later
        dd named
section .text$a comdat=2:named
named:  ret
section .text$a comdat=1:implied
inner:  ret 4
section .text$long_name align=32 comdat=3:later
        db "checksummed"
section .text$a comdat=2:named
        nop
section .zeros bss comdat=6:zeros
        resb 4
END

same_in win32 <<'END'
required foreign
section .text
safeseh handler_of_ours
safeseh foreign
handler_of_ours: ret
END

same_in win64 <<'END'
default rel
section .text
start:  cmp dword [value], 1000
        mov eax, value wrt ..imagebase
        call 0x1234
end:
section .data
value:  dd end wrt ..imagebase
section .pdata
        dd start, end, unwind
section .xdata
unwind: dd 1, start
END

for count in 65534 65535 70000; do
    same_in "win32 win64" <<<$'section .data\nhere: times '$count' dd here'
done

# Labels before the first section directive are in .text; NASM lists them as undefined.
for format in coff win32 win64; do
    assemble $format <<<$'global start\nnop\nstart: jmp start\nlocal_label:'
    shows '^0+1 T start$' llvm-nm got
    shows '^0+3 t local_label$' llvm-nm got
done
assemble win64 <<<$'global empty\nempty:'
shows '^0+ T empty$' llvm-nm got

# The file's name is recorded unless it is asked not to be, and the time never is.
"$LODE" as -f win64 -w-other input.asm
shows 'input\.asm' x86_64-w64-mingw32-objdump -t input.obj
[[ $(od -An -j4 -N4 -tu4 input.obj) -eq 0 ]] || fail "a time stamp"

# NASM puts all COMDAT sections named .text into the first.
assemble win64 <<'END'
section .text comdat=2:one
        ret
section .text comdat=2:two
        ret 8
END
shows '\.text +00000001' x86_64-w64-mingw32-objdump -h got
shows '\.text +00000003' x86_64-w64-mingw32-objdump -h got

# In NASM, later references to `outside` would go to an undefined `inside`.
assemble win32 <<<$'extern outside\ninside equ outside + 4\nsection .data\ndd inside'
shows 'dir32 +outside' x86_64-w64-mingw32-objdump -r got

rejects "no relocation for a plain 16-bit field" -f win32 <<<$'section .data\nhere: dw here'
rejects "no relocation for a plain 16-bit field" -f win64 <<<'here: dw here'
rejects "no relocation for a plain 8-bit field" -f win64 <<<'here: mov al, here'
rejects "no relocation for a relative 8-bit field" -f win64 <<<$'extern away\ndb away - $'
rejects "does not fit in the 32 bits" -f win64 <<<'common buffer 0x100000001'
rejects "no relocation for a relative 8-bit field" -f win64 <<<$'extern away\njmp short away'
rejects "no relocation for a relative 64-bit field" -f win64 <<<$'extern away\ndq away - $'
rejects "always 'wrt ..imagebase'" -f win64 <<<$'section .pdata\nhere: dq here'
rejects "can only follow 'wrt'" -f win64 <<<'dd ..imagebase'
rejects "distance to an absolute address" -f win32 <<<'call 0x1234'
rejects "only attribute of a COFF symbol" -f win32 <<<$'section .text\nglobal f:hidden\nf: ret'
rejects "'missing' is not in the symbol table" -f win32 <<<'safeseh missing'
rejects "no directive 'safeseh'" -f win64 <<<'safeseh handler'
rejects "'export' takes one name" -f win64 <<<'export one two'
rejects "largest alignment in COFF is 8192" -f win64 <<<'section .data align=16384'
rejects "comdat=2:name" -f win64 <<<'section .data comdat=any'
rejects "no section is the COMDAT 'lost'" -f win64 <<<'section .data comdat=5:lost'
rejects "only win32 and win64 have 'rdata'" -f coff <<<'section .rdata rdata'
rejects "more than the 65534 relocations" -f coff <<<$'section .data\nhere: times 65535 dd here'
rejects "does not write the format 'as86'" -f as86 <<<'nop'
