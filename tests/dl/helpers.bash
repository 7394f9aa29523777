# shellcheck shell=bash disable=SC2034
# shellcheck source=tests/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../common.sh"

export XDG_CACHE_HOME=$SCRATCH/cache
PROGRAMS=$ROOT/tests/dl/programs
OWN=("$LODE" run --loader=own)
# shellcheck disable=SC2016
HERE=(-L. '-Wl,--no-as-needed,-rpath,$ORIGIN')

# library PATH SOURCE [FLAGS...], program PATH SOURCE [FLAGS...]: from a line of C.
program() {
    mkdir -p "$(dirname "$1")"
    gcc -w -D_GNU_SOURCE -include stdio.h -include stdlib.h -include dlfcn.h \
        -xc - -xnone -o "$1" "${@:3}" <<<"$2"
}

library() {
    program "$1" "$2" -shared -fPIC "-Wl,-soname,$(basename "$1")" "${@:3}"
}

# agrees COMMAND...: it succeeds and prints something, and the same under lode's loader.
agrees() {
    local expected
    expected=$("$@") || fail "status $? from: $*"
    [[ -n $expected ]] || fail "nothing from: $*"
    assert_output "$expected" "${OWN[@]}" "$@"
    assert_output "$expected" "${OWN[@]}" --now "$@"
}
