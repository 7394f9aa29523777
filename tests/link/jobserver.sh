#!/usr/bin/env bash
# The linker has only as many threads as make's jobserver allows, and gives every token back.
# shellcheck source=tests/common.sh
source "$(dirname "$0")/../common.sh"

echo 'int main(void) { return 0; }' | gcc -xc -c - -o main.o
mkfifo tokens
exec 7<>tokens

# threads MAKEFLAGS: how many a link starts.
threads() {
    MAKEFLAGS=$1 strace -fqq -e trace=clone,clone3 -e signal=none -o calls \
        "$LODE" ld --threads=8 -e main main.o -u qsort -u memchr -r "$(gcc -print-file-name=libc.a)" -o out
    grep -c 'clone.*CLONE_THREAD' calls || true
}

assert_output 7 threads ''
assert_output 7 threads '-j4 --jobserver-auth=20,21'
assert_output 0 threads "-j4 --jobserver-auth=fifo:$PWD/tokens"
printf ab >&7
assert_output 2 threads "-j4 --jobserver-auth=fifo:$PWD/tokens"
assert_output 2 threads '--jobserver-auth=1,2 -j4 --jobserver-auth=7,7'
printf '\n' >&7
read -r -u 7 left
assert_output ab echo "$left"
