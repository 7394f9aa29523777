#!/usr/bin/env bash
# usage: scripts/setup.sh [build] [test] [lint] [-- PACKAGE...]
# Installs the Debian or Ubuntu packages that those jobs need and the machine lacks.
#
# PACKAGE:COMMAND is not installed if COMMAND is in PATH, since a current compiler or CMake often
# comes from elsewhere. A PACKAGE with a * is any version of it, and else the latest.
set -euo pipefail

build_packages=(
    binutils:objcopy
    binutils-dev
    cmake:cmake
    "gcc:${CC:-cc}"
    'lib32gcc-*-dev'
    libc6-dev
    libc6-dev-i386
    libiberty-dev
    libmd-dev
    libzstd-dev
    libxxhash-dev
    libzydis-dev
    make:make
    zlib1g-dev
)
test_packages=(
    busybox-static
    cargo:cargo
    chromium:chromium
    clang-22:clang-22
    dpkg-dev
    elfutils:eu-elflint
    file:file
    g++:g++
    g++-mingw-w64-i686-posix
    g++-mingw-w64-x86-64-posix
    gcc:gcc
    gcc-aarch64-linux-gnu
    gcc-arm-linux-gnueabihf
    gcc-arm-none-eabi
    gcc-mingw-w64-i686-win32
    gcc-mingw-w64-x86-64-win32
    gcc-riscv64-linux-gnu
    gcc-riscv64-unknown-elf
    gdb:gdb
    'lib32stdc++-*-dev'
    libc6-armhf-cross
    libc6-dev-arm64-cross
    libc6-dev-armhf-cross
    libc6-dev-riscv64-cross
    libc6-mips64el-cross
    libc6-s390x-cross
    libclang-rt-22-dev
    libcmocka-dev
    libllvm22
    libnewlib-arm-none-eabi
    libz-mingw-w64
    lld-22:ld.lld-22
    llvm-22:llvm-objdump-22
    llvm-22-linker-tools
    locales
    lrzsz
    meson:meson
    nasm
    picolibc-arm-none-eabi
    picolibc-riscv64-unknown-elf
    pkgconf:pkgconf
    python3:python3
    qemu-system-arm:qemu-system-arm
    qemu-system-misc:qemu-system-riscv64
    qemu-system-x86:qemu-system-x86_64
    qemu-user:qemu-aarch64
    strace:strace
    zsh:zsh
)
lint_packages=(
    clang-22:clang-22
    clang-format-22:clang-format-22
    clang-tidy-22:clang-tidy-22
    flake8:flake8
    git:git
    libelf-dev
    mypy:mypy
    shellcheck:shellcheck
)

is_installed() {
    local package=${1%%:*}
    if [[ $1 == *:* ]]; then
        local command=${1#*:}
        command -v "${command%% *}" >/dev/null
    else
        [[ $'\n'$(dpkg-query --show --showformat='${db:Status-Status}\n' "$package" 2>/dev/null) == \
            *$'\n'installed* ]]
    fi
}

# Prints the name to install for a package, or for a pattern.
select_package() {
    local pattern=$1 name latest=$1
    if [[ $pattern == *\** ]]; then
        while read -r name; do
            # shellcheck disable=SC2053 # a pattern
            [[ $name != $pattern ]] || latest=$name
        done < <(apt-cache pkgnames "${pattern%%\**}" | sort --version-sort)
    fi
    echo "$latest"
}

required=()
(($#)) || set -- build
while (($#)); do
    job=$1
    shift
    case $job in
    --) required+=("$@") && break ;;
    build) required+=("${build_packages[@]}") ;;
    test) required+=("${test_packages[@]}") ;;
    lint) required+=("${lint_packages[@]}") ;;
    *)
        echo "usage: $0 [build] [test] [lint] [-- PACKAGE...]" >&2
        exit 2
        ;;
    esac
done

if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian or Ubuntu, so nothing is installed for you."
    echo "If the next step fails, install what your distribution has for: ${required[*]%%:*}"
    exit 0
fi

missing=()
for requirement in "${required[@]}"; do
    is_installed "$requirement" || missing+=("${requirement%%:*}")
done
((${#missing[@]})) || exit 0
mapfile -t missing < <(printf '%s\n' "${missing[@]}" | sort -u)

as_root=()
if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
        echo "There is no sudo here. As root, run: $0 -- ${missing[*]@Q}" >&2
        exit 1
    fi
    as_root=(sudo)
fi

"${as_root[@]}" apt-get update -qq || echo "Continuing with the package lists that apt already has."
for index in "${!missing[@]}"; do
    missing[index]=$(select_package "${missing[index]}")
done
echo "Installing: ${missing[*]}"
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --no-install-recommends "${missing[@]}"
