#!/usr/bin/env bash
# No output replaces an input, under any of the input's names.
# shellcheck source=tests/asm/helpers.bash
source "$(dirname "$0")/helpers.bash"

mkdir include
printf '%%include "part.inc"\nincbin "data"\n%%depend "declared"\n[map all MAP]\n' >main.asm
echo 'db 1' | tee include/part.inc include/first.inc include/data >declared
echo -Iinclude >response
echo -Pfirst.inc >lines
ln -s include/part.inc symbolic_link
ln include/data hard_link
inputs=(main.asm include/part.inc include/first.inc include/data declared response lines
    symbolic_link hard_link)
md5sum "${inputs[@]}" >checksums

assert_input_protected() {
    if "$LODE" as @response -@ lines main.asm "$@" >messages 2>&1; then
        fail "no error with: $*"
    fi
    grep -qE 'would (overwrite the input|replace this response file)' messages ||
        fail "with $*: $(cat messages)"
    md5sum --check --quiet checksums
}

for input in "${inputs[@]}"; do
    for option in -o -l -Z -MD '-E -o' '-M -MF'; do
        # shellcheck disable=SC2086 # some options are two words
        assert_input_protected -DMAP=main.map $option "$input"
    done
    assert_input_protected -DMAP="$input"
done
assert_error 'two outputs' "$LODE" as @response main.asm -DMAP=image -o image
assert_error 'two outputs' "$LODE" as @response main.asm -DMAP=listing -l listing

# A fatal error can come before an input is opened. The messages then go to standard error.
assert_error missing.inc "$LODE" as @response -P missing.inc main.asm -Z include/part.inc
assert_error missing.inc "$LODE" as @response -P missing.inc -@ lines main.asm -Z include/first.inc
assert_error missing.asm "$LODE" as @response -@ lines missing.asm -Z include/first.inc
md5sum --check --quiet checksums
