#!/usr/bin/env bash
# usage: bench/cross_boot.sh [arm64] [riscv] [u-boot]
# Builds Debian's Linux in a tiny configuration, or its U-Boot for QEMU's Arm board, with lode as the
# linker, and boots it in QEMU. The objects stay in the cache; every run links again.
# LINKER=gnu gives the same with GNU ld.
# shellcheck source=bench/common.sh
. "$(dirname "$0")/common.sh"

PACKAGE=linux-source-6.1
DIRECTORY=$CACHE/cross-boot
QEMU_OPTIONS=(-machine virt -nic none -display none -monitor none -no-reboot -serial file:console)
COMMON_FEATURES=(PRINTK TTY BLK_DEV_INITRD BINFMT_ELF KALLSYMS)
# A relocatable arm64 kernel is linked with -shared, and applies its own dynamic relocations.
ARM64_FEATURES=(SERIAL_AMBA_PL011 SERIAL_AMBA_PL011_CONSOLE RELOCATABLE ARM64_ERRATUM_843419)
RISCV_FEATURES=(MMU FPU SOC_VIRT SERIAL_8250 SERIAL_8250_CONSOLE SERIAL_OF_PLATFORM RISCV_ISA_C)

# get_linker TRIPLE
get_linker() {
    if [[ ${LINKER-} == gnu ]]; then echo "$1-ld"; else echo "$("$LODE" --tool-dir)/ld"; fi
}

fetch_linux() {
    apt-get download -qq $PACKAGE
    dpkg-deb --fsys-tarfile "$PACKAGE"_*.deb | tar -xO "./usr/src/$PACKAGE.tar.xz" |
        tar -xJ --exclude='*/drivers/gpu/drm/amd/include'
    rm "$PACKAGE"_*.deb
}

# build_linux ARCH TRIPLE FEATURE...
build_linux() {
    local make=(make -s -C "$PACKAGE" -j"$JOBS" O="$PWD/$1" ARCH="$1" CROSS_COMPILE="$2-"
        LD="$(get_linker "$2")")
    [[ -d $PACKAGE ]] || fetch_linux
    if [[ ! -f $1/.config ]]; then
        "${make[@]}" tinyconfig >/dev/null
        for feature in "${COMMON_FEATURES[@]}" "${@:3}"; do
            $PACKAGE/scripts/config --file "$1/.config" --enable "$feature"
        done
    fi
    "${make[@]}" olddefconfig
    rm -f "$1"/{vmlinux,vmlinux.o} "$1/arch/$1/kernel/vdso/vdso.so.dbg"
    "${make[@]}" Image
}

# boot_linux ARCH TRIPLE QEMU OPTION...
boot_linux() {
    mkdir -p "$1/root"
    "$2-gcc" -B"$("$LODE" --tool-dir)" -static -x c -o "$1/root/init" - <<<'#include <stdio.h>
        #include <sys/reboot.h>
        #include <time.h>
        int main(void) {
            struct timespec now;
            puts(clock_gettime(CLOCK_MONOTONIC, &now) ? "no clock" : "init has started");
            return reboot(RB_AUTOBOOT);
        }'
    (cd "$1/root" && cpio --quiet -o -H newc <<<init) >"$1/initramfs"
    timeout 120 "${@:3}" "${QEMU_OPTIONS[@]}" -kernel "$1/arch/$1/boot/Image" \
        -initrd "$1/initramfs" -append panic=-1
    grep -a -e 'Linux version' -e 'init has started' console
    grep -qa 'init has started' console
}

check_arm64() {
    need g++-aarch64-linux-gnu qemu-system-arm
    build_linux arm64 aarch64-linux-gnu "${ARM64_FEATURES[@]}"
    boot_linux arm64 aarch64-linux-gnu qemu-system-aarch64 -cpu cortex-a53
}

check_riscv() {
    need g++-riscv64-linux-gnu qemu-system-misc
    build_linux riscv riscv64-linux-gnu "${RISCV_FEATURES[@]}"
    boot_linux riscv riscv64-linux-gnu qemu-system-riscv64
}

check_u_boot() {
    need g++-arm-linux-gnueabihf libssl-dev qemu-system-arm
    local source triple=arm-linux-gnueabihf
    source=$(debian_source u-boot)
    local make=(make -s -C "$source" -j"$JOBS" O="$PWD/u-boot" CROSS_COMPILE="$triple-"
        LD="$(get_linker $triple)")
    [[ -f u-boot/.config ]] || "${make[@]}" qemu_arm_defconfig
    rm -f u-boot/u-boot
    "${make[@]}" u-boot.bin
    rm -f console
    timeout 120 qemu-system-arm "${QEMU_OPTIONS[@]}" -bios u-boot/u-boot.bin &
    until grep -qsa '^=> ' console || ! kill -0 $!; do sleep 0.5; done
    kill $!
    grep -a -e '^U-Boot' -e '^=> ' console
}

need bc bison cpio flex xz-utils
mkdir -p "$DIRECTORY"
cd "$DIRECTORY"
(($#)) || set -- arm64 riscv u-boot
for name; do
    "check_${name//-/_}"
done
