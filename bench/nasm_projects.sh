#!/usr/bin/env bash
# usage: bench/nasm_projects.sh [dav1d] [x264] [jpeg]
# Builds Debian's sources, unchanged, with lode as their nasm, and runs their own tests.
# shellcheck source=bench/common.sh
source "$(dirname "$0")/common.sh"
PATH=$("$LODE" --tool-dir):$PATH
nasm -v | grep -q lode

check_dav1d() {
    need meson ninja-build
    meson setup . "$(debian_source dav1d)"
    grep -qF "$(command -v nasm)" build.ninja
    ninja -j "$JOBS"
    meson test --verbose
}

check_x264() {
    "$(debian_source x264)/configure" --disable-cli --enable-static
    grep -q '^AS=nasm' config.mak
    make -j "$JOBS" checkasm
    ./checkasm8
    ./checkasm10
}

check_jpeg() {
    # CMake looks beside the C compiler before it looks in PATH.
    ASM_NASM=$(command -v nasm) cmake "$(debian_source libjpeg-turbo)" \
        -DREQUIRE_SIMD=ON -DENABLE_SHARED=OFF
    grep -qrF --include=build.make "$(command -v nasm)" simd
    make -j "$JOBS"
    ctest --output-on-failure
}

(($#)) || set -- dav1d x264 jpeg
for project; do
    directory=$CACHE/nasm-projects/$project
    rm -rf "$directory"
    mkdir -p "$directory"
    cd "$directory"
    printf '%-6s (%s) ' "$project" "$directory/log"
    "check_$project" >log 2>&1
    echo passes
done
