#!/bin/bash
# Mistakes are named, with their place and cause.
# shellcheck source=tests/link/helpers.bash
. "$(dirname "$0")/helpers.bash"

object use 'void prnt_all(void); void caller(void) { prnt_all(); }'
object near 'void print_all(void) {}'
assert_error "use.o: error: undefined reference to 'prnt_all' in function 'caller'" "$LODE" ld use.o near.o
grep -q "did you mean 'print_all'" messages
object mangled 'void prnt_all() {}' -x c++
assert_error 'lack extern "C"' "$LODE" ld use.o mangled.o
assert_error "duplicate symbol 'prnt_all()'" "$LODE" ld mangled.o mangled.o
object lto 'int x;' -flto
assert_error "without -flto" "$LODE" ld lto.o
head -c 200 near.o >cut.o
assert_error "cut.o: error:" "$LODE" ld cut.o
assert_error "cannot find -lnothing" "$LODE" ld near.o -lnothing
assert_error "would replace an input" "$LODE" ld near.o -o near.o
assert_error "--task-link: it is for COFF" "$LODE" ld near.o --task-link name
printf '\xef\xbb\xbf"use.o"\r\n' >words
assert_error "prnt_all" "$LODE" ld @words
echo 'SECTIONS { .text : { *(.text) } > rom }' >bad.ld
assert_error "bad.ld:1:35: error: there is no memory region" "$LODE" ld near.o -T bad.ld
[[ ! -e a.out ]]
