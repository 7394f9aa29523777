#!/usr/bin/env bash
# usage: tests/make_tool_directory.sh DIR
# Fills DIR, which the tests get first in PATH, with the reference tools under their plain names:
# the binutils that gcc uses, LLVM 22, and a gcc and g++ for which -m32 is enough.
set -euo pipefail

directory=${1:?usage: $0 DIR}
rm -rf "$directory"
mkdir -p "$directory"

link_tool() {
    local name=$1 program=$2 path
    path=$(command -v "$program") || { echo "the tests need $program" >&2 && exit 1; }
    ln -s "$path" "$directory/$name"
}

for name in addr2line ar as c++filt ld ld.bfd nm objcopy objdump readelf size strip; do
    link_tool "$name" "$(gcc -print-prog-name="$name")"
done

for name in clang clang++ llvm-{addr2line,ar,objdump,readelf}; do
    link_tool "$name" "$name-22"
done

i386_flags=$("$(dirname "$0")/../scripts/i386_flags.sh" gcc)
for name in gcc g++; do
    cat >"$directory/$name" <<END
#!/bin/sh
case " \$* " in *" -m32 "*) set -- "\$@" $i386_flags ;; esac
exec "$(command -v "$name")" "\$@"
END
    chmod +x "$directory/$name"
done
