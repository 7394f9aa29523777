#!/usr/bin/env bash
# Which references need a relocation, of which type, and against which symbol.
# shellcheck source=tests/gas/helpers.bash
. "$(dirname "$0")/helpers.bash"

assert_same <<'EOF'
.globl global, hidden, indirect; .hidden hidden; .weak weak, unused; .type indirect, @gnu_indirect_function
global: hidden: weak: indirect: local: nop
.irp target, global, hidden, weak, indirect, local, other, ext
call \target; jmp \target; jne \target@PLT; call \target+1; lea \target(%rip), %rax; push $\target
mov \target@GOTPCREL(%rip), %rax; call *\target@GOTPCREL(%rip); cmpq $0, \target@GOTPCREL(%rip)
.long \target, \target - .; .quad \target + 2, \target - .; .word \target
.endr
data16 lea tls@tlsgd(%rip), %rdi; lea tls@tlsld(%rip), %rdi; mov tls@dtpoff(%rax), %eax
mov tls@gottpoff(%rip), %rax; mov %fs:tls@tpoff, %eax; lea tls@tlsdesc(%rip), %rax; call *tls@tlscall(%rax)
1: movabs $_GLOBAL_OFFSET_TABLE_-1b, %r11; lea _GLOBAL_OFFSET_TABLE_(%rip), %rax; movabs $ext@GOT, %rax
movabs $other@GOTOFF, %rax; movabs $ext@PLTOFF, %rax; mov $ext@SIZE, %eax; .long ext@GOTPCREL + 4, .text
lea .Lstring(%rip), %rax; mov $.Lstring, %eax; mov $.Lstring+1, %eax; call 0x1234
.reloc 1b, R_X86_64_NONE, other; .reloc ., R_X86_64_PC32, ext - 4; .long 0
.section .text.other, "ax"; nop; other: ret
.section .rodata.str1.1, "aMS", @progbits, 1; .string "a"; .Lstring: .string "bc"
.section .tbss, "awT", @nobits; .zero 4; tls: .zero 4
EOF
assert_same_file input.s -mshared -mrelax-relocations=no -L

assert_same --32 <<'EOF'
call 1f; 1: pop %ebx; add $_GLOBAL_OFFSET_TABLE_+[.-1b], %ebx; add $_GLOBAL_OFFSET_TABLE_, %eax
call ext@PLT; jmp ext; mov ext@GOT(%ebx), %eax; mov ext@GOT, %eax; push ext@GOT(%ebx); lea ext@GOT(%ebx), %eax
lea local@GOTOFF+4(%ebx), %eax; mov .Lmerged@GOTOFF(%ebx), %eax; .long local@GOTOFF
lea tls@tlsgd(,%ebx,1), %eax; lea tls@tlsldm(%ebx), %eax; mov %gs:tls@ntpoff, %eax; mov tls@indntpoff, %eax
add tls@gotntpoff(%ebx), %eax; mov $tls@tpoff, %eax; mov tls@dtpoff(%eax), %eax
.data; .long 0; local: .long local + 8, ext - .
.section .rodata.cst4, "aM", @progbits, 4; .long 0; .Lmerged: .long 1
EOF

assert_same --x32 <<<'mov tls@gottpoff(%rip), %eax; lea tls@tlsdesc(%rip), %eax; call ext; .dc.a ext'
