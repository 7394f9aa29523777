#!/usr/bin/env bash
# Which definition counts when a program and its libraries share a name. GNU ld must agree.
# shellcheck source=tests/link/helpers.bash
source "$(dirname "$0")/helpers.bash"
FLAGS=(-w -L. "-Wl,-rpath,$PWD" -include stdio.h -include dlfcn.h)

# library NAME CODE [FLAGS...]
library() {
    object "$1" "$2" -fPIC -w
    gcc -shared "$1.o" -o "lib$1.so" "${FLAGS[@]}" "${@:3}"
}

# gives NUMBER DECLARATIONS EXPRESSION [FLAGS...]
gives() {
    echo "$2 int main(void) { printf(\"%d\", $3); }" >main.c
    for linker in -fuse-ld=bfd -B"$TOOLS"; do
        gcc "$linker" main.c "${FLAGS[@]}" "${@:4}" -o program
        assert_output "$1" ./program
    done
}

# The program overrides a library that only another one needs.
library low 'int level = 10; int hook(void) { return 1; } int low(void) { return hook() + level; }'
library top 'int low(void); int top(void) { return low(); }' -llow
top='int top(void), level = 20; int hook(void) { return 2; }'
gives 22 "$top" 'top()' -ltop
gives 22 "$top" 'top()' -Wl,--as-needed -ltop -llow

# A common symbol yields to a variable with a value, whichever comes first.
gives 1 'int optind;' optind -fcommon
ASAN_OPTIONS=detect_leaks=0 gives 1 'int optind;' optind -fcommon -flto # the plug-in leaks
gives 10 'int level;' level -fcommon -Wl,--as-needed -llow
object common 'int level; int get(void) { return level; }' -fcommon
gives 10 'int get(void);' 'get()' -Wl,--no-as-needed -llow common.o

# What a library needs must not be hidden, and may come from the linker.
library caller 'int called(void); int call(void) { return called(); }'
object main 'int call(void); int called(void) { return 5; } int main(void) { return call(); }'
echo '{ local: *; };' >hidden
assert_error "undefined reference to 'called'" gcc -B"$TOOLS" main.o -L. -lcaller -Wl,--version-script=hidden
echo 'PROVIDE(called = other);' >provide.ld
gives 6 'int call(void); int other(void) { return 6; }' 'call()' -lcaller provide.ld
library bounds 'extern char __start_mine[], __stop_mine[]; int span(void) { return __stop_mine - __start_mine; }'
gives 5 'int span(void); __attribute__((section("mine"))) char five[5] = {1};' 'span()' -lbounds -Wl,--gc-sections
gives 1 '' '!!dlsym(0, "_end")' -rdynamic

# Versions
echo 'V1 { global: old; }; V2 { global: new; variable; } V1;' >versions
library versioned 'int older(void) { return 1; } int new(void) { return 2; } int variable = 1;
    __asm__(".symver older, old@V1");' -Wl,--version-script=versions
library user '__asm__(".symver old, old@V1"); int old(void); int use(void) { return old(); }' -lversioned
gives 1 'int use(void); int old(void) { return 99; }' 'use()' -luser -Wl,--no-as-needed -lversioned
gives 1 'int new(void), same(void); __asm__(".symver same, new@V2"); int (*volatile pointer)(void) = new;' \
    'pointer == same' -fno-pie -no-pie -lversioned
gives 7 'extern volatile int variable, same; __asm__(".symver same, variable@V2");' \
    '(variable = 7, same)' -lversioned

# Libraries are needed in the command line's order, not in the one in which a group takes them.
library first 'int who(void) { return 1; } void helper(void) {}'
library second 'void helper(void); int who(void) { return 2; } int ask(void) { helper(); return who(); }'
gives 1 'int ask(void);' 'ask()' -Wl,--as-needed,--start-group -lfirst -lsecond -Wl,--end-group

gives 0 '' 0 -Wl,--as-needed,-u,who -lfirst
[[ $(readelf -d program) != *libfirst* ]]
gcc -B"$TOOLS" main.c "${FLAGS[@]}" -Wl,--no-as-needed,-y,helper -lfirst | grep -q 'definition of helper'

# make must not take a link for done when its map is missing.
rm program
assert_error 'No space left' "$TOOLS/ld" -shared first.o -Map=/dev/full -o program
[[ ! -e program ]]
