#!/usr/bin/env bash
# Compiler output, lode as gcc's assembler, and GNU syntax in lode run.
# shellcheck source=tests/gas/helpers.bash
. "$(dirname "$0")/helpers.bash"

cat >program.cc <<'EOF'
#include <cstdio>
thread_local long double total = 1;
struct shape {
    virtual ~shape() {}
    virtual int get_area(int side) { return side > 3 ? throw side : side * side; }
};
int main(int count, char **)
{
    try {
        shape *square = new shape;
        for (int side = count;; side++)
            total = square->get_area(side) - total / 2;
    } catch (int side) {
        std::printf("%d %.3Lf\n", side, total);
    }
}
EOF
for flags in '-O0 -g' '-O3 -g3 -fPIC -march=x86-64-v4' '-Os -masm=intel -fcf-protection -fno-plt'; do
    # shellcheck disable=SC2086
    g++ $flags -S program.cc
    assert_same_file program.s --gdwarf-5
done
clang -O2 -gdwarf-4 -fno-integrated-as -S program.cc
assert_same_file program.s

tools=$("$LODE" --tool-dir=all)
[[ ! -e $("$LODE" --tool-dir)/as ]] || fail "expected no 'as' in the plain tool directory"
g++ -B"$tools" -Wa,-v -O2 -g program.cc -o program 2>messages
grep -q 'GNU assembler (lode' messages
assert_output '4 7.125' ./program

cat >exit.s <<'EOF'
start_label:
    .globl _start
_start: mov $60, %eax; mov $STATUS, %edi; syscall
EOF
assert_exit_status 7 "$LODE" run -D STATUS=7 exit.s
{ echo '#define STATUS (BASE + 1)' && cat exit.s; } >preprocessed.S
"$LODE" build -D BASE=4 preprocessed.S -o built
assert_exit_status 5 ./built
assert_error 'not supported' "$LODE" run --check-abi exit.s

printf '.data: db 0\nglobal _start\n_start: mov eax, 60\nmov edi, 3\nsyscall\n' >nasm.s
assert_exit_status 3 "$LODE" run nasm.s
