#!/bin/bash
# The large code model's calls to __tls_get_addr are relaxed.
# shellcheck source=tests/link/helpers.bash
. "$(dirname "$0")/helpers.bash"

object other '__thread int other = 4;' -fPIC
gcc -shared other.o -o other.so
object main 'extern __thread int other; static __thread int one = 1, two = 2;
int main(void) { return ++one + ++two + other; }' -O1 -mcmodel=large -fPIC
link_with gcc -static main.o other.o
assert_exit_status 9 ./program
link_with gcc main.o ./other.so
assert_exit_status 9 ./program
