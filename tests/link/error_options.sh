#!/bin/bash
# The options that change what is an error, and how it is reported, beside GNU ld.
# shellcheck source=tests/link/helpers.bash
. "$(dirname "$0")/helpers.bash"

assemble start '.globl _start; _start: call _Z7missingv'

# assert_tolerated TEXT ARGUMENTS...: an error, unless --noinhibit-exec or -w is given.
assert_tolerated() {
    rm -f a.out
    assert_error "$1" "$LD" "${@:2}"
    "$LD" "${@:2}" --noinhibit-exec 2>messages
    grep -qF "$1" messages
    rm a.out
    assert_output "" run_with_messages "$LD" --fatal-warnings -w "${@:2}"
    [[ -e a.out ]]
}
run_with_messages() {
    "$@" 2>&1
}
check_errors() {
    assert_tolerated 'missing()' start.o
    assemble plain '.globl _start; _start: .byte value; .fill 16'
    assert_tolerated _start plain.o plain.o --defsym value=1
    assert_tolerated value plain.o --defsym value=0x1000
    echo 'MEMORY { rom : ORIGIN = 0, LENGTH = 4 } SECTIONS { .text : { *(.text) } >rom }' >small.ld
    assert_tolerated rom plain.o --defsym value=1 -T small.ld
    echo 'ASSERT(0, "assertion text")' >assert.ld
    assert_tolerated "assertion text" plain.o --defsym value=1 assert.ld
    assert_exit_status 1 "$LD" -w --noinhibit-exec start.o -labsent 2>messages
}
each_ld check_errors

check_undefined() {
    assert_match 'warning: undefined reference' run_with_messages "$LD" start.o --warn-unresolved-symbols
    assert_error undefined "$LD" start.o --warn-unresolved-symbols --error-unresolved-symbols
    assert_output "" run_with_messages "$LD" start.o --ignore-unresolved-symbol _Z7missingv
    assemble library 'call absent@PLT'
    "$LD" -shared library.o -o library.so
    assert_match 'warning: undefined.*absent' run_with_messages "$LD" -e 0 library.so --warn-unresolved-symbols
    "$LD" -e 0 library.so --ignore-unresolved-symbol=absent

    COLLECT_NO_DEMANGLE=1 assert_error _Z7missingv "$LD" start.o
    COLLECT_NO_DEMANGLE=1 assert_error 'missing()' "$LD" start.o --demangle=gnu-v3
    assert_error _Z7missingv "$LD" start.o --demangle=rust

    # shellcheck disable=SC2016
    printf '#!/bin/sh\necho "$1 $2" >>handled\n' >handler
    chmod +x handler
    rm -f handled
    assert_error missing "$LD" start.o --error-handling-script=./handler
    assert_error absent "$LD" start.o -labsent --error-handling-script=./handler
    assert_output $'undefined-symbol _Z7missingv\nmissing-lib -labsent' cat handled

    assemble text '.quad _start; .globl _start; _start:'
    assert_match warning run_with_messages "$LD" -shared text.o -z notext --warn-textrel
}
each_ld check_undefined

check_abbreviations() {
    "$LD" -share start.o --start --end --sona name -hash-st=gnu --gc-sec -sx
    assert_match 'SONAME.*\[name\]' readelf -d a.out
    assert_no_match '\.symtab' readelf -S a.out
    assert_error --no-undef "$LD" -shared start.o --no-undef
}
each_ld check_abbreviations
assert_match "ambiguous: --no-undefined, --no-undefined-version" cat messages
assert_error "did you mean '-z relro'" "$LODE" ld start.o -z relor
assert_error "expected '-z stack-size=SIZE'" "$LODE" ld start.o -z stack-size
assert_error "invalid value 'size' for --sort-section; expected name|alignment" "$LODE" ld --sort-section=size
assert_error "does not fit in 64 bits" "$LODE" ld -Ttext=10000000000000000
