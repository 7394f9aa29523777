#!/usr/bin/env bash
# DLLs beside a program: relocation, ordinals, forwarding, TLS, and imports that nothing supplies.
# shellcheck source=tests/windows/common.bash
source "$(dirname "$0")/common.bash"

for machine in x86_64 i686; do
    build_dlls $machine-w64-mingw32-gcc $machine
    $machine-w64-mingw32-gcc "$PROGRAMS/user.c" library.a front.a -o $machine/user.exe
    assert_output "attach 11 42 41 77 12 77 4 attach 11 77 detach 1 detach " "$LODE" run $machine/user.exe
    assert_error "user.exe called 'MessageBoxA' of USER32.dll, which lode does not supply" \
        "$LODE" run $machine/user.exe box >output
    assert_error "library.dll: error: the DLL's entry point refused to start" \
        env REFUSE=1 "$LODE" run $machine/user.exe >output
    assert_error "a DLL, so it cannot be run" "$LODE" run $machine/library.dll
done

rm x86_64/front.dll
assert_error "of front.dll, a DLL that is neither built into lode nor beside the program" \
    "$LODE" run x86_64/user.exe >output
cp x86_64/plugin.dll x86_64/FRONT.DLL
assert_error "of front.dll, which that DLL does not export" "$LODE" run x86_64/user.exe >output
cp i686/library.dll x86_64
assert_error "library.dll: error: 32-bit code, which a 64-bit program cannot load" "$LODE" run x86_64/user.exe
