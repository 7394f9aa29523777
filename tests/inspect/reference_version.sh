#!/usr/bin/env bash
# Many tests compare with the binutils that gcc uses. With another version, some of them fail.
# shellcheck source=tests/common.sh
source "$(dirname "$0")/../common.sh"

for name in as ld nm objdump readelf; do
    version=$("$name" --version)
    [[ ${version%%$'\n'*} == *' 2.46'* ]] || fail "expected binutils 2.46, got ${version%%$'\n'*}"
done
