#!/usr/bin/env bash
# usage: scripts/fuzz.sh SECONDS [KIND...]
# Fuzzes each kind of input for that long, under the sanitizers. Inputs, logs and findings stay in
# $BUILD/fuzz/, so a later run goes on from this one. With 0 seconds, each input is tried once.
set -euo pipefail
cd "$(dirname "$0")/.."

declare -A fuzzers=(
    [archive]=inspect [assembly]=assembly [elf]=inspect [link]=link [pe]=inspect
    [prototype]=prototype [script]=link [system_cache]=system_cache [xmodem]=xmodem
    [coff]=windows [image]=windows [shared_object]=shared_object [start_cache]=start_cache
    [gnu_assembly]=gnu_assembly
)
seconds=${1:?usage: scripts/fuzz.sh SECONDS [KIND...]}
shift
(($#)) || set -- "${!fuzzers[@]}"

BUILD=${BUILD:-build-fuzz}
CC=clang-22 cmake -S . -B "$BUILD" --log-level=WARNING \
    -DLODE_SANITIZE=ON -DLODE_FUZZ=ON -DLODE_TESTS=ON -DLODE_LTO=OFF
cmake --build "$BUILD" --parallel "$(nproc)"
python3 -B tests/fuzz/seeds.py "$BUILD/lode" "$BUILD/fuzz"
cd "$BUILD/fuzz"

limit=-max_total_time=$seconds
((seconds > 0)) || limit=-runs=0
status=0
for kind; do
    TIMEFORMAT="$kind: %U s user, %S s system"
    time "../tests/fuzz/fuzz-${fuzzers[$kind]}" "$kind" "$limit" -timeout=20 \
        -max_len=16384 -close_fd_mask=3 -artifact_prefix="$kind-" 2>"$kind.log" || {
        echo "$kind: a finding; see $BUILD/fuzz/$kind.log"
        status=1
    }
done
exit $status
