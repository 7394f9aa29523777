#!/usr/bin/env bash
# Arguments arrive whole, from none to 20,000, in every kind of program.
# shellcheck source=tests/common.sh
source "$(dirname "$0")/../common.sh"
cp "$ROOT"/examples/{args,printf}.asm .

assert_output $'args.asm\n-l\nfoo\nbar' "$LODE" run args.asm -l foo bar
assert_output $'args.asm\n--help\n--' "$LODE" run -- args.asm --help --

mapfile -t many < <(seq 20000 | sed 's/.*00$//; s/7/é 7/')
for count in 0 1 2 20000; do
    words=("${many[@]:0:count}")
    cmp <(printf '%s\n' args.asm "${words[@]}") <("$LODE" run args.asm "${words[@]}")
    cmp <(printf '%s\n' printf.asm "${words[@]}") \
        <("$LODE" run printf.asm "${words[@]}" | sed 's/^argv[^ ]* = //')
    cmp <(printf '[%s]' "${words[@]}") <("$LODE" run /bin/busybox printf '[%s]' "${words[@]}")
    cmp <(/bin/ls -d "${words[@]}" 2>&1 || :) <("$LODE" run /bin/ls -d "${words[@]}" 2>&1 || :)
done

# As after execve, the stack has each argument and variable once, and nothing of lode's options.
cat >count.c <<'END'
#include <stdio.h>
#include <sys/auxv.h>
int main(void)
{
    int count = 0;
    const char *end = (const char *)(getauxval(AT_EXECFN) | 4095) + 1;
    for (const char *byte = end - 100000; byte + 3 < end; byte++)
        count += byte[0] == '#' && byte[1] == '@' && byte[2] == '#' && byte[3] == '@';
    printf("%d\n", count);
}
END
gcc count.c -Wl,-z,now -o count
gcc count.c -static -o count_static
assert_output 2 env -i 'A=#@#@' "$LODE" run ./count '#@#@'
assert_output 2 env -i 'A=#@#@' "$LODE" run ./count_static '#@#@'
assert_output 0 "$LODE" run "-DUNUSED=\"$(printf '%20000s' '#@#@')\"" count.c
