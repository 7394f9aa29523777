#!/bin/bash
# What shared libraries use is looked for in those that they need, as GNU ld does.
# shellcheck source=tests/link/helpers.bash
. "$(dirname "$0")/helpers.bash"

mkdir deep
object inner 'int from_program(void); int inner(void) { return from_program(); }' -fPIC
object outer 'int inner(void); int outer(void) { return inner(); }' -fPIC
object main 'int outer(void); int from_program(void) { return 6; } int main(void) { return outer(); }'
gcc -shared inner.o -o deep/libinner.so
gcc -shared outer.o -Ldeep -linner -o libouter.so

for linker in -fuse-ld=bfd -B"$TOOLS"; do
    assert_error "rpath-link" gcc "$linker" main.o -L. -louter
    grep -q "undefined reference to .inner'" messages
    gcc "$linker" main.o -L. -louter -Wl,--allow-shlib-undefined 2>/dev/null
    gcc "$linker" -shared -fPIC main.o -L. -louter -Wl,-Bsymbolic
    assert_error "undefined reference" gcc "$linker" -shared main.o -L. -louter -Wl,--no-allow-shlib-undefined
    LD_LIBRARY_PATH=deep gcc "$linker" main.o -L. -louter
    gcc "$linker" main.o -L. -louter -Wl,-rpath-link,nowhere:deep
    LD_LIBRARY_PATH=.:deep assert_exit_status 6 ./a.out
done

# shellcheck disable=SC2016 # the loader's variable
gcc -shared outer.o -Ldeep -linner -Wl,-rpath,'$ORIGIN/deep' -o libouter.so
link_with gcc main.o -L. -louter

object direct 'int inner(void); int ask(void) { return inner(); }'
assert_error "libinner.so has it" gcc -B"$TOOLS" main.o direct.o -L. -louter

object hidden 'int inner(void) { return 1; }' -fvisibility=hidden
gcc -shared outer.o -o libouter.so
assert_error "hidden.o defines it, but as a hidden symbol" gcc -B"$TOOLS" main.o hidden.o -L. -louter
