#!/usr/bin/env bash
# A source gives the same bytes however an editor saved it.
# shellcheck source=tests/asm/helpers.bash
source "$(dirname "$0")/helpers.bash"

printf '%%macro two 1\n db %%1, \\\n    2\n%%endmacro\nstart: two 1\nMOV AX, start\n' >clean.asm
"$LODE" as clean.asm -o expected
check() {
    cat >'with space.asm'
    "$LODE" as 'with space.asm' -o got
    cmp expected got
}
sed 's/$/\r/' clean.asm | check
tr '\n' '\r' <clean.asm | check
{ printf '\xef\xbb\xbf' && cat clean.asm; } | check
head -c -1 clean.asm | check
{ cat clean.asm && printf '\x1a'; } | check
{ echo '; 한국어 주석' | iconv -t EUC-KR && cat clean.asm; } | check
{ echo '; 日本語の表示' | iconv -t SHIFT_JIS && cat clean.asm; } | check
{ printf '; 表\\\nnop\n' && cat clean.asm; } | check
{ echo '; 表 ' | iconv -t SHIFT_JIS && cat clean.asm; } | check
{ echo '; 表' | iconv -t SHIFT_JIS && cat clean.asm; } | rejects 'Shift JIS'
also_says input.asm:1:

# Unicode spaces and byte-order marks are not parts of names, but strings keep them.
for space in $'\xc2\xa0' $'\xe2\x80\x83' $'\xe3\x80\x80' $'\xa0'; do
    gives 'f3 a4 f3 a4' <<<"${space}rep movsb"$'\n'"rep${space}movsb${space}"
done
gives '90 f0 01 07' <<<$'nop\n\xef\xbb\xbflock add [bx], ax'
gives 02 <<<$'%if 0 ; it\'s false\ndb 1\n\xe2\x80\x8b%else\ndb 2\n%endif'
gives 'c2 a0 60 c2 a0 3b c2 a0' <<<$'db "\xc2\xa0",\xc2\xa0`\\`\xc2\xa0`,\xc2\xa0";\\\n\xc2\xa0"'
gives 01 <<<$'voil\xc3\xa0 equ 1\ndb voil\xc3\xa0'

# A comment that continues onto a line of code gets a warning.
gives 02 <<<$'; C:\\dir\\\ndb 1\ndb 2'
also_says 'input.asm:2:1: warning: this line is not assembled'
gives '3b 01' <<<$'; first \\\n  ; second \\\n\ndb ";", \\\n1 ; comment'
assert_output '' cat messages

# The search for Unicode spaces goes in blocks.
for indentation in 250 255 256 511 700; do
    gives 'f3 a4' < <(printf '%*s\xc2\xa0rep movsb%*s\n' $indentation '' $((700 - indentation)) '')
done
