#!/usr/bin/env bash
# GNU make tracks every file that a dependency rule names, whatever characters the name contains.
# shellcheck source=tests/asm/helpers.bash
source "$(dirname "$0")/helpers.bash"

# assert_make_status STATUS: "make --question" exits with 0 if up to date and with 1 if not.
assert_make_status() {
    local status=0
    make -r --question -f Makefile 2>make_messages || status=$?
    ((status == $1)) || fail "expected status $1, got $status for: $(cat Makefile make_messages)"
}

# assert_tracked SOURCE OUTPUT: the makefile is a goal that needs OUTPUT, and the rule with a recipe.
assert_tracked() {
    echo 'db 1' >"./$1"
    "$LODE" as -MD rule.d -MP -o "$2" "$1"
    { printf 'goal: ' && "$LODE" as -M -MQ unused "$2" | sed 's/^unused ://'; } >Makefile
    sed '0,/^$/s//\tfalse/' rule.d >>Makefile
    touch -d 2001-01-01 "./$1"
    touch -d 2002-01-01 "./$2"
    assert_make_status 0
    touch -d 2003-01-01 "./$1"
    assert_make_status 1
    rm "./$1" "./$2"
}

touch sx1 ox1 # newer files that an unquoted wildcard would match
# shellcheck disable=SC2016 # the text is a file name
for text in ' ' '!' '"' '#' '$' '%' '&' "'" '(' ')' '(x)' '*' '+' ',' ':' ';' '<' '=' '>' '?' '@' \
    '[x]' "\\" '^' '`' '{' '|' '}' '~' '+=' '::' ':=' '$(x)' '*;' '=;' ';=' '|*' ':*' ' *' '#*' $'\r' é; do
    for infix in "$text" "\\$text" "\\\\$text"; do
        assert_tracked "s${infix}1" "o${infix}1"
    done
    [[ $text == [@\ $'\r']* ]] || assert_tracked "${text}s" "${text}o"
done
assert_tracked '~' '~root'
assert_tracked './~' 'o&'
assert_tracked define include
assert_tracked 'export a' 'ifdef b'

for name in 'lib(member)' "end\\" 'end ' '%*' $'line\nbreak' $'tab\t1' .PHONY; do
    echo 'db 1' >"$name"
    assert_error 'cannot be written in a make rule' "$LODE" as -MD rule.d -MP "$name" -o refused.bin
    [[ ! -e refused.bin ]] || fail "an output was written for '$name'"
done

# The linker uses the same writer.
"$LODE" as -f elf64 -o 'a=b:c.o' /dev/null
"$LODE" ld -r 'a=b:c.o' -o linked.o --dependency-file=linked.d
# shellcheck disable=SC2016 # the text is for make
assert_output 'linked.o : a$(or =)b\:c.o' head -1 linked.d
