#!/usr/bin/env bash
# The library builds for each target from the files that a user copies, calls nothing outside
# itself, and stays small. Prints the table in docs/loader.md.
# shellcheck source=tests/common.sh
source "$(dirname "$0")/../common.sh"

mkdir lode elf
cp "$ROOT"/src/load/{load,stack}.c .
cp "$ROOT/include/lode/load.h" lode
cp "$ROOT/src/elf/records.h" elf

# code_size OBJECT [PATTERN]: of the functions whose names do not match.
code_size() {
    size -A "$1" | awk -v left_out="${2:-^$}" '/^\.text/ && $1 !~ left_out { total += $2 }
                                               END { print total }'
}

measure() {
    for level in -O0 -Og -O2 -Os; do
        "${@:2}" $level -ffreestanding -fno-pic -fno-stack-protector -fomit-frame-pointer -I. \
            -ffunction-sections -fstack-usage -Wall -Wextra -Wconversion -Werror -c load.c stack.c
        [[ -z $(nm --undefined-only --print-file-name load.o stack.o) ]] ||
            fail "$1 needs a library at $level"
    done
    # shellcheck disable=SC2016
    assert_output '' awk '$2 != 0 && /^\.s?(data|bss)/' <(size -A load.o stack.o)
    local core frames
    core=$(code_size load.o stream)
    frames=$(awk -F '\t' '{ total += $2 } END { print total }' load.su)
    echo "| $1 | $2 | $core | $(code_size load.o) | $(code_size stack.o) | $frames |"
    ((core < 4096)) || fail "the core has outgrown 4 KiB on $1"
    ((frames < 2048)) || fail "the loader's frames have outgrown 2 KiB on $1"
}

measure x86-64 gcc -m64 -mgeneral-regs-only -fcf-protection=none
measure i386 gcc -m32 -mgeneral-regs-only -fcf-protection=none
measure Cortex-M0 clang --target=thumbv6m-none-eabi
measure Cortex-M4 clang --target=thumbv7em-none-eabi
measure RV32IMAC clang --target=riscv32 -march=rv32imac -mno-relax
measure RV64IMAC clang --target=riscv64 -march=rv64imac -mno-relax
