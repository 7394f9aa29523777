#!/usr/bin/env bash
# The formats macho32 and macho64.
# shellcheck source=tests/asm/helpers.bash
source "$(dirname "$0")/helpers.bash"

same_in "macho32 macho64" </dev/null

# Symbols of every kind, in an order that sorting changes, and references to them.
same_in "macho macho32 macho64" --gprefix _ <<'END'
default rel
extern zebra, aardvark, unused
common shared 24
global start, limit, hidden:private_extern
static quiet
limit equ 99
section .data
table:  dq start, quiet + 1, shared, aardvark + 8
        dd zebra - $, start - $
section .text
start:  call zebra
        jnz aardvark
        cmp dword [count + 4], 1000
quiet:  jmp elsewhere + 1
hidden: mov eax, [table - 4]
section .bss
count:  resd 3
section __TEXT,__other code align=16
elsewhere: nop
        ret
END

# Types, attributes and layout. Only .rodata without relocations moves to __TEXT.
for contents in "db 1" "here: dq here"; do
    same_in "macho32 macho64" <<END
section .rodata
        $contents
section __DATA,__zeros zerofill align=4096
        resb 3
section __MINE,__text
        nop
section __MINE,__sixteen_letter mixed live_support strip_static_syms
        db 1, 2, 3
section __DATA,__kept no_dead_strip
section .data align=0x10
        db 1
        align 32
section .debug_str debug
        db 0
END
done
same_in macho64 <<<$'section __DATA,__const\ndb 1'
same_in macho64 <<<$'section .rodata\ndb 1\nsection __TEXT,__const\ndb 2'

same_in macho64 <<'END'
default rel
extern outside
address equ 0x1000
        mov rax, [outside wrt ..gotpcrel]
        mov eax, [inside wrt ..gotpcrel]
        push qword [outside wrt ..gotpcrel]
        mov rdi, [inside wrt ..tlvp]
        call address + 4
section .data
inside: dq 0
END

same_in macho32 <<'END'
extern outside
        mov eax, [outside wrt ..tlvp]
        mov eax, [inside wrt ..tlvp]
        jmp short outside
        call 0x1234
section .data
        dw inside
inside: db inside
END

# Which of several labels at one address a relocation names.
for format in macho64 elf64; do
    same_in $format <<'END'
section .data
%assign seed 1
%assign count 0
%rep 300
    global label%[count]
    label%[count]:
    %assign seed (seed * 75 + 74) % 65537
    times seed % 3 / 2 db 0, 0
    %assign count count + 1
%endrep
section .rodata
%rep 300
    %assign count count - 1
    %ifidn __?OUTPUT_FORMAT?__, elf64
        dq label%[count] wrt ..sym, label%[count] + 1 wrt ..sym
    %else
        dq label%[count], label%[count] + 1
    %endif
%endrep
END
done

# With subsections, jumps stay near, and one that passes a global gets a relocation.
same_in "macho32 macho64" <<'END'
global first, second
static third
first:  jmp .on
.on:    jz second
subsections_via_symbols
plain:  loop first
second: call plain
        jmp second
third:  jmp first
END

# NASM refuses every use of this directive. It does what the attribute does.
assemble macho64 <<<$'one: nop\nsection .data\ntwo: db 0\nno_dead_strip one, two'
mv got marked.o
same_in macho64 <<<$'section .text no_dead_strip\none: nop\nsection .data no_dead_strip\ntwo: db 0'
cmp marked.o got

# A call to another file must be a branch, whatever byte comes before it.
assemble macho64 <<<$'extern outside\nand eax, 15\ncall outside'
shows 'BRANCH\s+outside' llvm-objdump -r got

# With no label before the target, the relocation names its section.
assemble macho64 <<<$'section .data\ndq $$ + 4'
shows 'UNSIGNED\s+__data' llvm-objdump -r got

rejects "write 'default rel'" -f macho64 <<<'here: mov eax, [here]'
rejects "no relocation for a relative 8-bit field" -f macho64 <<<$'extern away\njmp short away'
rejects "plain 16-bit field with wrt ..tlvp" -f macho32 <<<'here: dw here wrt ..tlvp'
rejects "needs a label, with nothing added" -f macho64 <<<'here: mov rax, [rel here + 1 wrt ..gotpcrel]'
rejects "only by a name from 'equ'" -f macho64 <<<'call 0x1234'
rejects "Mach-O has no section '.mine'" -f macho64 <<<'section .mine'
rejects "1 to 16 characters" -f macho64 <<<'section __DATA,__seventeen_chars'
rejects "'exec' is not a section attribute" -f macho64 <<<'section .data exec'
rejects "of another type already" -f macho64 <<<'section .text bss'
rejects "only attribute for symbols is 'private_extern'" -f macho64 <<<$'global f:function\nf: ret'
rejects "only a global that this file defines" -f macho64 <<<$'extern f:private_extern\ncall f'
rejects "'lost' is none" -f macho64 <<<'no_dead_strip lost'
rejects "cannot be global" -f macho64 <<<$'extern outside\nglobal inside\ninside equ outside + 4'
rejects "a byte reaches from" -f macho64 <<<$'subsections_via_symbols\nback: times 200 nop\nloop back'
rejects "only 255 sections" -f macho64 < <(seq -f 'section __DATA,__%g' 255)

# The linker must not separate two labels whose difference is used as a number.
assert_header_flags() {
    assemble macho64 <<<$'subsections_via_symbols\nglobal a, b, c\na: nop\n.end:\nb: '"$2"$'\nc: nop'
    assert_output "$1" xargs < <(od -An -tx4 -j24 -N4 got)
}
for statement in 'dd b - a' 'dd a - b' 'dd -a + b' 'dd c - $' $'nop\ngap equ c - a\nmov eax, gap'; do
    assert_header_flags 00000000 "$statement"
done
for statement in 'dd a.end - a' 'align 16' $'nop\nsize equ $ - b' 'call a'; do
    assert_header_flags 00002000 "$statement"
done
