#!/usr/bin/env bash
# `lode run` and `lode build` on sources and objects.
# shellcheck source=tests/common.sh
source "$(dirname "$0")/../common.sh"
mkdir include lib temporary
export TMPDIR=$PWD/temporary

"$LODE" run "$ROOT/tests/run/programs/state.asm"
{
    printf '\xef\xbb\xbf'
    sed 's/$/\r/' "$ROOT/examples/args.asm"
} >SAVED.ASM
assert_output $'SAVED.ASM\nx' "$LODE" run SAVED.ASM x

echo '%define FIRST 30' >include/first.inc
echo '#define SECOND 4' >include/second.h
cat >main.asm <<'END'
%include "first.inc"
global main
extern add_root
main:   mov edi, FIRST + EXTRA
        jmp add_root
END
cat >helper.c <<'END'
#include <math.h>
#include "second.h"
int add_root(int number) { return number + SECOND + EXTRA + (int)cbrt(number - 4.0 + 0.5); }
END
options=(-I include -DEXTRA=1 -lm)
assert_exit_status 39 "$LODE" run -v "${options[@]}" --with helper.c main.asm 2>steps
assert_output 'assemble compile link load load prepare' sh -c "awk '/ ms /{print \$5}' steps | xargs"

"$LODE" build main.asm helper.c "${options[@]}" -o built
assert_exit_status 39 ./built
gcc -c -Iinclude -DEXTRA=2 helper.c
ar rcs lib/libhelper.a helper.o
assert_exit_status 40 "$LODE" run -L lib -l helper "${options[@]}" main.asm
echo 'int main(void) { return 6; }' >six.c
gcc -c six.c
assert_exit_status 6 "$LODE" run six.c
assert_exit_status 6 "$LODE" run six.o

echo 'main: ret' >local.asm
assert_error "add the line 'global main'" "$LODE" run local.asm
echo 'nop' >aimless.asm
assert_error 'no entry point' "$LODE" build aimless.asm -o out
assert_error "rename '_start' to 'main'" "$LODE" run -lc SAVED.ASM
printf 'extern puts\nglobal _start\n_start: call puts\n' >needy.asm
assert_error "to get the C library, start at 'main'" "$LODE" run needy.asm
assert_error "options go before the file" "$LODE" run needy.asm -lc
printf 'section .data\nglobal _start\n_start: nop\n' >misplaced.asm
assert_error "put 'section .text' before it" "$LODE" build misplaced.asm -o out
printf 'bits 32\nglobal _start\n_start: nop\n' >narrow.asm
"$LODE" build narrow.asm -o narrow 2>messages
grep -q 'starts in 64-bit mode' messages
assert_error add_root "$LODE" build "${options[@]}" main.asm -o out
echo 'mov [rdi], [rsi]' >wrong.asm
echo 'wrong' >wrong.c
assert_error 'wrong.asm:1' "$LODE" build wrong.asm wrong.c -o out
grep -q "the C compiler 'cc' failed" messages
assert_error 'would replace this input' "$LODE" build six.c -o six.c
assert_exit_status 1 "$LODE" build "${options[@]}" main.asm helper.c -o include/first.inc 2>messages
assert_output '%define FIRST 30' cat include/first.inc
[[ ! -e out && -z $(ls -A temporary) ]]

# The assembler and the linker leave no descriptor, thread or signal handler behind. The handlers
# that are there are those of the crash report.
cp "$ROOT/tests/run/programs/describe.c" .
gcc -D_GNU_SOURCE -no-pie describe.c -o describe
expected=$(env -i "PATH=$PATH" ./describe | sed '/^SigCgt/s/000$/4f8/')
assert_output "${expected//describe/describe.c}" env -i "PATH=$PATH" "$LODE" run -D_GNU_SOURCE ./describe.c

# A shared library among the files is the one that the program gets.
for value in 7 8; do
    mkdir "library$value"
    echo "int get_value(void) { return $value; }" |
        gcc -xc -shared -fPIC - -Wl,-soname,libvalue.so -o "library$value/libvalue.so"
done
echo 'int get_value(void); int main(void) { return get_value(); }' >user.c
LD_LIBRARY_PATH=library8 assert_exit_status 7 "$LODE" run --with library7/libvalue.so user.c
cp library7/libvalue.so renamed.so
assert_exit_status 7 "$LODE" run --with renamed.so user.c
"$LODE" build user.c library8/libvalue.so -o user
assert_exit_status 8 env -C / "$PWD/user"

# An included header is an input too, whatever its name.
echo '#define STATUS 0' >'include/a b$#.h'
printf '#include "a b$#.h"\nint main(void) { return STATUS; }\n' >includes.c
assert_error 'would replace this input' "$LODE" build -I include includes.c -o 'include/a b$#.h'
assert_output '#define STATUS 0' cat 'include/a b$#.h'

# No compiler is needed for assembly, and the C library's atexit() finds its __dso_handle.
printf 'global main\nextern atexit, _exit\nmain: lea rdi, [rel leave_9]\njmp atexit\n
leave_9: mov edi, 9\njmp _exit\n' >leaves.asm
assert_exit_status 9 env PATH=/absent "$LODE" run leaves.asm
env PATH=/absent "$LODE" build leaves.asm -o leaves
assert_exit_status 9 ./leaves

# A static program unwinds its stack without the compiler's crtbeginT.o.
cat >cancel.c <<'END'
#include <pthread.h>
static void *leave(void *) { pthread_exit((void *)5); }
int main(void) { pthread_t t; void *r; pthread_create(&t, 0, leave, 0); pthread_join(t, &r); return (long)r; }
END
"$LODE" build cancel.c -o cancel
assert_exit_status 5 ./cancel

# The assembler has mapped the source by the time that it opens the pipe.
mkfifo pipe
{ echo '%include "pipe"' && seq -f 'db %g & 1' 5000; } >shrinks.asm
{ : >shrinks.asm && echo; } >pipe &
assert_error 'shrinks.asm: error: the file shrank' "$LODE" run shrinks.asm

# A program that may be executed but not read. Root would read any.
as_user=()
capabilities=-dac_override,-dac_read_search
((EUID != 0)) || as_user=(setpriv "--bounding-set=$capabilities" "--inh-caps=$capabilities")
install -m 111 /bin/echo unreadable
assert_output text "${as_user[@]}" "$LODE" run unreadable text
