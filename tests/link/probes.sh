#!/bin/bash
# lode answers as build systems expect when they probe a linker.
# shellcheck source=tests/link/helpers.bash
. "$(dirname "$0")/helpers.bash"

object start 'void _start(void) {}'
[[ $("$TOOLS/ld" --version) =~ ^"GNU ld (lode "[0-9.]+", compatible) 2.46"$ ]]
"$TOOLS/ld" --help >help
grep -qE ': supported targets:.* elf64-x86-64' help
grep -q -- --no-whole-archive help

"$TOOLS/ld" --version start.o >/dev/null
[[ ! -e a.out ]]
"$TOOLS/ld" -v | grep -q 'GNU ld'
"$TOOLS/ld" -v start.o | grep -q 'GNU ld'
readelf -p .comment a.out | grep -q lode

for option in --no-such-option -no-such-option --icf=some -zsome --export-everything; do
    assert_error "error" "$TOOLS/ld" start.o $option
done
