# Sourced by the tests of `lode gas`.
# shellcheck source=tests/common.sh
. "$(dirname "${BASH_SOURCE[0]}")/../common.sh"

# assert_same_file SOURCE [OPTION...]: the object is equivalent to that of GNU as.
assert_same_file() {
    LODE=$LODE python3 -B "$ROOT/tests/gas/compare.py" "$@" || fail "the objects for '$*' differ"
}

# assert_same [OPTION...]: the same, for the source on standard input.
assert_same() {
    cat >input.s
    assert_same_file input.s "$@"
}

# assert_rejected TEXT SOURCE [OPTION...]: the messages contain TEXT, and no object is written.
assert_rejected() {
    printf '%b\n' "$2" >input.s
    rm -f output.o
    assert_error "$1" "$LODE" gas input.s -o output.o "${@:3}"
    [[ ! -e output.o ]] || fail "expected no object for '$2'"
}

# assert_bytes HEX SOURCE [OPTION...]: the contents of .text.
assert_bytes() {
    printf '%b\n' "$2" | "$LODE" gas -o output.o "${@:3}"
    objcopy -O binary -j .text output.o output.bin
    assert_output "$1" python3 -c 'print(open("output.bin", "rb").read().hex())'
}
