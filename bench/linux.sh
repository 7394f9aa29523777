#!/usr/bin/env bash
# usage: bench/linux.sh
# Builds a tiny Linux from Debian's source with lode as its linker, and boots it in QEMU to a 64-bit
# program, which starts a 32-bit one. The objects stay in the cache; every run links again.
# LINKER=ld.bfd gives the same with GNU ld.
# shellcheck source=bench/common.sh
. "$(dirname "$0")/common.sh"

PACKAGE=linux-source-6.1
DIRECTORY=$CACHE/linux
LINKER=${LINKER:-$("$LODE" --tool-dir)/ld}
# A relocatable kernel is linked with --emit-relocs, and 32-bit programs bring an i386 vDSO.
FEATURES=(64BIT PRINTK TTY SERIAL_8250 SERIAL_8250_CONSOLE BLK_DEV_INITRD BINFMT_ELF RELOCATABLE
    RANDOMIZE_BASE IA32_EMULATION KERNEL_GZIP)

kernel_make() {
    make -s -C "$DIRECTORY/$PACKAGE" -j"$JOBS" LD="$LINKER" "$@"
}

fetch() {
    apt-get download -qq $PACKAGE
    dpkg-deb --fsys-tarfile "$PACKAGE"_*.deb | tar -xO "./usr/src/$PACKAGE.tar.xz" |
        tar -xJ --exclude='*/drivers/gpu/drm/amd/include' --exclude='*/arch/arm*/boot'
    rm "$PACKAGE"_*.deb
}

configure() {
    kernel_make tinyconfig >/dev/null
    $PACKAGE/scripts/config --file $PACKAGE/.config --disable KERNEL_XZ
    for feature in "${FEATURES[@]}"; do
        $PACKAGE/scripts/config --file $PACKAGE/.config --enable "$feature"
    done
    kernel_make olddefconfig
}

make_initramfs() {
    mkdir -p root
    gcc -static -x c -o root/init - <<<'#include <stdio.h>
        #include <unistd.h>
        int main(void) { puts("64-bit program"); return execl("/next", "next", NULL); }'
    gcc -static "${i386_flags[@]}" -x c -o root/next - <<<'#include <stdio.h>
        #include <sys/reboot.h>
        int main(void) { puts("32-bit program"); return reboot(RB_AUTOBOOT); }'
    (cd root && printf '%s\n' init next | cpio --quiet -o -H newc) >initramfs
}

need bc bison cpio flex libelf-dev qemu-system-x86 xz-utils
read -ra i386_flags < <("$ROOT/scripts/i386_flags.sh" gcc)
mkdir -p "$DIRECTORY"
cd "$DIRECTORY"
[[ -d $PACKAGE ]] || fetch
[[ -f $PACKAGE/.config ]] || configure
rm -f $PACKAGE/{vmlinux,vmlinux.o} $PACKAGE/arch/x86/{entry/vdso/*.so.dbg,realmode/rm/realmode.elf} \
    $PACKAGE/arch/x86/boot/{setup.elf,compressed/vmlinux}
kernel_make bzImage
make_initramfs
timeout 120 qemu-system-x86_64 -accel tcg -nic none -display none -no-reboot -serial file:console \
    -kernel $PACKAGE/arch/x86/boot/bzImage -initrd initramfs -append 'console=ttyS0 panic=-1'
grep -a -e '^Linux version' -e '-bit program' console
grep -qa '32-bit program' console
