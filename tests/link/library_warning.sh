#!/bin/bash
# A shared library's .gnu.warning.NAME is shown to those who use its NAME.
# shellcheck source=tests/link/helpers.bash
. "$(dirname "$0")/helpers.bash"

object old 'void old(void) {} __asm__(".section .gnu.warning.old; .string \"old is unsafe\"; .text");' -fPIC
echo 'SECTIONS { .gnu.warning.old 0 : { *(.gnu.warning.old) } } INSERT AFTER .comment;' >keep.ld
link_with gcc -shared old.o -T keep.ld
mv program old.so
object main 'void old(void); int main(void) { old(); }'
link_with gcc main.o ./old.so 2>warnings
grep -q 'main.o: warning: old is unsafe' warnings
object own 'void old(void) {}'
link_with gcc main.o own.o -Wl,--no-as-needed,--fatal-warnings ./old.so

assemble obsolete '.globl _start; _start: ret; .section .gnu.warning; .ascii "obsolete module"'
assert_error "obsolete.o: warning: obsolete module" "$LODE" ld --fatal-warnings obsolete.o
