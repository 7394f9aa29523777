#!/bin/bash
# A library's symbols keep one address and their protection in a program that is not PIC.
# shellcheck source=tests/link/helpers.bash
. "$(dirname "$0")/helpers.bash"

# shellcheck disable=SC2016 # assembly
object library 'const int constant = 1; const int *const relocated = &constant; int variable = 3;
extern int alias __attribute__((alias("variable")));
int get_alias(void) { return alias; }
__attribute__((visibility("protected"))) int get_protected(void) { return 4; }
__asm__(".text; .globl untyped; untyped: mov $5, %eax; ret; .data; .globl unsized; unsized: .long 6");' -fPIC
link_with gcc -shared library.o
mv program library.so
link_program() {
    object main "extern const int constant, *const relocated; extern int variable, unsized;
int get_alias(void), get_protected(void), untyped(void); int main(void) { $1 }" -fno-pic
    gcc -B"$TOOLS" -no-pie main.o ./library.so -o program
}

link_program 'variable = 9; return get_alias() + *relocated + constant + (relocated == &constant);'
assert_exit_status 12 ./program
for name in constant relocated; do
    link_program "*(volatile char *)&$name = 0;"
    assert_exit_status 139 ./program 2>/dev/null
done
link_program 'int (*volatile pointer)(void) = untyped; return pointer();'
assert_exit_status 5 ./program
link_program '__asm__(".byte 0xe8; .long get_protected - . - 4; leave; ret");'
assert_exit_status 4 ./program
assert_error "the protected function 'get_protected' would have a second address" \
    link_program 'return (long)get_protected;'
assert_error "'unsized' cannot be copied: its size is 0" link_program 'return unsized;'

# Sizes are looked up at run time.
assemble size '.data; .globl size; .type size, @object; .size size, 8; size: .quad variable@SIZE + 1'
"$LODE" ld -shared size.o -o size.so
object main 'extern long size; int main(void) { return size; }'
link_with gcc main.o ./size.so -Wl,--no-as-needed ./library.so
assert_exit_status 5 ./program

# An ignored undefined symbol does not stop the program from starting.
object main 'int missing(void); int (*pointer)(void) = missing; int main(int count) { return count > 1 ? missing() : 0; }'
link_with gcc main.o -Wl,--unresolved-symbols=ignore-all,-z,now
./program
