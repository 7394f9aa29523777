#!/bin/bash
# Of an archive and a shared library with the same symbol, GNU ld's choice is taken.
# shellcheck source=tests/link/helpers.bash
. "$(dirname "$0")/helpers.bash"

object main 'int get(void); int main(void) { return get(); }'
object weak 'int get(void) __attribute__((weak)); int main(void) { return get ? get() : 9; }'
object one 'int get(void) { return 1; }'
object two 'int get(void) { return 2; }' -fPIC
ar rc one.a one.o
gcc -shared two.o -o two.so

check() {
    while read -r status inputs; do
        # shellcheck disable=SC2086 # several words
        gcc "$1" $inputs
        assert_exit_status "$status" ./a.out
    done <<'END'
1 main.o one.a ./two.so
2 main.o ./two.so one.a
2 one.a main.o ./two.so
2 -Wl,--no-as-needed ./two.so main.o one.a
1 -Wl,--as-needed ./two.so main.o one.a
1 main.o ./two.so one.o
9 weak.o one.a
END
}
each_linker check
