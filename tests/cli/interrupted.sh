#!/usr/bin/env bash
# A signal in the middle of the work leaves the old output, and no other file.
# shellcheck source=tests/cli/helpers.bash
source "$(dirname "$0")/helpers.bash"

mkdir out
echo old >out/kept
for signal in TERM KILL; do
    while read -ra words; do
        assert_exit_status $((128 + $(kill -l $signal))) strace -o trace -e inject=write,pwrite64:signal=$signal \
            "$LODE" "${words[@]}" out/kept
        assert_output old cat out/kept
        assert_output kept ls -A out
    done <<'END'
as -f elf64 small.asm -o
ld small.o -o
build small.asm -o
image small -o
explain file small --html
END
done

# Some file systems, such as NFS, have no nameless files.
without_nameless_files=(env ASAN_OPTIONS=detect_leaks=0 strace -o trace -P out -e inject=openat:error=EOPNOTSUPP)
"${without_nameless_files[@]}" "$LODE" ld small.o -o out/kept
grep -q INJECTED trace
cmp small out/kept
assert_output kept ls -A out
echo old >out/kept

# The linker has mapped the object, if it is not tiny, by the time that it opens the pipe.
truncate -s 1M small.o
mkfifo pipe
{ : >small.o && echo 'ENTRY(_start)'; } >pipe &
assert_error 'small.o: error: the file shrank' "$LODE" ld small.o pipe -o out/kept
assert_output old cat out/kept
assert_output kept ls -A out
