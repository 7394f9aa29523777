#!/usr/bin/env bash
# usage: bench/assemble.sh [dav1d] [x264] [jpeg] [isal] [plain]
# Times lode beside NASM on Debian's sources, and beside fasm on a generated one.
# shellcheck source=bench/common.sh
source "$(dirname "$0")/common.sh"
need nasm fasm time hyperfine jq
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# add_time VARIABLE COMMAND...: adds the command's microseconds to the variable.
add_time() {
    local start=${EPOCHREALTIME/[.,]/}
    "${@:2}" 2>/dev/null || return
    (($1 += ${EPOCHREALTIME/[.,]/} - start))
}

peak_megabytes() {
    command time -f %M -o "$scratch/peak" "$@" 2>/dev/null
    echo $(($(<"$scratch/peak") / 1024))
}

# beside_nasm PACKAGE GLOB FLAG...: fails if an object differs.
beside_nasm() (
    cd "$(debian_source "$1")"
    local count=0 theirs=0 ours=0 peak=0
    for file in $2; do
        local words=(--reproducible "${@:3}" "$file" -o)
        # NASM refuses include files, and those for another configuration.
        add_time theirs nasm "${words[@]}" "$scratch/theirs" || continue
        add_time ours "$LODE" as "${words[@]}" "$scratch/ours"
        cmp "$scratch/theirs" "$scratch/ours"
        megabytes=$(peak_megabytes "$LODE" as "${words[@]}" "$scratch/ours")
        ((count += 1, peak = megabytes > peak ? megabytes : peak))
        rm "$scratch/theirs" "$scratch/ours"
    done
    printf '%-14s %4d files  NASM %6d ms  lode %4d ms  %4dx  %3d MB\n' \
        "$1" $count $((theirs / 1000)) $((ours / 1000)) $((theirs / ours)) $peak
)

time_dav1d() {
    printf '%%define %s\n' 'private_prefix dav1d' 'ARCH_X86_64 1' 'ARCH_X86_32 0' 'PIC 1' \
        'STACK_ALIGNMENT 16' 'FORCE_VEX_ENCODING 0' >"$scratch/config.asm"
    beside_nasm dav1d 'src/x86/*.asm' -f elf64 -Isrc/ -I"$scratch/"
}

time_x264() {
    beside_nasm x264 'common/x86/*.asm' -f elf64 -I. -Icommon/x86/ -DARCH_X86_64=1 -DPIC \
        -DSTACK_ALIGNMENT=64 -DBIT_DEPTH=8 -DHIGH_BIT_DEPTH=0 -Dprivate_prefix=x264_8
}

time_jpeg() {
    beside_nasm libjpeg-turbo 'simd/x86_64/*.asm' -f elf64 -DELF -D__x86_64__ -DPIC \
        -Isimd/nasm/ -Isimd/x86_64/
}

time_isal() {
    beside_nasm libisal '*/*.asm' -f elf64 -I. -I{include,igzip,crc,erasure_code,raid,mem}/ \
        -DHAVE_AS_KNOWS_AVX512 -DAS_FEATURE_LEVEL=10
}

# beside_fasm INSTRUCTIONS LARGEST_NUMBER
beside_fasm() (
    cd "$scratch"
    for dialect in nasm fasm; do
        "$ROOT/bench/plain_source.py" $dialect "$@" >plain.$dialect
    done
    hyperfine --shell=none --style=none --warmup 1 --runs 7 --export-json times.json \
        'fasm -m 2000000 plain.fasm theirs' "$LODE as -f elf64 plain.nasm -o ours" 2>/dev/null
    read -r theirs ours < <(jq -r '[.results[].median * 1000 | round] | @tsv' times.json)
    printf '%7d lines, numbers below %-7d  fasm %5d ms  lode %4d ms  %3d MB\n' \
        "$@" "$theirs" "$ours" "$(peak_megabytes "$LODE" as -f elf64 plain.nasm -o ours)"
)

time_plain() {
    beside_fasm 500000 256
    beside_fasm 500000 1000000
    beside_fasm 5000000 256
}

(($#)) || set -- dav1d x264 jpeg isal plain
for work; do
    "time_$work"
done
