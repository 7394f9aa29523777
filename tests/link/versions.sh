#!/bin/bash
# A version script exports what GNU ld's does, and programs bind to the right version.
# shellcheck source=tests/link/helpers.bash
. "$(dirname "$0")/helpers.bash"

object library 'namespace space { int inner() { return 0; } }
extern "C" { int old_f() { return 1; } int new_f() { return 2; } int get_one, get_two, secret; }
__asm__(".symver old_f,f@V1; .symver new_f,f@@V2");' -x c++ -fPIC
echo 'V1 { global: get_*; f; local: *; };
      V2 { get_two; extern "C++" { space::*; }; } V1;' >versions
exports() { nm -D --defined-only "$1" | cut -d' ' -f3; }
gcc -shared library.o -Wl,--version-script=versions -o theirs.so
object main 'int f(void), old(void); __asm__(".symver old,f@V1");
int main(void) { return 10 * old() + f(); }'
for style in gnu sysv both; do
    link_with gcc -shared library.o -Wl,--version-script=versions,--hash-style=$style
    mv program ours.so
    diff <(exports ours.so) <(exports theirs.so)
    link_with gcc main.o ./ours.so
    assert_exit_status 12 ./program
done

ar rc library.a library.o
link_with gcc -shared -Wl,-u,secret,--exclude-libs=library.a,--version-script=versions library.a
assert_output $'V1\nV2' exports program
object listed 'int shown, unshown; int main(void) {}'
echo '{ shown; };' >list
link_with gcc listed.o -Wl,--dynamic-list=list
assert_output shown exports program

echo 'V1 { f; } V0;' >orphan
assert_error "no version 'V0' is defined" "$LODE" ld -shared listed.o --version-script orphan
echo 'V1 { shown; }; V1 { unshown; };' >twice
assert_error "the version 'V1' twice" "$LODE" ld -shared listed.o --version-script twice
