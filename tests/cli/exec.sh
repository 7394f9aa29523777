#!/usr/bin/env bash
# `lode exec` makes any compiler and build system use lode, and changes nothing else.
# shellcheck source=tests/cli/helpers.bash disable=SC2016
source "$(dirname "$0")/helpers.bash"
export ASAN_OPTIONS=detect_leaks=0 # gcc's plug-in leaks

echo 'int main(void) { return 0; }' >main.c
system_linker=$(command -v ld)
export system_linker

# assert_linked_by_lode COMMAND...: the command makes a.out.
assert_linked_by_lode() {
    rm -f a.out
    "$LODE" exec -- "$@"
    grep -q 'Linker: lode' a.out || fail "another linker served: $*"
}
assert_linked_by_lode cc main.c
assert_linked_by_lode gcc -m32 main.c
assert_linked_by_lode gcc -flto -fuse-ld=bfd main.c
assert_linked_by_lode clang -fuse-ld=lld main.c
assert_linked_by_lode clang -flto -fuse-ld=lld main.c
assert_linked_by_lode clang -fuse-ld=lld-22 main.c
assert_linked_by_lode ld small.o
assert_linked_by_lode "$system_linker" small.o
assert_linked_by_lode env -i "$system_linker" small.o
printf 'a.out: small.o\n\t$(system_linker) $<\n' >Makefile
assert_linked_by_lode make -s
assert_linked_by_lode python3 -c 'import subprocess, sys
subprocess.run(sys.argv[1] + " small.o", shell=True, env={}, check=True)' "$system_linker"

cat >start.c <<'END'
#define _GNU_SOURCE
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
int main(void)
{
    char *ld = getenv("system_linker"), *arguments[] = {ld, "small.o", NULL}, *none[] = {NULL};
    CALL;
    return wait(NULL) < 0;
}
END
for call in 'execl(ld, ld, "small.o", NULL)' 'execlp(ld, ld, "small.o", NULL)' \
    'execle(ld, ld, "small.o", NULL, none)' 'execv(ld, arguments)' 'execvpe(ld, arguments, none)' \
    'posix_spawn(NULL, ld, NULL, NULL, arguments, NULL)' 'system("$system_linker small.o")' \
    'clearenv(), system("/usr/bin/ld small.o")' 'clearenv(), popen("/usr/bin/ld small.o", "r")' \
    'posix_spawnp(NULL, "x86_64-elf-ld", NULL, NULL, arguments, none)'; do
    cc "-DCALL=$call" start.c -o start
    assert_linked_by_lode sh -c './start || test -e a.out'
done
[[ $("$LODE" exec sh -c '/usr/bin/nasm -v') == *lode* ]]

# Linkers for other targets stay, and so do a project's own programs.
"$LODE" exec x86_64-w64-mingw32-gcc main.c -o main.exe
assert_output MZ head -c 2 main.exe
"$LODE" exec clang --target=aarch64-linux-gnu -fuse-ld=lld -nostdlib -e main main.c -o arm64
grep -q 'Linker: .*LLD' arm64
[[ $("$LODE" exec sh -c 'ld -m elf32_x86_64 --version; readelf --version') != *lode* ]]
install /dev/stdin nasm <<<$'#!/bin/sh\necho own'
assert_output own "$LODE" exec sh -c ./nasm

# Programs that a build runs: the library is silent, and the user's own preloads stay first.
gcc -m32 main.c -o narrow
gcc -fsanitize=address main.c -o sanitized
assert_output '' "$LODE" exec sh -c './narrow 2>&1 && ./sanitized 2>&1'
directory=$(dirname "$(realpath "$LODE")")
assert_output "libm.so.6:$directory/lode-exec.so" \
    "$LODE" exec sh -c 'LD_PRELOAD=$LD_PRELOAD:libm.so.6 sh -c "printenv LD_PRELOAD"'
assert_output '-h --' "$LODE" exec echo -h --
assert_exit_status 7 "$LODE" exec -- sh -c 'exit 7'
assert_exit_status 127 "$LODE" exec absent 2>messages
assert_exit_status 126 "$LODE" exec ./main.c 2>messages
assert_error 'no program given' "$LODE" exec --

# A link whose name has a target prefix selects its command.
for name in ld nm objdump; do
    ln -s "$LODE" "x86_64-elf-$name"
done
./x86_64-elf-ld small.o -o prefixed
cmp small prefixed
[[ $(./x86_64-elf-nm prefixed) == *_start* && $(./x86_64-elf-objdump -d prefixed) == *syscall* ]]
