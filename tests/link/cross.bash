# shellcheck shell=bash
# Helpers for the tests of AArch64, RISC-V and Arm. A test sets TRIPLE to the cross tools' prefix.
# shellcheck source=tests/link/helpers.bash
. "$(dirname "${BASH_SOURCE[0]}")/helpers.bash"

# cross_assemble NAME SOURCE [FLAGS...]
cross_assemble() {
    "$TRIPLE-as" "${@:3}" -o "$1.o" <<<"$2"
}

# run_program: runs ./program for Linux in QEMU.
run_program() {
    "qemu-${TRIPLE%%-*}" -L "/usr/$TRIPLE" -E LD_LIBRARY_PATH=. "$@" ./program
}

disassemble() {
    "$TRIPLE-objdump" -d --no-show-raw-insn "$@"
}

# assert_same_image LD-ARGUMENTS...: lode's ./program has the ROM image of GNU ld's ./expected.
assert_same_image() {
    "$TRIPLE-ld" --no-warn-rwx-segments "$@" -o expected
    "$LODE" ld --no-warn-rwx-segments "$@" -o program
    compare_images
}

compare_images() {
    "$TRIPLE-objcopy" -O binary expected expected.rom
    "$TRIPLE-objcopy" -O binary program program.rom
    [[ -s program.rom ]] || fail "the ROM image is empty"
    cmp expected.rom program.rom ||
        fail "the images differ: $(diff <(disassemble expected) <(disassemble program) | head -20)"
}
