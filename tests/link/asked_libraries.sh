#!/usr/bin/env bash
# A small link looks names up in its libraries' own hash tables. The program must be the one that
# libraries without such a table give, whose symbols are all entered.
# shellcheck source=tests/link/helpers.bash
source "$(dirname "$0")/helpers.bash"

object first 'int both(void) { return 1; } int value = 2; extern int alias __attribute__((alias("value")));
    int hook(void) { return 0; } int read_alias(void) { return alias + hook(); }' -fPIC
object second 'int both(void) { return 100; } int late(void) { return 4; } int tested;' -fPIC
object member 'int both(void), late(void); int from_member(void) { return both() + late(); }'
object main 'extern int value; extern char has_tested[]; int from_member(void), read_alias(void);
    int hook(void) { return 8; }
    int main(void) { value = 16; return from_member() + read_alias() + (long)has_tested; }' -fno-pic
ar rc late.a member.o

for style in gnu sysv; do
    for name in first second; do
        gcc -shared $name.o -Wl,--hash-style=$style -o lib$name.so
    done
    link_with gcc -no-pie main.o -Wl,--no-as-needed -L. -lfirst -lsecond late.a \
        -Wl,'--defsym=has_tested=DEFINED(tested)'
    LD_LIBRARY_PATH=. assert_exit_status 30 ./program
    mv program $style
done
cmp gnu sysv

object typo 'int prinft(); int main(void) { return prinft(); }'
assert_error "did you mean 'printf'?" gcc -B"$TOOLS" typo.o
