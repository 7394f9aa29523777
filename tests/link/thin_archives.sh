#!/bin/bash
# Thin archives: members of nested archives are linked, and no member is overwritten.
# shellcheck source=tests/link/helpers.bash
. "$(dirname "$0")/helpers.bash"

mkdir -p lib/inner
object main 'int used(void); int main(void) { return used(); }'
object lib/inner/used 'int used(void) { return 7; }'
object lib/inner/other 'int other(void) { return 8; }'
object lib/unused 'int unused;'
object lib/empty ''
ar rc lib/inner/plain.a lib/inner/other.o lib/inner/used.o
ar rcT lib/thin.a lib/inner/plain.a lib/unused.o lib/empty.o

link_with gcc main.o lib/thin.a
assert_exit_status 7 ./program
assert_no_match ' other$' nm program
link_with gcc main.o -Wl,--whole-archive lib/thin.a -Wl,--no-whole-archive
assert_match ' other$' nm program

assemble start '.globl _start; _start: ret'
for member in lib/unused.o lib/empty.o lib/inner/plain.a; do
    cp "$member" original
    for option in -o -Map --dependency-file; do
        assert_error "a member of the thin archive lib/thin.a" \
            "$LODE" ld start.o lib/thin.a "$option" "$member"
        cmp "$member" original
    done
done
