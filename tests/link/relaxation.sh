#!/bin/bash
# APX and i386 TLS relocations, and the relocations that --emit-relocs writes for relaxed code.
# shellcheck source=tests/link/helpers.bash
. "$(dirname "$0")/helpers.bash"

variables='.section .tdata, "awT"; .quad 0; .globl first, second; first: .quad 11; second: .quad 22'
list_instructions() { objdump -d --no-show-raw-insn --no-addresses -j .text "$1" | sed -E '1,3d; s/-?0x[0-9a-f]+\(%rip\)//'; }

assemble apx ".globl _start; _start:
mov value@GOTPCREL(%rip), %r16; mov value@GOTPCREL(%rip), %r25d
mov first@GOTTPOFF(%rip), %r17; add second@GOTTPOFF(%rip), %r30
lea first@TLSDESC(%rip), %r26
.data; value: .quad 0; $variables"
"$LODE" ld -pie apx.o -o program
ld.bfd -pie apx.o -o expected
diff <(list_instructions expected) <(list_instructions program)
assemble evex ".globl _start; _start: add second@GOTTPOFF(%rip), %r18, %r19; $variables"
"$LODE" ld evex.o -o program
assert_match '# [0-9a-f]+' objdump -d program
assert_match 'f8ffffff ffffffff' readelf -x .got program

# Each sequence loads both variables, in a library and in a program.
# shellcheck disable=SC2016 # assembly
get_got='call 1f; 1: pop %ecx; add $_GLOBAL_OFFSET_TABLE_ + (. - 1b), %ecx'
object main 'int load_first(void), load_second(void); int main(void) { return load_first() + load_second(); }' -m32
# shellcheck disable=SC2016 # assembly
for sequence in 'mov %gs:0, %eax; sub \name@GOTTPOFF(%ecx), %eax' 'mov %gs:0, %eax; add \name@INDNTPOFF, %eax' \
    'mov %gs:0, %eax; sub $\name@TPOFF, %eax' 'mov %gs:0, %eax; lea \name@NTPOFF(%eax), %eax'; do
    assemble tls ".irp name, first, second; .globl load_\\name; load_\\name: $get_got; $sequence; mov (%eax), %eax; ret; .endr
$variables; .hidden second" --32
    link_with gcc -m32 main.o tls.o
    assert_exit_status 33 ./program
    "$LODE" ld -shared -z notext tls.o -o library.so
    assert_match STATIC_TLS readelf -d library.so
    link_with gcc -m32 main.o ./library.so
    assert_exit_status 33 ./program
done

# Prints each emitted relocation's type and symbol, and the mnemonic of the instruction it ends.
list_relocations() {
    objdump -drw --disassemble=sum program | sed -nE 's/^[^\t]*\t[^\t]*\t([a-z]+).*: (R_\w+)\t(\w+).*/\2 \3 \1/p'
}
object library '__thread int foreign;' -fPIC
"$LODE" ld -shared library.o -o library.so
object sum 'extern __thread int foreign; __thread int own; int plain;
int sum(void) { return *(volatile int *)&foreign + *(volatile int *)&own + *(volatile int *)&plain; }
int main(void) { return sum(); }' -O1 -fPIC -mtls-dialect=gnu
link_with gcc sum.o ./library.so -Wl,--emit-relocs
assert_output $'R_X86_64_GOTTPOFF foreign add\nR_X86_64_TPOFF32 own lea\nR_X86_64_PC32 plain lea' list_relocations
