#!/usr/bin/env bash
# An output that cannot be written gives a message or the usual signal, and leaves nothing behind.
# shellcheck source=tests/cli/helpers.bash
source "$(dirname "$0")/helpers.bash"

# Root would write to any directory.
as_user=()
((EUID != 0)) || as_user=(setpriv --bounding-set=-dac_override --inh-caps=-dac_override)
mkdir -m 555 locked
mkdir out
echo old >out/kept

# without_space ACTION COMMAND...: no file can grow, and ACTION is the trap for the signal of that.
without_space() {
    # shellcheck disable=SC2064
    (trap "$1" XFSZ && ulimit -c 0 -f 0 && exec "${@:2}") 2>&1 | cat >&2
}

while read -ra words; do
    assert_error 'No space left' "$LODE" "${words[@]}" /dev/full
    assert_error 'Permission denied' "${as_user[@]}" "$LODE" "${words[@]}" locked/new
    assert_error 'File too large' without_space '' "$LODE" "${words[@]}" out/kept
    assert_exit_status $((128 + $(kill -l XFSZ))) without_space - "$LODE" "${words[@]}" out/kept
    assert_output old cat out/kept
    assert_output out/kept find out locked -mindepth 1
    "$LODE" "${words[@]}" /dev/null
    [[ -c /dev/null ]] || fail "/dev/null was replaced"
done <<'END'
as -f elf64 small.asm -o
as -f elf64 small.asm -o /dev/null -l
as -f elf64 small.asm -o /dev/null -MD
ld small.o -o
ld -r small.o -o
ld small.o -o /dev/null -Map
ld small.o -o /dev/null --dependency-file
image small -o
image small -O ihex -o
explain file small --html
END
assert_error 'No space left' "$LODE" build small.asm -o /dev/full
assert_error 'Permission denied' "${as_user[@]}" "$LODE" build small.asm -o locked/new

into_closed_pipe() {
    python3 -c 'import os, subprocess, sys
reader, writer = os.pipe()
os.close(reader)
sys.exit(-subprocess.call(sys.argv[1:], stdout=writer))' "$@"
}

while read -ra words; do
    assert_error 'No space left' "$LODE" "${words[@]}" >/dev/full
    assert_exit_status "$(kill -l PIPE)" into_closed_pipe "$LODE" "${words[@]}"
done <<'END'
--version
--tool-dir
as -E small.asm
as -h
ld -M small.o
ld --verbose
readelf -a small
nm small
size small
objdump -d small
ldd /bin/sh
explain file small
explain call int f(int)
explain stack small
END
