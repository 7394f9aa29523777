#!/usr/bin/env bash
# usage: bench/debian_roots.sh [trixie] [sid]
# Builds lode, with warnings as errors, against the headers and libraries of other Debian releases,
# and runs the tests of the loaders with their glibc. Needs root, and micromamba for CMake 4.4.
# shellcheck source=bench/common.sh
source "$(dirname "$0")/common.sh"

declare -A compilers=([trixie]=clang-22 [sid]=gcc)
TEST_PATTERN=${TEST_PATTERN:-'^(dl|run)/|^cli/exec|^windows/library'}

# run_in_root ROOT SCRIPT: the checkout is at /source. The mounts end with the script.
run_in_root() {
    unshare --mount bash -es "$@" "$ROOT" <<'END'
mkdir -p "$1/source"
mount --bind "$1" "$1"
mount --bind -o ro "$3" "$1/source"
mount -t proc proc "$1/proc"
mount --rbind /dev "$1/dev"
chroot "$1" env -i HOME=/root PATH=/usr/sbin:/usr/bin:/opt/cmake/bin bash -ec "$2" </dev/null
END
}

need debootstrap
(($#)) || set -- "${!compilers[@]}"
for suite; do
    root=$CACHE/roots/$suite
    compiler=${compilers[$suite]:?is not trixie or sid}
    if [[ ! -x $root/opt/cmake/bin/cmake ]]; then
        mkdir -p "$root"
        debootstrap --variant=minbase "$suite" "$root" >/dev/null
        micromamba create --yes --quiet --prefix "$root/opt/cmake" --channel conda-forge cmake=4.4
    fi
    run_in_root "$root" "
        /source/scripts/setup.sh build -- busybox-static clang-22 g++ gcc gdb 'lib32stdc++-*-dev' \
            gcc-mingw-w64-x86-64-win32 libcmocka-dev libz-mingw-w64 lld-22 llvm-22 locales nasm \
            python3 strace >/dev/null
        CC=$compiler cmake -S /source -B /build --log-level=WARNING -DLODE_STRICT=ON \
            -DLODE_TESTS=ON -DLODE_LTO=OFF
        cmake --build /build --parallel $JOBS -- -k >/dev/null
        ctest --test-dir /build --parallel $JOBS --output-on-failure -R '$TEST_PATTERN'
        echo $suite: \$(getconf GNU_LIBC_VERSION), \$($compiler --version | head -n 1)"
done
