#!/usr/bin/env bash
# include/lode/pe.h, with Debian's zlib1.dll and with DLLs of our own.
# shellcheck source=tests/windows/common.bash
source "$(dirname "$0")/common.bash"

build_dlls x86_64-w64-mingw32-gcc dlls
cc -I "$ROOT/include" "$ROOT/tests/windows/host.c" -L "$(dirname "$LODE")" -llode-pe -lm -lz -o host
assert_output "attach detach attach detach " ./host /usr/x86_64-w64-mingw32/lib/zlib1.dll dlls
