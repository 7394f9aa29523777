#!/usr/bin/env bash
# usage: bootloader/build_board.sh cortex-m3|riscv32|riscv64 OUTPUT_DIRECTORY
# Builds the boot loader for one of QEMU's boards, as bootloader-BOARD.elf and bootloader-BOARD.rom.
# The board's cross compiler compiles it, and lode links it: $LODE, or else build/lode.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
lode=${LODE:-$root/build/lode}
boards=$root/bootloader/boards

case $#:${1-} in
2:cortex-m3) board=mps2_an385 compiler=(arm-none-eabi-gcc -mcpu=cortex-m3 -mthumb) ;;
2:riscv32)
    board=riscv_virt
    compiler=(riscv64-unknown-elf-gcc -march=rv32imac_zicsr_zifencei -mabi=ilp32)
    ;;
2:riscv64)
    board=riscv_virt
    compiler=(riscv64-unknown-elf-gcc -march=rv64imac_zicsr_zifencei -mabi=lp64 -mcmodel=medany)
    ;;
*)
    echo "usage: $0 cortex-m3|riscv32|riscv64 OUTPUT_DIRECTORY" >&2
    exit 2
    ;;
esac

stem=$2/bootloader-$1
mkdir -p "$2"
"${compiler[@]}" -std=gnu2x -Os -g -Wall -Wextra -ffreestanding -ffunction-sections -nostdlib \
    -fno-tree-loop-distribute-patterns -I"$root/include" -I"$root/src" \
    "$root"/bootloader/{monitor,xmodem}.c "$root/src/load/load.c" "$boards"/{start,"$board"}.c \
    -B"$("$lode" --tool-dir)" -L"$boards" -T"$boards/$board.ld" -Wl,--gc-sections -o "$stem.elf"
"$lode" image "$stem.elf" -o "$stem.rom"
