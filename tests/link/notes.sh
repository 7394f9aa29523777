#!/bin/bash
# Options that add notes: build ids, package metadata and the level of x86-64.
# shellcheck source=tests/link/helpers.bash
. "$(dirname "$0")/helpers.bash"

object start 'void _start(void) {}'
notes() {
    "$LODE" ld start.o "$@"
    readelf -nW a.out
}
for style in md5 uuid; do
    notes --build-id=$style >$style
    grep -qE 'Build ID: [0-9a-f]{32}$' $style
done
[[ $(notes --build-id=md5) == "$(<md5)" ]]
[[ $(notes --build-id=uuid) != "$(<uuid)" ]]
[[ $(notes --package-metadata='{"name":"ab"}') == *'Packaging Metadata: {"name":"ab"}'* ]]
[[ $(notes --package-metadata='{}' --package-metadata) != *Packaging* ]]
[[ $(notes -z x86-64-v3) == *'ISA needed: x86-64-v3'* ]]
assert_error "-z x86-64-v9" "$LODE" ld start.o -z x86-64-v9
