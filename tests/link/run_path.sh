#!/bin/bash
# The run path comes from -rpath, or else from LD_RUN_PATH, and names each directory once.
# shellcheck source=tests/link/helpers.bash
. "$(dirname "$0")/helpers.bash"

object empty ''
run_path() {
    "$LODE" ld -shared empty.o "$@"
    readelf -d a.out | sed -n 's/.*runpath: //p'
}
LD_RUN_PATH=/one:/two assert_output '[/one:/two]' run_path
LD_RUN_PATH=/one assert_output '[/a:/b:/c]' run_path -rpath /a:/b -rpath /a -rpath /c:/b
LD_RUN_PATH='' assert_output '' run_path
