#!/bin/bash
# The options that select inputs, beside GNU ld.
# shellcheck source=tests/link/helpers.bash
. "$(dirname "$0")/helpers.bash"

export ASAN_OPTIONS=detect_leaks=0 # the plug-ins leak

assemble start '.globl _start; _start: call first@PLT'
assemble first '.globl first; .type first, @function; first: jmp second@PLT'
assemble second '.globl second; .type second, @function; second: ret'
assemble unused '.globl unused; unused: call missing'
mkdir -p root/lib
ar rc root/lib/libfirst.a first.o second.o

check_sysroot() {
    # shellcheck disable=SC2016 # the linker expands it
    for prefix in = '$SYSROOT'; do
        "$LD" start.o -L"$prefix/lib" -lfirst --sysroot="$PWD/root"
        "$LD" --sysroot="$PWD/root" start.o "$prefix/lib/libfirst.a"
    done
    assert_output "$PWD/root" "$LD" --sysroot="$PWD/root" --print-sysroot
    "$LD" start.o -Y P,nowhere:root/lib -lfirst
    echo 'SEARCH_DIR(root/lib)' >search.ld
    "$LD" start.o search.ld -lfirst
    assert_error "cannot find -lfirst" "$LD" -nostdlib start.o search.ld -lfirst
    assert_match '^\(root/lib/libfirst.a\)second.o' "$LD" -t -t start.o root/lib/libfirst.a
}
each_ld check_sysroot

check_remapping() {
    "$LD" --remap-inputs='old*.o=first.o' --remap-inputs=unused.o=/dev/null start.o old1.o second.o unused.o
    assert_error old1.o "$LD" start.o old1.o --remap-inputs='old*.o=first.o' second.o
    printf '# comment\n\nold1.o first.o\nold2.o=second.o # comment\n' >remappings
    echo 'INPUT(old2.o)' >input.ld
    "$LD" --remap-inputs-file=remappings start.o old1.o input.ld
}
each_ld check_remapping
printf '\xef\xbb\xbfa b\r\nlonely\r\n' >remappings
assert_error "remappings:2: error: the pattern 'lonely' has no" "$LODE" ld --remap-inputs-file=remappings

"$LODE" ld -shared second.o -soname libsecond.so -o libsecond.so
"$LODE" ld -shared first.o libsecond.so -soname libfirst.so -o libfirst.so
assemble both '.globl _start; _start: call first@PLT; call second@PLT'
check_dependencies() {
    assert_error second "$LD" both.o libfirst.so -rpath-link .
    "$LD" both.o --copy-dt-needed-entries libfirst.so -rpath-link .
    assert_match 'NEEDED.*libsecond' readelf -d a.out
    "$LD" start.o --copy-dt-needed-entries libfirst.so -rpath-link .
    assert_no_match 'libsecond' readelf -d a.out
    assert_error second "$LD" both.o --push-state --add-needed --pop-state libfirst.so -rpath-link .
    "$LD" start.o -L. -Lroot/lib -a archive -lfirst
    assert_no_match NEEDED readelf -d a.out
    mkdir -p tokens/lib64 && cp libsecond.so tokens/lib64
    # shellcheck disable=SC2016
    "$LD" start.o libfirst.so --fatal-warnings -rpath-link '$ORIGIN/tokens/${LIB}'
    "$LD" start.o libfirst.so --fatal-warnings --sysroot="$PWD/tokens" -rpath /lib64
}
each_ld check_dependencies

check_imported_symbols() {
    "$LD" -Ttext=0x8000 -e first first.o second.o -u _end -o rom --out-implib rom.o
    assemble user '.globl _start; _start: call second; .data; .quad _end'
    for imported in "-R rom" --just-symbols=rom rom.o; do
        # shellcheck disable=SC2086
        "$LD" $imported user.o -o program
        assert_match "^0*8005 A second" nm program
        (($(get_address program _end) > 0x400000))
    done
    "$LD" second.o -R rom user.o -o program
    assert_match "T second" nm program
    assert_error second "$LD" second.o -R rom user.o --disable-multiple-abs-defs
    assert_error libfirst.so "$LD" -R libfirst.so user.o
    "$LD" -shared second.o -R root
    assert_match '\[root\]' readelf -d a.out
}
each_ld check_imported_symbols
assert_error "would replace an input" "$LODE" ld -e second second.o --out-implib second.o

check_unknown_machine() {
    echo data >data
    objcopy -I binary -O elf64-little data generic.o
    assert_error generic.o "$LD" -e second second.o generic.o
    "$LD" -e second second.o generic.o --accept-unknown-input-arch
    assert_match _binary_data_start nm a.out
}
each_ld check_unknown_machine

# --start-lib selects the same objects as an archive of them.
ar rc all.a second.o unused.o first.o
"$LODE" ld start.o all.a -o from_archive
for threads in 1 2; do
    "$LODE" ld start.o --start-lib second.o unused.o first.o --end-lib --threads $threads
    cmp a.out from_archive
done
assert_error "undefined reference to 'missing'" \
    "$LODE" ld start.o --whole-archive --start-lib second.o unused.o first.o --end-lib
assert_error "second.o has it, but comes too early" "$LODE" ld --start-lib second.o --end-lib start.o first.o
"$LODE" ld --start-group --start-lib second.o --end-lib start.o first.o --end-group
assert_error "cannot be nested" "$LODE" ld --start-lib --start-lib start.o
assert_error "--end-lib has no --start-lib" "$LODE" ld start.o --end-lib

assemble versioned '.globl new; .symver new, api@@V1; new: ret'
assemble caller '.globl _start; .symver old, api@V1; _start: call old'
"$LODE" ld caller.o --start-lib versioned.o --end-lib

for compiler in gcc clang; do
    $compiler -flto -O1 -xc -c -o main.o - <<<'int get_value(void); int main(void) { return get_value(); }'
    $compiler -flto -O1 -xc -c -o value.o - <<<'int puts(const char *); int get_value(void) { return puts("value") < 0; }'
    $compiler -flto -O1 -xc -c -o extra.o - <<<'__attribute__((constructor)) void fail(void) { __builtin_abort(); }'
    link_with $compiler -flto main.o -Wl,--start-lib extra.o value.o -Wl,--end-lib
    assert_output value ./program
    link_with $compiler -flto -Wl,--start-lib main.o extra.o value.o -Wl,--end-lib -static
    assert_output value ./program
done
