#!/usr/bin/env bash
# An installed tree and the Debian package work wherever they are put, also for an ordinary user.
# shellcheck source=tests/common.sh
source "$(dirname "$0")/../common.sh"
BUILD=$(dirname "$LODE")

cmake --install "$BUILD" --strip --prefix "$PWD/first" >/dev/null
mv first 'moved here'
cpack --config "$BUILD/CPackConfig.cmake" -B deb >/dev/null
dpkg-deb --extract deb/lode_*.deb unpacked
dpkg-deb --field deb/lode_*.deb Depends | grep -q libzydis
diff <(cd 'moved here' && find . | sort) <(cd unpacked/usr && find . | sort)

prefix="$PWD/moved here"
for notice in libc6-dev libxxhash-dev libzstd-dev zlib1g-dev LGPL-2.1; do
    grep -qi copyright "$prefix/share/doc/lode/licences/$notice"
done
examples=$prefix/share/doc/lode/examples
user=(env "HOME=$PWD/work" "PATH=$prefix/bin:$PATH")
((EUID != 0)) || user=(setpriv --reuid=65534 --regid=65534 --clear-groups "${user[@]}")
chmod 755 .
mkdir -m 777 work
cd work

assert_output hello "${user[@]}" lode run "$examples/hello.asm"
assert_output own "${user[@]}" lode run --loader=own /bin/echo own
echo 'int main(void) { return sizeof(long); }' >long.c
assert_exit_status 4 "${user[@]}" lode run -f elf32 long.c
for width in x86_64 i686; do
    "$width-w64-mingw32-gcc" long.c -o long.exe
    assert_exit_status 4 "${user[@]}" lode run long.exe
done
tools=$("${user[@]}" lode --tool-dir)
"${user[@]}" "$tools/nasm" -f elf64 "$examples/args.asm" -o args.o
"${user[@]}" "$tools/ld" args.o -o args
assert_output ./args ./args
printf 'global _start\n_start: mov eax, 1\nsyscall\n' >leave.asm
"${user[@]}" lode build leave.asm -o leave
assert_exit_status 2 "${user[@]}" lode boot leave word
ASAN_OPTIONS=detect_leaks=0 "${user[@]}" lode exec gcc -flto long.c -o long # the plug-in leaks
grep -q 'Linker: lode' long
for command in 'readelf -h' nm size 'objdump -d' ldd; do
    read -ra words <<<"$command"
    [[ $("${user[@]}" "$tools/${words[0]}" "${words[@]:1}" long) ]]
done

assert_output hello "${user[@]}" lode run --check-abi "$examples/hello.asm"
"${user[@]}" lode image args -O ihex -o args.hex
"${user[@]}" lode explain file args --html args.html
[[ -s args.hex && -s args.html ]]
[[ $("${user[@]}" lode explain call 'int f(long)') == *rdi* ]]
[[ $("${user[@]}" lode explain stack -- args word) == *word* ]]

cat >user.c <<'END'
#include <lode/dl.h>
#include <lode/load.h>
#include <lode/pe.h>
int dl_open, report_error; /* lode's own names are local */
int main(void) { return !lode_dl_open(lode_dl_create(0, 0), "libz.so.1", 0, 0) || !*lode_status_text(1); }
END
read -ra flags < <(PKG_CONFIG_PATH=$SCRATCH/unpacked/usr/lib/pkgconfig pkg-config --cflags --libs lode)
cc user.c "${flags[@]}" -o user
./user
cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.20)
project(user C)
find_package(lode 0.1 REQUIRED)
add_executable(user user.c)
target_link_libraries(user lode::dl lode::load lode::pe)
END
cmake -B build "-DCMAKE_PREFIX_PATH=$prefix" >/dev/null
cmake --build build >/dev/null
build/user

grep -q 'bind every function' "$prefix/share/man/man1/lode-run.1"
completions() {
    # shellcheck source=/dev/null
    source "$prefix/share/bash-completion/completions/lode"
    local COMP_WORDS=(lode "$@") COMP_CWORD=$# COMPREPLY=()
    _lode
    echo "${COMPREPLY[*]}"
}
assert_output 'ld ldd' completions l
assert_output file completions explain f
assert_output --html completions explain file program --ht
assert_output '' completions run ''
# shellcheck disable=SC2016
assert_output '--now:bind' zsh -c '_describe() { print -l -- $choices; }; words=(lode run --) CURRENT=3 PREFIX=--
    fpath=($0); autoload _lode; _lode | grep -o "^--now:bind"' "$prefix/share/zsh/site-functions"
