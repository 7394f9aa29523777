#!/bin/bash
# Relinking leaves a running program alone, and a failed or killed link leaves nothing.
# shellcheck source=tests/link/helpers.bash
. "$(dirname "$0")/helpers.bash"

object main '#include <stdio.h>
int get(void); int main(void) { puts("up"); fflush(stdout); getchar(); printf("%d\n", get()); }'
object one 'int get(void) { return 1; }' -fPIC
object two 'int pad(void) { return 9; } int get(void) { return 2; }' -fPIC

check() {
    gcc "$1" -shared one.o -o library.so
    gcc "$1" main.o ./library.so
    coproc ./a.out
    local input=${COPROC[1]} output line
    exec {output}<&"${COPROC[0]}"
    read -r line <&"$output"
    gcc "$1" -shared two.o -o library.so
    gcc "$1" main.o two.o
    echo >&"$input"
    read -r line <&"$output"
    wait
    [[ $line == 1 ]]
}
each_linker check

mkdir out
echo old >out/program
assert_error "undefined reference" "$LODE" ld main.o -o out/program
# The limit kills the linker while it writes.
{ (ulimit -c 0 -f 1 && exec "$LODE" ld one.o -e get -o out/program) || status=$?; } 2>/dev/null
((status > 128))
assert_output old cat out/program
assert_output program ls -A out
