#!/usr/bin/env bash
# Programs that mingw builds, in both widths. bench/windows.sh compares the same ones with Wine.
# shellcheck source=tests/windows/common.bash
source "$(dirname "$0")/common.bash"
ulimit -c 0
printf '1,one two\r\n2,three\n' >input

# assert_program_output NAME STATUS: its output is that in NAME.out, whose lines would end in CR LF.
assert_program_output() {
    assert_exit_status "$2" "$LODE" run "$1.exe" 'a b' '' $'q"\\' 'c\d' é <input >output
    sed -E '/^(binary|last )$/!s/$/\r/' "$PROGRAMS/$1.out" | diff - output
}

for machine in x86_64 i686; do
    compiler=$machine-w64-mingw32-gcc
    for test in c_library:7 files:0 system:3 arguments:0 idioms:0; do
        "$compiler" -w -O1 -fno-builtin "$PROGRAMS/${test%:*}.c" -o "${test%:*}.exe" -lws2_32
        assert_program_output "${test%:*}" "${test#*:}"
    done

    # With mingw's own DLLs beside the program.
    compiler=$machine-w64-mingw32-g++-posix
    "$compiler" -std=c++17 -O1 "$PROGRAMS/language.cpp" -o language.exe
    for name in libstdc++-6.dll libgcc_s_seh-1.dll libgcc_s_dw2-1.dll libwinpthread-1.dll; do
        ln -sf "$("$compiler" -print-file-name=$name)" .
    done
    assert_program_output language 0

    echo 'int main(void) { return *(volatile int *)8; }' >crash.c
    "$machine-w64-mingw32-gcc" crash.c -o crash.exe
    assert_exit_status 139 "$LODE" run crash.exe 2>messages
    grep -qF "0xc0000005 (access violation) at address 0x8, in crash.exe+0x" messages
done

# Linux's file systems are one drive, so a file moves between them.
cat >move.c <<'END'
#include <stdio.h>
#include <windows.h>
int main(int count, char **words) {
    return rename("moved", words[1]) || !MoveFileExA(words[1], "input", MOVEFILE_REPLACE_EXISTING); }
END
x86_64-w64-mingw32-gcc move.c -o move.exe
echo contents >moved
chmod 600 moved
touch -d 2001-02-03 moved
"$LODE" run move.exe "$(mktemp -u -p /dev/shm)"
assert_output contents cat input
assert_output 2001-02-03 date -I -r input
assert_output 600 stat -c %a input
[[ ! -e moved ]]

# The newer C library, and a start at wmain.
cat >modern.c <<'END'
#include <stdio.h>
int wmain(int count, wchar_t **words) { return printf("%ls %g %.0f", words[count - 1], 1e20, 2.5); }
END
x86_64-w64-mingw32-gcc -dumpspecs | sed 's/-lmsvcrt/-lucrt/' >ucrt.specs
x86_64-w64-mingw32-gcc -specs=ucrt.specs -D_UCRT -municode modern.c -o modern.exe
assert_exit_status 10 "$LODE" run modern.exe é >output
assert_output "é 1e+20 2" cat output
