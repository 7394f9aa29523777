#!/bin/bash
# The options that change the dynamic section, exports and versions, beside GNU ld.
# shellcheck source=tests/link/helpers.bash
. "$(dirname "$0")/helpers.bash"

object library 'int value = 1; int other(void) { return value; } int get(void) { return other(); }
    int *pointer = &value; static int own; int *own_pointer = &own;' -fPIC
assemble start '.globl _start; _start: call get@PLT'

check_entries() {
    "$LD" -shared library.o -F filtered.so -f one.so --auxiliary=two.so --audit a.so --audit b.so:a.so \
        -z unique -z nodump -z loadfltr -z nodelete -z globalaudit -Bgroup -o library.so
    readelf -d library.so >entries
    assert_match 'FILTER.*\[filtered.so\]' cat entries
    assert_output 2 grep -c AUXILIARY entries
    assert_match '\(AUDIT\).*\[a.so:b.so' cat entries
    assert_match 'GNU_FLAGS_1.*UNIQUE' cat entries
    assert_match 'GROUP NODELETE LOADFLTR NODUMP GLOBAUDIT' cat entries
    "$LD" start.o library.so -P c.so -z nodelete -I /loader
    assert_match 'DEPAUDIT.*\[c.so:a.so:b.so' readelf -d a.out
    assert_no_match NODELETE readelf -d a.out
    assert_match 'interpreter: /loader' readelf -l a.out
    assert_error -shared "$LD" start.o library.so -F filtered.so
    assert_error get "$LD" -shared start.o -Bgroup

    "$LD" -G library.o --spare-dynamic-tags=10 -o few.so
    "$LD" -G 8 -shared library.o --spare-dynamic-tags=13 -o many.so
    (($(get_dynamic_size many.so) - $(get_dynamic_size few.so) == 3 * 16))

    "$LD" -shared library.o -z nocombreloc
    assert_match '\.rela\.data' readelf -SW a.out
    assert_match '\.rela\.got' readelf -SW a.out
    assert_no_match 'RELACOUNT' readelf -d a.out
    "$LD" -shared library.o -z report-relative-reloc >report 2>&1
    assert_match "for section '.data.rel.local' in library.o" cat report
}
get_dynamic_size() {
    size -A "$1" | awk '$1 == ".dynamic" { print $2 }'
}
each_ld check_entries

# assert_preemptible NAMES ARGUMENTS...: exactly these symbols have dynamic relocations.
assert_preemptible() {
    "$LD" -shared "${@:2}"
    assert_output "$1" xargs < <(readelf -rW a.out | awk '/GLOB_DAT|JUMP_SLOT/ { print $5 }' | sort)
}
assemble cxx '.globl _Znwm, _ZTI1A; .type _Znwm, @function; _Znwm: call _Znwm@PLT
    mov _ZTI1A@GOTPCREL(%rip), %rax; .data; _ZTI1A:'
assemble weak '.weak absent; mov absent@GOTPCREL(%rip), %rax'
check_binding() {
    assert_preemptible "other value" library.o -Bsymbolic -Bno-symbolic
    assert_preemptible "value" library.o -Bsymbolic -Bsymbolic-functions
    assert_preemptible "value" library.o --dynamic-list-data
    assert_preemptible "_Znwm" library.o cxx.o --dynamic-list-cpp-new
    assert_preemptible "_ZTI1A" library.o cxx.o --dynamic-list-cpp-typeinfo
    assert_preemptible "absent" weak.o -z dynamic-undefined-weak
    "$LD" -pie -e 0 weak.o -z nodynamic-undefined-weak
    assert_no_match absent readelf -rW a.out
    "$LD" -pie -e 0 library.o --dynamic-list-data
    assert_match 'D value' nm -D a.out

    assemble common '.comm shared, 4; mov shared@GOTPCREL(%rip), %rax'
    "$LD" -shared common.o --no-define-common
    assert_match 'U shared' nm -D a.out
    assert_error -shared "$LD" common.o --no-define-common

    assemble bounds '.section table, "aw"; .quad __start_table'
    for visibility in default protected; do
        "$LD" -shared bounds.o -z start-stop-visibility=$visibility
        assert_match "${visibility^^} .* __start_table" readelf -W --dyn-syms a.out
    done
    for visibility in hidden internal; do
        "$LD" -shared bounds.o -z start-stop-visibility=$visibility
        assert_no_match "(DEFAULT|PROTECTED) .* __start_table" readelf -W --dyn-syms a.out
    done
}
each_ld check_binding

check_versions() {
    echo 'V1 { global: other; local: pointer; };' >versions
    "$LD" -shared library.o -soname libv.so.1 --default-symver --version-script versions -o libv.so.1
    assert_match ' get@@libv.so.1' nm -D libv.so.1
    assert_match ' other@@V1' nm -D libv.so.1
    assert_no_match ' pointer' nm -D libv.so.1
    "$LD" -shared library.o --default-symver -o unnamed.so
    assert_match ' get@@unnamed.so' nm -D unnamed.so

    "$LD" -shared library.o -soname plain.so -o plain.so
    "$LD" start.o plain.so --default-imported-symver
    assert_match 'U get@plain.so' nm -D a.out

    assemble exports '.section .exports; .asciz "get", "val*"'
    "$LD" -shared library.o exports.o --version-exports-section V2
    assert_output "V2 get@@V2 value@@V2" xargs < <(nm -Dj a.out | LC_ALL=C sort)
}
each_ld check_versions

"$LODE" ld -shared library.o -soname libv.so.1 --default-symver -z nocombreloc -o libv.so.1
object main 'int get(void); extern int *pointer; int main(void) { return get() + *pointer; }'
link_with gcc main.o libv.so.1 -Wl,-rpath,"$PWD",-z,nocombreloc
assert_exit_status 2 ./program
