#!/usr/bin/env bash
# usage: bench/cross_inputs.sh
# Prepares the links of cross_link.py in the cache, and prints their directory. A file NAME.arguments
# has what the compiler would pass to ld.
# shellcheck source=bench/common.sh
. "$(dirname "$0")/common.sh"

# Debian 12 has no RISC-V port, so the large inputs come from Debian 13.
SUITE=trixie
LLVM_PACKAGES=(llvm-19-dev libatomic1 libc6 libc6-dev libgcc-s1 libstdc++6 libz3-4 libzstd1 zlib1g)
# These need further libraries.
LLVM_EXCLUDED='Debuginfod|Exegesis|Extensions|FuzzMutate|Interpreter|LineEditor|LTO|Manifest|TableGen|Testing|CFIVerify|LibDriver|OptDriver'

# fetch_root ARCHITECTURE: unpacks the packages into a directory of that name.
fetch_root() {
    local apt=$PWD/apt-$1 package
    local options=("-oDir::Etc::sourcelist=$apt/sources.list" "-oDir::Etc::sourceparts=$apt/parts"
        "-oDir::State::lists=$apt/lists" -oDir::State::status=/dev/null -oDir::Cache::pkgcache=
        -oDir::Cache::srcpkgcache= "-oAPT::Architecture=$1" "-oAPT::Architectures=$1")
    mkdir -p "$apt/lists/partial" "$apt/parts"
    # shellcheck disable=SC2016 # these are apt's variables
    apt-get indextargets --format "deb \$(REPO_URI) $SUITE main" 'Origin: Debian' 'Label: Debian' \
        'Created-By: Packages' | sort -u >"$apt/sources.list"
    apt-get "${options[@]}" update -qq
    (cd "$apt" && apt-get "${options[@]}" download -qq "${LLVM_PACKAGES[@]}")
    for package in "$apt"/*.deb; do
        dpkg-deb --extract "$package" "$apt/root"
    done
    ln -s usr/lib "$apt/root/lib"
    mv "$apt/root" "$1"
    rm -r "$apt"
}

# record_link NAME COMPILER ARGUMENT...
record_link() {
    "${@:2}" -fno-use-linker-plugin -### 2>&1 | sed -n 's/^ [^ ]*collect2 //p' | xargs -n1 >"$1.arguments"
}

# prepare_linux TRIPLE ARCHITECTURE
prepare_linux() {
    local name=${1%%-*} libraries=$PWD/$2/usr/lib/$1 archives
    [[ -d $2 ]] || fetch_root "$2"
    "$1-gcc" -O2 -c hello.c -o "$name-hello.o"
    "$1-g++" -O2 -g -c regex.cc -o "$name-regex.o"
    "$1-gcc" -O2 -c llvm.c -o "$name-llvm.o"
    record_link "$name-hello" "$1-gcc" "$name-hello.o"
    record_link "$name-static" "$1-g++" -static "$name-regex.o"
    mapfile -t archives < <(printf '%s\n' "$2"/usr/lib/llvm-19/lib/libLLVM*.a | grep -vE "$LLVM_EXCLUDED")
    record_link "$name-llvm" "$1-gcc" -nodefaultlibs -B"$libraries" "$name-llvm.o" \
        -Wl,--whole-archive "${archives[@]}" -Wl,--no-whole-archive \
        "$libraries"/lib{stdc++.so.6,gcc_s.so.1,z3.so.4,zstd.so.1,z.so.1,m.so.6,c.so.6,c_nonshared.a} \
        "$libraries"/ld-linux*.so.? -lgcc -Wl,--allow-shlib-undefined
}

# prepare_firmware NAME TRIPLE FLASH RAM FLAG...
prepare_firmware() {
    local compiler=("$2-gcc" --specs=picolibc.specs --oslib=semihost "${@:5}")
    "${compiler[@]}" -Os -g -c firmware.c -o "$1.o"
    record_link "$1" "${compiler[@]}" "-Wl,--defsym=__flash=$3,--defsym=__ram=$4,--no-warn-rwx-segments" "$1.o"
}

need g++-{aarch64-linux-gnu,arm-linux-gnueabihf,riscv64-linux-gnu} qemu-user \
    {gcc,picolibc}-{arm-none-eabi,riscv64-unknown-elf}
mkdir -p "$CACHE/cross-link"
cd "$CACHE/cross-link"
[[ -x $CACHE/linkers/bin/ld.mold ]] || micromamba create -qy -p "$CACHE/linkers" -c conda-forge mold lld >&2
ln -sf "$CACHE/linkers/bin/"ld.{mold,lld} .
cat <<<'#include <stdio.h>
    int main(void) { printf("%d\n", 42); }' >hello.c
cat <<<'#include <iostream>
    #include <regex>
    int main() { std::cout << std::regex_replace("4x2", std::regex("[a-z]"), "") << "\n"; }' >regex.cc
cat <<<'void *LLVMContextCreate(void); int printf(const char *, ...);
    int main(void) { printf("%d\n", LLVMContextCreate() ? 42 : 0); }' >llvm.c
cat <<<'#include <math.h>
    #include <stdio.h>
    #include <time.h>
    int main(void) { double x; time_t now = time(0); scanf("%lf", &x); printf("%g %s", pow(x, sin(x)), ctime(&now)); }' >firmware.c
if [[ ! -f rv32imac.arguments ]]; then
    prepare_linux aarch64-linux-gnu arm64
    prepare_linux riscv64-linux-gnu riscv64
    prepare_linux arm-linux-gnueabihf armhf
    prepare_firmware cortex-m4 arm-none-eabi 0 0x20000000 -mcpu=cortex-m4 -mfloat-abi=hard
    prepare_firmware rv32imac riscv64-unknown-elf 0x80000000 0x80200000 -march=rv32imac -mabi=ilp32
fi >&2
pwd
