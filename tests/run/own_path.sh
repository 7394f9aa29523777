#!/usr/bin/env bash
# A program finds itself and the libraries beside it, with and without root's capabilities.
# shellcheck source=tests/common.sh
source "$(dirname "$0")/../common.sh"

mkdir -p real/lib
echo 'int answer(void) { return 42; }' | gcc -xc -shared -fPIC - -o real/lib/libanswer.so
cat >main.c <<'END'
#include <stdio.h>
int answer(void);
int main(int count, char **words) { printf("%s %s %d\n", words[0], words[1], answer()); }
END
ln -s real/program link
cat >restart.c <<'END'
#include <stdio.h>
#include <unistd.h>
int main(int count, char **arguments)
{
    return count > 1 ? puts(arguments[1]) < 0 : execl("/proc/self/exe", "", "restarted", NULL);
}
END
printf 'global _start\n_start: mov eax, [0]\n' >crash.asm

check() {
    for kind in -pie -no-pie; do
        # shellcheck disable=SC2016
        gcc -fPIE "$kind" main.c -Lreal/lib -lanswer -Wl,-rpath,'$ORIGIN/lib' -o real/program
        assert_output './link word 42' "$@" "$LODE" run ./link word
    done
    assert_output "$(id -u)" "$@" "$LODE" run /bin/busybox id -u
    assert_output "$(realpath /bin/busybox)" "$@" "$LODE" run /bin/busybox readlink /proc/self/exe
    assert_output restarted "$@" "$LODE" run restart.c
    assert_output restarted "$@" "$LODE" run -f elf32 restart.c
    assert_exit_status 139 "$@" "$LODE" run crash.asm 2>messages
    grep -q 'crash.asm:2: error: SIGSEGV' messages

    chmod -x real/program
    assert_output './link word 42' "$@" "$LODE" run ./link word
}

check env
if ((EUID == 0)); then
    check setpriv '--bounding-set=-sys_admin,-checkpoint_restore'
fi
# As in a container that forbids this, whatever the capabilities are.
check env ASAN_OPTIONS=detect_leaks=0 strace -o trace -e inject=prctl:error=EPERM
