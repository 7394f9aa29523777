#!/usr/bin/env bash
# An existing output is replaced atomically and keeps its mode, or is overwritten where it must be.
# shellcheck source=tests/cli/helpers.bash
source "$(dirname "$0")/helpers.bash"
export ASAN_OPTIONS=detect_leaks=0 # which does not work under strace
umask 022

# assert_mode OLD_MODE EXPECTED_MODE ARGUMENTS...
assert_mode() {
    rm -f output
    install -m "$1" /dev/null output
    "$LODE" "${@:3}" -o output
    assert_output "$2" stat -c %a output
}
assert_mode 600 600 as small.asm -f elf64
assert_mode 444 444 ld -r small.o
assert_mode 664 664 ld -r small.o
assert_mode 600 700 ld small.o
assert_mode 640 750 ld small.o
assert_mode 4755 755 ld small.o
assert_mode 640 640 image small

# An access control list stays with the file, and the directory's default list is not added.
get_access_list() {
    python3 -c 'import os, sys
print([os.getxattr(sys.argv[1], name) for name in os.listxattr(sys.argv[1]) if "acl" in name])' "$1"
}
set_access_list() { # u::rw,u:1234:rw,g::-,m::rw,o::-
    python3 -c 'import os, struct, sys
entries = [(1, 6, -1), (2, 6, 1234), (4, 0, -1), (16, 6, -1), (32, 0, -1)]
value = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
os.setxattr(sys.argv[1], "system.posix_acl_" + sys.argv[2], value)' "$@"
}
mkdir lists
touch lists/with lists/without
set_access_list lists/with access
set_access_list lists default
for path in lists/with lists/without; do
    expected=$(get_access_list $path)
    "$LODE" as small.asm -f elf64 -o $path
    assert_output "$expected" get_access_list $path
done

# An output that names an inherited descriptor goes to its offset.
echo before >log
"$LODE" as small.asm -f elf64 -o small.o -MD /dev/stdout >>log
{ echo before && "$LODE" as small.asm -f elf64 -o small.o -MD /dev/fd/1; } >other_log
cmp log other_log
assert_output $'before\nsmall.o : small.asm' head -n 2 log
head -c 100000 /dev/zero >output
"$LODE" ld small.o -o /dev/fd/3 3<>output
cmp small output

# The path is never unlinked, and concurrent writers all succeed.
mkdir out
echo old >out/program
strace -o trace -e trace=unlink,unlinkat "$LODE" ld small.o -o out/program
assert_exit_status 1 grep out/program trace
seq 200 | xargs -P 4 -I{} "$LODE" ld small.o -o out/program
cmp small out/program
assert_output program ls -A out

# Each injected error is what Linux returns in that situation.
while read -r _ injection; do
    head -c 100000 /dev/zero >out/program
    strace -o trace -e "inject=$injection" "$LODE" ld small.o -o out/program
    grep -q INJECTED trace
    cmp small out/program
    assert_output program ls -A out
    [[ -x out/program ]]
done <<'END'
no_proc          linkat:error=ENOENT
no_exchange      renameat2:error=EINVAL
bind_mount       renameat2,rename:error=EBUSY
sticky_directory renameat2,rename:error=EPERM
END

# A read-only directory. Root would write to any.
as_user=()
((EUID != 0)) || as_user=(setpriv --bounding-set=-dac_override --inh-caps=-dac_override)
echo old >out/program
chmod 644 out/program
chmod 555 out
trap 'chmod 755 out; rm -rf "$SCRATCH"' EXIT
echo nonsense >bad.asm
assert_error 'bad.asm:1' "${as_user[@]}" "$LODE" as -Werror bad.asm -o out/program
assert_error 'No space left' "${as_user[@]}" strace -o trace -e inject=fallocate:error=ENOSPC \
    "$LODE" ld small.o -o out/program
assert_output old cat out/program
"${as_user[@]}" "$LODE" ld small.o -o out/program
cmp small out/program
assert_output 755 stat -c %a out/program
chmod 444 out/program
assert_error 'Permission denied' "${as_user[@]}" "$LODE" ld small.o -o out/program
echo old >protected
chmod 444 protected
assert_error 'Permission denied' "${as_user[@]}" "$LODE" as -f elf64 small.asm -o protected
assert_output old cat protected
