#!/bin/bash
# Forms of .symver that the random library graphs do not cover.
# shellcheck source=tests/link/helpers.bash
. "$(dirname "$0")/helpers.bash"

list_exports() { nm -D --defined-only "$1" | grep -v ' A ' | cut -d' ' -f3 | paste -sd' '; }
echo 'V1 { get; local: *; }; V2 { get; } V1;' >versions

# A renamed symbol leaves its plain name to the default version, also after -r.
object library 'int get(void) { return 1; } int get_new(void) { return 2; }
__asm__(".symver get, get@V1; .symver get_new, get@@V2");' -fPIC
object main 'int get(void), get_old(void); __asm__(".symver get_old, get@V1");
int main(void) { return 10 * get_old() + get(); }'
"$LODE" ld -r library.o -o combined.o
for input in library.o combined.o; do
    "$LODE" ld -shared $input --version-script versions -o library.so
    assert_match '^(get@V1 get@@V2|get@@V2 get@V1)$' list_exports library.so
    link_with gcc main.o ./library.so
    assert_exit_status 12 ./program
    link_with gcc -static main.o $input
    assert_exit_status 12 ./program
done

# A default version in an archive satisfies a reference to that version.
ar rc library.a library.o
object exact 'int get_exact(void); __asm__(".symver get_exact, get@V2"); int main(void) { return get_exact(); }' -fPIC
link_with gcc exact.o library.a
assert_exit_status 2 ./program
assert_error "undefined reference to 'get@V2'" "$LODE" ld -shared exact.o
object second 'int other(void) { return 3; } __asm__(".symver other, get@V2");' -fPIC
assert_error "duplicate symbol 'get'" "$LODE" ld -shared library.o second.o --version-script versions

# What an indirect dependency requires is checked too, with its version.
"$LODE" ld -shared exact.o library.so -o user.so
assemble empty ''
"$LODE" ld -shared empty.o user.so -o outer.so
"$LODE" ld empty.o -e 0 outer.so -rpath-link .
echo 'V1 { get; };' >versions
object library 'int get(void) { return 1; }' -fPIC
"$LODE" ld -shared library.o --version-script versions --hash-style=sysv -o library.so
assert_error "user.so: error: undefined reference to 'get@V2'" "$LODE" ld empty.o -e 0 outer.so -rpath-link .
grep -q 'library.so defines it, but not with that version' messages

for definition in '.type symbol, @gnu_indirect_function' '.type symbol, @gnu_unique_object' ''; do
    assemble typed ".globl symbol; $definition; symbol: ret"
    "$LODE" ld -shared -s typed.o
    assert_match "OS/ABI: +UNIX - $([[ $definition ]] && echo GNU || echo System)" readelf -h a.out
done

# Boundary symbols are exported like any other, so that dlsym() finds them.
assemble table '.section table, "aw"; .quad __start_table, __stop_table'
echo '{ local: __stop_*; };' >versions
"$LODE" ld -shared table.o --version-script versions
assert_output __start_table list_exports a.out
