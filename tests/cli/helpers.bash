# shellcheck shell=bash
# Sourced by the tests that try one thing on every command. Leaves a small program in each form.
# shellcheck source=tests/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../common.sh"

printf 'global _start\n_start: mov eax, 60\nsyscall\n' >small.asm
"$LODE" as -f elf64 small.asm -o small.o
"$LODE" ld small.o -o small
