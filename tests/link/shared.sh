#!/bin/bash
# A shared library shares functions, variables and TLS, and can be interposed.
# shellcheck source=tests/link/helpers.bash
. "$(dirname "$0")/helpers.bash"

object main 'extern int count; extern __thread int mine; int sum(void), (*address(void))(void);
int hook(void) { return 20; }
int main(void) { count++; mine++; return sum() + (address() == sum); }' -fno-pic
for dialect in gnu gnu2; do
    object library 'int count = 1; __thread int mine = 2; static __thread int own = 4;
int hook(void) { return 0; } int sum(void) { return count + mine + own++ + hook(); }
void *address(void) { return sum; }' -fPIC -mtls-dialect=$dialect
    link_with gcc -shared library.o -Wl,-soname,libsum.so
    mv program libsum.so
    link_with gcc -no-pie main.o -L. -lsum -Wl,-rpath,"$PWD"
    assert_exit_status 30 ./program
done
assert_error "compile with -fPIC" "$LODE" ld -shared main.o
