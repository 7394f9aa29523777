#!/usr/bin/env bash
# What NASM added after 2.16.01. The expected bytes are those of NASM 3.01, or follow the manual of
# 3.02 where 3.01 lacks the feature.
# shellcheck source=tests/asm/helpers.bash
source "$(dirname "$0")/helpers.bash"

# ---- The preprocessor ----

gives '36 31 36 32 36 31 3a 3a 36 32' <<<'db %b2hs("ab"), %b2hs("ab", "::"), %b2hs("")'
gives '01 02 03 04 05 9a 0b' <<<'db %hs2b("0102 3 4g5", "9AB")'
gives '41 42 41' <<<'db %chr(65, 66, 321), %chr()'
gives '61 62 63 63' <<<'db %ord("abc"), %ord("abc", 2, -1), %ord("abc", 3, 5)'
gives '02 01 00 00' <<<'db %find(a, b, a), %findi(a, "A"), %find(a, A), %find(a)'
gives '01 02' <<<'db 1 %null(a, b), 2 %null()'
gives '01 03 02' <<<$'db %selbits(1, 2, 3)\nbits 64\ndb %selbits(1, 2, 3), %selbits(1, 2)'
gives '01 00' <<<'db %isdef(%chr), %isdef(%nothing)'

mkdir directory
touch directory/found.inc
gives '01 00 07' <<'EOF'
db %isfile("directory/found.inc"), %isfile("found.inc")
%ifnfile "input.asm"
    db 6
%eliffile "input.asm"
    db 7
%endif
EOF
assemble bin -Idirectory -MD rule <<<'db %realpath(%pathsearch("found.inc")), %depend("other")'
assert_output "$(realpath directory/found.inc)other" cat got
shows 'other' cat rule

gives '01 01 01 01 01 00 00 00 00' <<'EOF'
db %isdirective(%note), %isdirective(section), %isdirective("bits"), %isdirective(org)
db %isdirective(db), %isdirective(osabi), %isdirective(mov), %isdirective(%iflater)
db %isdirective(%eval)
EOF

gives '01 02' <<'EOF'
%if 0
    %iflater
    %elifmuchlater
    %else
    %endif
%else
    db 1
%endif
%if 1
    db 2
%eliflater
    db 3
%endif
EOF
rejects "there is no directive '%eliflater'" <<<$'%if 0\n%eliflater\n%endif'

# shellcheck disable=SC2016 # NASM's backquotes
{
    gives '41 42 41 42 43 44 f0 9f 98 80' <<<'db `\d65\d{66}\o101\o{102}\x{43}\u{44}\u{1f600}`'
    gives '01 01 7f 7b 34 64 78 7b' <<<'db `\^A\^a\^?\d1234\d\x{`'
}
gives '61 62 63 64 65 66 67 68' <<<'dq "abcdefgh" + 0'
[[ ! -s messages ]] || fail "$(cat messages)"

gives '00 01' <<<$'db %isdef(__?USE_FP?__)\n%use fp\ndb %isdef(__?USE_FP?__)'
gives '62 f3 75 48 25 c2 ea 62 f3 f5 48 25 c2 55' <<'EOF'
%use vtern
bits 64
vpternlogd zmm0, zmm1, zmm2, A | (B & C)
vpternlogq zmm0, zmm1, zmm2, ~a
EOF

# ---- Modes ----

gives '87 d1 86 d1' <<<$'xchg cx, dx\nxchg cl, dl'

gives '64 8b 05 08 00 00 00 65 8b 04 25 0f 00 00 00' <<'EOF'
bits 64
default abs, fs:rel
mov eax, [fs:target]
mov eax, [gs:target]
target:
EOF
assemble bin <<<$'default rel gs:rel bnd\ndb %str(__?DEFAULT?__)'
assert_output 'rel,fs:abs,gs:rel,bnd' cat got
rejects "expected 'rel', 'abs', 'bnd' or 'nobnd'" <<<'default fs:near'

