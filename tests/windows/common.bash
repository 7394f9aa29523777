# shellcheck shell=bash
# Sourced by the tests of Windows programs.
# shellcheck source=tests/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../common.sh"
PROGRAMS=$ROOT/tests/windows/programs

# build_dlls COMPILER DIR: library.dll and a copy with the same image base, and front.dll.
build_dlls() {
    mkdir -p "$2"
    printf '%s\n' EXPORTS next_count next_own apply 'counter DATA' 'nameless @9 NONAME' >library.def
    printf '%s\n' EXPORTS 'by_name = library.next_count' 'by_ordinal = "library.#9"' \
        'measure = msvcrt.strlen' >front.def
    "$1" -shared -Wl,--image-base=0x10000000 "$PROGRAMS/library.c" library.def -o "$2/library.dll" \
        -Wl,--out-implib=library.a
    "$1" -shared -Wl,--image-base=0x10000000 front.def -o "$2/front.dll" -Wl,--out-implib=front.a
    cp "$2/library.dll" "$2/plugin.dll"
}
