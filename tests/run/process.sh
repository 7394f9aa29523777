#!/usr/bin/env bash
# A program finds its process as execve would have left it.
# shellcheck source=tests/common.sh
source "$(dirname "$0")/../common.sh"

nasm -f elf64 "$ROOT/tests/run/programs/state.asm" -o state.o
ld state.o -o state
./state
"$LODE" run ./state

for kind in -static -static-pie -no-pie -pie; do
    gcc -D_GNU_SOURCE -fPIE "$kind" "$ROOT/tests/run/programs/describe.c" -o describe
    assert_output "$(env -i A=1 ./describe a '' b 7</dev/null)" \
        env -i A=1 "$LODE" run ./describe a '' b 7</dev/null
done

if ((EUID == 0)); then
    ordinary=(setpriv '--bounding-set=-sys_admin,-checkpoint_restore')
    assert_output "$("${ordinary[@]}" ./describe)" "${ordinary[@]}" "$LODE" run ./describe
fi

assert_exit_status 7 "$LODE" run /bin/busybox sh -c 'exit 7'
assert_output -11 python3 -c 'import subprocess, sys; print(subprocess.run(sys.argv[1:]).returncode)' \
    "$LODE" run /bin/sh -c 'ulimit -c 0; kill -SEGV $$'
assert_output survived sh -c 'trap "" USR1; exec "$@"' - \
    "$LODE" run /bin/sh -c 'kill -USR1 $$; echo survived'

# A nested function's trampoline runs on the stack, if the file asks for that.
cat >nested.c <<'END'
int main(int count, char **words)
{
    int inner(void) { return count + 4; }
    int (*volatile call)(void) = inner;
    return call();
}
END
gcc nested.c -z execstack -o nested
assert_exit_status 5 "$LODE" run ./nested
