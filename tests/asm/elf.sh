#!/usr/bin/env bash
# ELF objects: sections, symbols and relocations.
# shellcheck source=tests/asm/helpers.bash
source "$(dirname "$0")/helpers.bash"

for format in elf32 elf64 elfx32; do
    same_as_nasm -f $format <<'EOF'
osabi 3
extern used, unused, later:weak
required kept
global entry:function hidden (entry.end - entry), table:data 8
static private
common shared 16:8
VALUE equ 5
entry:
    call used
    call used wrt ..plt
    mov eax, table
    jmp other
.end:
later:
private:
section .text.other progbits alloc exec align=32
other: call entry
section .rodata.str merge strings
db 'x', 0
section .data
table: dd entry + 1, used - $, shared, table wrt ..sym
section .tbss
resd 1
section .init_array
section .bss nobits align=64
resb 100
section .note.GNU-stack noalloc noexec nowrite progbits
EOF
done

same_as_nasm -f elf64 <<'EOF'
extern variable, thread
mov rax, [rel variable wrt ..got]
mov rax, [rel thread wrt ..gottpoff]
mov rax, [variable + rcx*8]
mov rax, variable
dq variable wrt ..gotoff
EOF

same_as_nasm -f elf32 <<'EOF'
extern _GLOBAL_OFFSET_TABLE_, variable
here: add ebx, _GLOBAL_OFFSET_TABLE_ + $$ - here wrt ..gotpc
mov eax, [ebx + variable wrt ..got]
lea eax, [ebx + here wrt ..gotoff]
dq here
EOF

same_as_nasm -f elf64 --prefix _ --lpostfix _l <<<$'global f\nextern g\nf: call g\nlocal:'

# NASM crashes on this.
printf 'global f\nf: call f wrt ..plt\n' >own.asm
"$LODE" as -f elf64 own.asm
readelf -r own.o | grep -q 'R_X86_64_PLT32.* f - 4'

rejects 'needs a global or extern symbol' -f elf64 <<<'here: mov rax, [rel here wrt ..got]'
rejects 'no relocation for a plain 32-bit field with wrt ..plt' -f elf64 <<<$'extern f\ndd f wrt ..plt'

# A jump to a plain number needs a relocation, which NASM makes only in elf32.
same_as_nasm -f elf32 <<<'jmp 12345'
assemble elf64 <<<$'global _start\n_start: call 0x1234'
ld got -o program
shows 'call +(0x)?1234' objdump -d program

# NASM gives this 64-bit field a 32-bit relocation.
assemble elf64 <<<$'extern _GLOBAL_OFFSET_TABLE_\nmov rbx, _GLOBAL_OFFSET_TABLE_ wrt ..gotpc'
shows R_X86_64_GOTPC64 readelf -rW got

for format in elf32 elfx32 macho32; do
    rejects 'does not fit in the 32 bits' -f $format <<<'common buffer 0x100000001'
done

# An attribute other than align= keeps the alignment of a standard section.
assemble elf64 <<<$'section .text exec\nsection .init_array alloc\nsection .data write align=1'
shows '\.text .* 16$' readelf -SW got
shows '\.init_array .* 8$' readelf -SW got
shows '\.data .* 1$' readelf -SW got
