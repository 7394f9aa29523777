#!/bin/bash
# The options that bind, define and check symbols do what GNU ld's do.
# shellcheck source=tests/link/helpers.bash
. "$(dirname "$0")/helpers.bash"

object library 'int data = 1; int get(void) { return 1; } int ask(void) { return 10 * get() + data; }' -fPIC
object main 'int data = 2; int get(void) { return 2; } int ask(void); int main(void) { return ask(); }'
object user 'int alias(void); extern char number[]; int main(void) { return alias() + (long)number; }' -fPIC
object commons 'char small; long large;' -fcommon
echo '{ get; absent; };' >versions

binds() {
    gcc "$1" -shared library.o "${@:3}" -o library.so
    gcc "$1" main.o ./library.so
    assert_exit_status "$2" ./a.out
}

check() {
    binds "$1" 22
    binds "$1" 11 -Wl,-Bsymbolic
    binds "$1" 12 -Wl,-Bsymbolic-functions
    binds "$1" 21 -Wl,-Bsymbolic,--export-dynamic-symbol=ge*

    gcc "$1" -no-pie user.o library.o -Wl,--defsym=alias=get,--defsym,number=2*3
    assert_exit_status 7 ./a.out

    gcc "$1" -shared user.o
    assert_error "undefined reference to" gcc "$1" -shared user.o -Wl,--no-undefined
    gcc "$1" -shared user.o -Wl,-z,defs,-z,undefs
    gcc "$1" user.o -Wl,--unresolved-symbols=ignore-all
    assert_error "absent" gcc "$1" -shared library.o -Wl,--require-defined=absent
    gcc "$1" -shared library.o -Wl,--version-script=versions,--undefined-version
    assert_error "absent" gcc "$1" -shared library.o -Wl,--version-script=versions,--no-undefined-version

    gcc "$1" -shared commons.o commons.o -Wl,--warn-common,--sort-common 2>warnings
    grep -q 'common .*small' warnings
    [[ $(nm -n a.out | grep -oE 'small|large' | xargs) == "large small" ]]

    object hooks '#include <stdio.h>
void up(void) { puts("up"); } void down(void) { puts("down"); }' -fPIC
    gcc "$1" -shared library.o hooks.o -Wl,-init,up,-fini=down -o library.so
    gcc "$1" main.o ./library.so
    assert_exit_status 22 ./a.out >said
    assert_output $'up\ndown' cat said

    gcc "$1" -shared library.o -Wl,--disable-new-dtags,-R,/nowhere,-z,nodlopen
    readelf -d a.out >dynamic
    grep -q '(RPATH).*nowhere' dynamic
    grep -q NOOPEN dynamic
}
each_linker check
