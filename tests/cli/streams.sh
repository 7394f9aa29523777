#!/usr/bin/env bash
# A pipe gets the same bytes as a file, and an input without an end is refused.
# shellcheck source=tests/cli/helpers.bash
source "$(dirname "$0")/helpers.bash"

while read -ra words; do
    "$LODE" "${words[@]}" file
    "$LODE" "${words[@]}" /dev/stdout | cmp - file
done <<'END'
as -f elf64 small.asm -o
ld small.o --build-id -o
build small.asm -o
image small -o
END

assert_error '/dev/zero: error: cannot open: File too large' "$LODE" ld /dev/zero
