#!/usr/bin/env bash
# Firmware with picolibc and its script gets GNU ld's ROM image, and runs in QEMU.
# shellcheck source=tests/link/cross.bash
. "$(dirname "$0")/cross.bash"

cat >main.c <<'EOF'
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
static _Thread_local int base = 10;
volatile double number = 1764;
__attribute__((section(".data.code"), noinline)) int in_ram(const char *text) { return strtol(text, 0, base); }
int main(void) { printf("%.1f %d %s\n", sqrt(number), in_ram("7"), strerror(2)); exit(0); }
EOF

# check_firmware QEMU FLASH RAM COMPILER-FLAGS...
check_firmware() {
    local flags=(--specs=picolibc.specs --oslib=semihost "${@:4}") qemu
    local layout=-Wl,--defsym=__flash=$2,--defsym=__ram=$3,--no-warn-rwx-segments
    "$TRIPLE-gcc" "${flags[@]}" -Os -Wa,--no-warn -c main.c
    "$TRIPLE-gcc" "${flags[@]}" "$layout" main.o -lm -o expected
    link_with "$TRIPLE-gcc" "${flags[@]}" "$layout" main.o -lm
    compare_images
    read -ra qemu <<<"$1"
    timeout 60 "${qemu[@]}" -nic none -display none -monitor none -serial none -semihosting \
        -kernel program 2>console
    assert_output '42.0 7 No such file or directory' tail -1 console
}

TRIPLE=arm-none-eabi
check_firmware 'qemu-system-arm -M mps2-an385' 0 0x20000000 -mcpu=cortex-m0
check_firmware 'qemu-system-arm -M mps2-an386' 0 0x20000000 -mcpu=cortex-m4 -mfloat-abi=hard
TRIPLE=riscv64-unknown-elf
check_firmware 'qemu-system-riscv32 -M virt -bios none' 0x80000000 0x80200000 -march=rv32imac -mabi=ilp32
check_firmware 'qemu-system-riscv64 -M virt -bios none' 0x80000000 0x80200000 -mcmodel=medany
# The plug-in leaks.
ASAN_OPTIONS=detect_leaks=0 check_firmware 'qemu-system-riscv32 -M virt -bios none' 0x80000000 0x80200000 -march=rv32e -mabi=ilp32e -flto

# newlib, with the default script for bare metal.
TRIPLE=arm-none-eabi
sed -i 's/_Thread_local//; s/section(".data.code"), //' main.c
"$TRIPLE-gcc" --specs=rdimon.specs -Wl,--gc-sections main.c -lm -o expected
link_with "$TRIPLE-gcc" --specs=rdimon.specs -Wl,--gc-sections main.c -lm
compare_images
assert_output '42.0 7 No such file or directory' qemu-arm ./program
