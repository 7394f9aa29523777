#!/usr/bin/env bash
# The same sources give the same files in another directory, at another time.
# shellcheck source=tests/common.sh
source "$(dirname "$0")/../common.sh"
TOOLS=$("$LODE" --tool-dir)

build() {
    mkdir -p "$1"
    cp "$ROOT/examples/args.asm" "$ROOT/examples/hello.asm" "$1"
    cd "$1"
    printf 'section .text\nglobal start\nstart: ret\n' >plain.asm
    for format in bin coff elf32 elf64 ith macho32 macho64 srec win32 win64; do
        "$TOOLS/nasm" -f $format plain.asm -o plain.$format -l plain.list -MD plain.d
    done
    "$TOOLS/nasm" -f elf64 hello.asm
    for kind in -pie -static -shared -r; do
        gcc -B"$TOOLS" $kind hello.o -Wl,--build-id -o "hello$kind"
    done
    "$LODE" build args.asm -o args
    "$LODE" image args -O ihex -o args.hex
}

(build one)
sleep 1
(TZ=Asia/Tokyo LC_ALL=C build 'two/and deeper')
diff -r one 'two/and deeper'
