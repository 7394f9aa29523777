#!/usr/bin/env bash
# Scripts and response files mean the same however an editor saved them.
# shellcheck source=tests/cli/helpers.bash
source "$(dirname "$0")/helpers.bash"

# try TEXT PREFIX WORDS...: the command's last word is the prefix and the path of the text.
try() {
    local command=("$LODE" "${@:3}" "$2with space" -o got) form
    printf '%b\n' "$1" | tee clean >'with space'
    "${command[@]}"
    mv got expected
    for form in "sed 's/$/\r/'" "printf '\xef\xbb\xbf'; cat" "cat; printf '\x1a'" 'head -c -1' \
        'iconv -c -t EUC-KR' 'iconv -c -t SHIFT_JIS'; do
        eval "$form" <clean >'with space'
        "${command[@]}"
        cmp expected got || fail "after $form"
    done
    for form in UTF-16 UTF-16LE UTF-16BE; do
        iconv -t $form clean >'with space'
        assert_error UTF-16 "${command[@]}"
    done
}

try 'SECTIONS {\n.text 0x5000 : { *(.text) } /* 表 */\n}' '' ld small.o -T
try 'INPUT(small.o)\n/* 表 */' '' ld
try 'V1 { # 表\nglobal: _start; };' '' ld -shared small.o --version-script
try '-s\nsmall.o' @ ld
try '-felf64\nsmall.asm' @ as
try '-f elf64\nsmall.asm' '' as -@
