# shellcheck shell=bash
# Sourced by the assembler's tests.
# shellcheck source=tests/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../common.sh"

# assemble FORMAT OPTIONS... < SOURCE: leaves the files "input.asm", "got" and "messages".
assemble() {
    cat >input.asm
    "$LODE" as --reproducible -f "$@" input.asm -o got 2>messages || fail "$(cat messages)"
}

# same_as_nasm OPTIONS... < SOURCE: both give the same bytes. They write to the same path, which
# some formats record.
same_as_nasm() {
    cat >input.asm
    nasm --reproducible -w-all "$@" input.asm -o got || fail "NASM refuses the source"
    # Debian 12 has NASM 2.16.01, whose version appears as text and, in CodeView, as numbers.
    LC_ALL=C sed 's/2\.16\.01/2.16.03/g; s/\x10\x00\x64\x00The Net/\x10\x00\x2c\x01The Net/' got >expected
    rm got
    "$LODE" as --reproducible "$@" input.asm -o got 2>messages || fail "$(cat messages)"
    cmp expected got || fail "with '$*', the output differs from NASM's"
}

# same_in "FORMAT..." OPTIONS... < SOURCE
same_in() {
    local format text
    text=$(cat)
    for format in $1; do
        same_as_nasm -f "$format" "${@:2}" <<<"$text"
    done
}

# gives 'HEX BYTES' < SOURCE: the flat image has these bytes.
gives() {
    assemble bin
    assert_output "$1" xargs < <(od -An -v -tx1 got)
}

# rejects TEXT OPTIONS... < SOURCE: there is just one message, which has this text, and no output.
rejects() {
    cat >input.asm
    rm -f got
    assert_error "$1" "$LODE" as "${@:2}" input.asm -o got
    [[ $(grep -cE '(error|warning): ' messages) == 1 ]] || fail "not one message: $(cat messages)"
    [[ ! -e got ]] || fail "an output was left"
}

# also_says TEXT: the messages of the last refusal have this text too.
also_says() {
    grep -qF -- "$1" messages || fail "expected '$1' in: $(cat messages)"
}

# shows PATTERN COMMAND...: a line of the output matches the extended regular expression.
shows() {
    "${@:2}" >shown 2>&1 || fail "status $? from: ${*:2}"
    grep -qE -- "$1" shown || fail "expected '$1' in: $(cat shown)"
}