assemble bin --bits 64 <<<'db __?BITS?__'
assert_output '@' cat got
rejects "'--bits' takes 16, 32 or 64" --bits 8 <<<'nop'

rejects '[-w+error=reloc-abs-dword]' -f elf32 -w+reloc-abs -Werror <<<'start: dd start'
rejects '[-w+error=reloc-rel-dword]' -f elf32 -w+reloc -Werror <<<$'extern f\nstart: call f\ncall start'
rejects '[-w+error=prefix-lock-xchg]' -w+prefix-lock-xchg -Werror <<<'lock xchg ax, [bx]'

# ---- Output formats ----

assemble elf64 <<<$'global select:gnu_ifunc\nselect: ret'
shows 'IFUNC +GLOBAL .* select' readelf -sW got

assemble win64 <<'EOF'
extern outside:function
global second:function
section .text
first: ret
alias:
second: ret
section .rdata
dd second wrt ..symtab, first wrt ..symtab, outside wrt ..symtab
EOF
llvm-objdump -t got >symbols
get_symbol_index() { sed -nE "s/^\[ *([0-9]+)\].* $1\$/\1/p" symbols; }
shows '\(ty +20\).* second' cat symbols
shows "$(printf '%02x000000 ' "$(get_symbol_index second)" "$(get_symbol_index first)" \
    "$(get_symbol_index outside)")" llvm-objdump -s -j .rdata got
rejects "'wrt ..symtab' needs a symbol" -f win32 <<<'first: dd first + 1 wrt ..symtab'

assemble macho64 <<<$'build_version macos, 10, 15, 2 sdk_version 11, 3\nstart: ret'
llvm-objdump -p got >commands
assert_output 'platform macos sdk 11.3 minos 10.15.2' xargs < <(grep -E 'platform|minos|sdk' commands)
shows 'start' llvm-objdump -t got
assemble macho32 --pragma 'macho build_version ios, 17, 0' <<<'ret'
shows 'platform ios' llvm-objdump -p got
rejects 'is not a platform' -f macho64 <<<'build_version plan9, 1, 0'
rejects 'takes PLATFORM, VERSION' -f macho64 <<<'build_version macos, 1, 256'

# ---- Listings ----

assemble bin -l listing -LsF <<'EOF'
%assign count 2 + 3
%define sum(x, y) x + y
%note count items
[list -]
hidden: nop
EOF
for pattern in ';;; %define count 5$' ';;; %define sum\(x, y\) x \+ y$' 'note: 5 items' hidden; do
    shows "$pattern" cat listing
done
assemble bin -l listing -Lb <<<'nop'
shows '<[0-9]> %imacro section' cat listing
assemble bin -l listing -L+ <<<'align 4'
shows ';;; ' cat listing
rejects "'mvo' is not an instruction" -l listing -Lp <<<$'nop\nmvo ax, 1'
shows "error: 'mvo' is not" cat listing

# ---- Standard input, and messages as JSON ----

printf 'jmp last\n%%if __?PASS?__\nlast: db __?FILE?__\n%%endif' | "$LODE" as - -o got -MD rule
assert_output $'\xeb<stdin>' tr -d '\0' <got
! grep -q stdin rule || fail "the rule names standard input"
assert_error "needs '-o FILE'" "$LODE" as - <<<'nop'

# shellcheck disable=SC2016 # NASM's backquotes
printf '%%macro load 0\n  mvo ax, 1\n%%endmacro\nload\n%%warning `"\\xff\\t`\n' >input.asm
assert_exit_status 1 "$LODE" as --diagnostics-format=json -Z messages.json input.asm
python3 - <<'EOF'
import json

messages = [json.loads(line) for line in open("messages.json", encoding="utf-8")]
assert [message["severity"] for message in messages] == ["error", "note", "note", "warning"], messages
assert messages[0] == {"severity": "error", "message": "'mvo' is not an instruction or a macro",
                       "file": "input.asm", "line": 2, "column": 3, "end_column": 6}, messages[0]
assert messages[2]["line"] == 4
assert messages[3]["message"].startswith('"\ufffd\t'), messages[3]
EOF
