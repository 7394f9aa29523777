#!/bin/bash
# i386: shared libraries in every TLS model, exceptions, text relocations and addends in place.
# shellcheck source=tests/link/helpers.bash
. "$(dirname "$0")/helpers.bash"

cat >library.c <<'END'
__thread int shared = 1;
static __thread int one = 2, two = 3;
int copied = 4;
int bump(void) { return ++shared + ++one + ++two + copied; }
END
cat >main.c <<'END'
extern __thread int shared;
extern int copied, bump(void);
int main(void) { shared += 10; copied++; return bump(); }
END
for flags in -fPIC "-fPIC -fno-plt" "-fPIC -mtls-dialect=gnu2" "-fPIC -ftls-model=initial-exec"; do
    read -ra words <<<"-m32 -O1 $flags"
    link_with gcc "${words[@]}" -shared library.c
    mv program library.so
    link_with gcc "${words[@]}" main.c ./library.so
    assert_exit_status 24 ./program
done
link_with gcc -m32 -fno-pic -no-pie main.c ./library.so
assert_exit_status 24 ./program

# A named symbol finds its string and then adds the addend; a section symbol adds it first.
gcc -m32 -x assembler -c -o strings.o - <<'END'
.section .rodata.str1.1,"aMS",@progbits,1
.string "same"; .string "same"
named: .string "xsame"
.Llast: .string "last"
.text
.globl main
main: push $named + 1; call puts; push $.Llast; call puts; add $8, %esp; xor %eax, %eax; ret
END
link_with gcc -m32 -pie strings.o 2>warnings
assert_output $'same\nlast' ./program
grep -q 'changes a read-only section at run time' warnings
assert_error "changes a read-only section" gcc -B"$TOOLS" -m32 -pie strings.o -Wl,-z,text
assert_error "is for i386, but the output is for x86-64" "$LODE" ld -m elf_x86_64 strings.o

link_with g++ -m32 -x c++ - <<<'int main() { try { throw 7; } catch (int seven) { return seven; } }'
assert_exit_status 7 ./program

# The PLT entry of an indirect function keeps the registers that hold arguments.
object clones '__attribute__((target_clones("avx2", "default"), regparm(3)))
int sum(int a, int b, int c) { return a + b + c; }
int main(int count) { return sum(count, count + 1, count + 2); }' -m32 -O1 -fPIE
for kind in -pie -static-pie -static; do
    link_with gcc -m32 $kind clones.o
    assert_exit_status 6 ./program
done
