#!/usr/bin/env bash
# usage: bench/link_projects.sh [autotools] [cmake] [meson] [lto] [rust] [self]
# Builds real projects with lode as their linker, and runs their own tests.
# shellcheck source=bench/common.sh
. "$(dirname "$0")/common.sh"

TOOLS=$("$LODE" --tool-dir)
WORK=$CACHE/link-projects

linked_by_lode() {
    local file
    for file; do
        grep -q 'Linker: lode' "$file" || { echo "another linker made $file" && return 1; }
    done
}

# debugger_shows PROGRAM FUNCTION VARIABLE [ARGUMENT...]: gdb stops there, with source and value.
debugger_shows() {
    gdb -nx -batch -ex 'set breakpoint pending on' -ex "break $2" -ex run -ex "print $3" \
        --args "$1" "${@:4}" </dev/null 2>&1 | tee gdb.log
    grep -qE "^Breakpoint 1[.0-9]*, .*$2 .* at " gdb.log
    grep -qE '^[0-9]+\s.*[;{]' gdb.log
    # shellcheck disable=SC2016 # gdb's name for the first value
    grep -q '^$1 = [^<]' gdb.log
}

check_autotools() {
    need autoconf automake libtool gdb
    local source
    source=$(debian_source libyaml)
    cp -r "${source:?}"/. .
    autoreconf -fi
    ./configure CC="gcc -B$TOOLS" LD="$TOOLS/ld" CFLAGS="-g -O0" --disable-static
    make -j"$JOBS" check
    linked_by_lode src/.libs/libyaml.so tests/.libs/test-reader
    LD_LIBRARY_PATH=src/.libs debugger_shows tests/.libs/test-reader yaml_parser_set_input_string size
}

# cmake_project DIRECTORY FLAGS [OPTION...]
cmake_project() {
    need cmake ninja-build gdb
    cmake -S "$1" -B . -G Ninja -DCMAKE_C_FLAGS="-B$TOOLS $2" "${@:3}"
    ninja -j"$JOBS"
    ctest -j"$JOBS" --output-on-failure --no-tests=error
}

check_cmake() {
    USE_VALGRIND=0 cmake_project "$(debian_source json-c)" -g -DDISABLE_WERROR=ON \
        -DBUILD_STATIC_LIBS=OFF
    linked_by_lode libjson-c.so tests/test1
    debugger_shows tests/test1 json_object_new_int i
}

check_lto() {
    cmake_project "$(debian_source jansson)" "-g -O2 -flto" -DJANSSON_BUILD_SHARED_LIBS=ON \
        -DJANSSON_BUILD_DOCS=OFF
    linked_by_lode lib/libjansson.so bin/test_array
    readelf --debug-dump=info lib/libjansson.so >info
    grep -q 'GNU GIMPLE' info
    debugger_shows bin/test_array json_integer value
}

check_meson() {
    need meson ninja-build gdb
    LDFLAGS=-B$TOOLS meson setup . "$(debian_source fribidi)" -Ddocs=false
    meson test --print-errorlogs
    ninja
    linked_by_lode lib/libfribidi.so bin/fribidi
    debugger_shows bin/fribidi fribidi_parse_charset s --charset UTF-8
}

# The sources of Debian's Rust libraries come with their tests. This one needs no others.
check_rust() {
    command -v rustc || need rustc
    need gdb
    local source options=(-g "-Clink-arg=-B$TOOLS")
    if rustc -C help | grep linker-features; then
        options+=(-Clinker-features=-lld) # newer versions bring their own linker
    fi
    source=$(debian_source rust-fnv)/lib.rs
    rustc "${options[@]}" --cfg 'feature="std"' --test "$source" -o tests
    ./tests
    rustc "${options[@]}" --cfg 'feature="std"' --crate-type=dylib -Cprefer-dynamic "$source" -o libfnv.so
    echo 'fn square(side: u32) -> u32 {
              let area = side * side;
              area
          }
          fn main() { assert!(std::panic::catch_unwind(|| square(1 << 16)).is_err()); }' >area.rs
    rustc "${options[@]}" area.rs
    ./area
    linked_by_lode tests libfnv.so area
    debugger_shows ./area area::square side
}

check_self() {
    "$ROOT/scripts/setup.sh" build test
    cmake_project "$ROOT" "" -DLODE_TESTS=ON
    linked_by_lode lode lode-ld
}

(($#)) || set -- autotools cmake meson lto rust self
failures=0
for name; do
    rm -rf "${WORK:?}/$name"
    mkdir -p "$WORK/$name"
    # Waiting, unlike testing the status directly, leaves -e in force within the check.
    (cd "$WORK/$name" && "check_$name") >"$WORK/$name.log" 2>&1 &
    if wait $!; then
        echo "$name: passed"
    else
        echo "$name: FAILED, see $WORK/$name.log"
        failures=$((failures + 1))
    fi
done
((failures == 0))
