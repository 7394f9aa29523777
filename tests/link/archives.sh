#!/bin/bash
# Archives give the members that GNU ld takes.
# shellcheck source=tests/link/helpers.bash
. "$(dirname "$0")/helpers.bash"

object main 'int f(void); int main(void) { return f(); }'
object f 'int g(void); int f(void) { return g(); }'
object g1 'int g(void) { return 1; }'
object g2 'int g(void) { return 2; }'
object wrap 'int __real_f(void); int __wrap_f(void) { return __real_f() + 10; }'
ar rc one.a g1.o
ar rc both.a g2.o f.o
ar rcT thin.a f.o
link_with gcc main.o one.a both.a
assert_exit_status 2 ./program
link_with gcc main.o -Wl,--start-group one.a thin.a -Wl,--end-group
assert_exit_status 1 ./program
link_with gcc -Wl,--whole-archive one.a -Wl,--no-whole-archive,--wrap=f main.o wrap.o both.a
assert_exit_status 11 ./program
assert_error "one.a has it, but comes too early" "$LODE" ld main.o one.a thin.a
