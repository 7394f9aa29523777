#!/bin/bash
# --verbose shows a script that links a working program.
# shellcheck source=tests/link/helpers.bash
. "$(dirname "$0")/helpers.bash"

"$LODE" ld --verbose >shown
grep -q '^GNU ld' shown
sed -n '/^=====/,/^=====/{//!p}' shown >default.ld
object main 'int main(void) { return 3; }'
link_with gcc -no-pie main.o -T default.ld
assert_exit_status 3 ./program
[[ $("$LODE" ld -m elf_i386 --verbose) == *elf32-i386* ]]
