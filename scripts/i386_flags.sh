#!/usr/bin/env bash
# usage: scripts/i386_flags.sh COMPILER [ARGUMENT...]
# Prints the flags with which COMPILER builds an i386 program, on one line.
#
# -m32 alone needs gcc-multilib, which conflicts with Debian's cross compilers, and a compiler that
# has a 32-bit libgcc, which conda-forge's GCC does not. The libgcc of any other version will do.
set -euo pipefail

compiler=("${1:?usage: $0 COMPILER}" "${@:2}")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# <errno.h> includes <asm/errno.h>, and the division calls libgcc.
cat >"$scratch/probe.c" <<'END'
#include <errno.h>
volatile long long divisor = 1;
int main(void) { return (int)(errno / divisor); }
END

print_flags_and_exit_if_valid() {
    local flags=(-m32 -idirafter /usr/include/x86_64-linux-gnu "$@")
    if "${compiler[@]}" "${flags[@]}" -static-pie -fPIE "$scratch/probe.c" -o "$scratch/probe" \
        2>"$scratch/errors"; then
        echo "${flags[*]}"
        exit 0
    fi
}

print_flags_and_exit_if_valid
while read -r libgcc; do
    print_flags_and_exit_if_valid "-B${libgcc%/*}" -B/usr/lib32
    print_flags_and_exit_if_valid "-B${libgcc%/*}" -B/usr/lib32 -fno-link-libatomic
done < <(compgen -G '/usr/lib/gcc/x86_64-*/*/32/libgcc.a' | sort --version-sort --reverse)

cat "$scratch/errors" >&2
echo "${compiler[0]} cannot link an i386 program: it needs a 32-bit C library and libgcc," \
    "such as Debian's libc6-dev-i386 and lib32gcc-12-dev" >&2
exit 1
