# shellcheck shell=bash
# Sourced by every shell test: stops at the first failure, and works in a directory of its own.
set -euo pipefail

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
LODE=${LODE:-$ROOT/build/lode}
SCRATCH=$(mktemp -d)
trap 'rm -rf "$SCRATCH"' EXIT
trap 'echo "${BASH_SOURCE[0]}:$LINENO: failed: $BASH_COMMAND" >&2' ERR
cd "$SCRATCH"

fail() {
    echo "${BASH_SOURCE[-1]}:${BASH_LINENO[-2]}: $*" >&2
    exit 1
}

# assert_output TEXT COMMAND...: the command succeeds, and its output is exactly TEXT.
assert_output() {
    local got
    got=$("${@:2}") || fail "status $? from: ${*:2}"
    [[ $got == "$1" ]] || fail "expected '$1', got '$got'"
}

# assert_exit_status STATUS COMMAND...
assert_exit_status() {
    local status=0
    "${@:2}" || status=$?
    [[ $status == "$1" ]] || fail "expected status $1, got $status from: ${*:2}"
}

# assert_error TEXT COMMAND...: the command fails without crashing, and its messages contain TEXT.
# They stay in the file "messages" for further checks.
assert_error() {
    local status=0
    "${@:2}" 2>messages || status=$?
    ((status > 0 && status < 128)) || fail "expected an error, got status $status from: ${*:2}"
    grep -qF -- "$1" messages || fail "expected '$1' in: $(cat messages)"
}
