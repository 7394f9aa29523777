# shellcheck shell=bash
# shellcheck source=tests/common.sh
. "$(dirname "${BASH_SOURCE[0]}")/../common.sh"

TOOLS=$("$LODE" --tool-dir)

# link_with COMPILER ARGUMENTS...: makes ./program, and checks that lode was the linker.
link_with() {
    "$1" -B"$TOOLS" "${@:2}" -o program
    grep -q 'Linker: lode' program || fail "another linker made the program"
}

# object NAME CODE [FLAGS...]: compiles a line of C to NAME.o.
object() {
    gcc -x c -c "${@:3}" -o "$1.o" - <<<"$2"
}

# each_linker FUNCTION: runs it with the compiler's option for GNU ld, and then with that for lode.
each_linker() {
    "$1" -fuse-ld=bfd
    "$1" -B"$TOOLS"
}

# assemble NAME SOURCE [FLAGS...]: assembles GNU syntax to NAME.o.
assemble() {
    as "${@:3}" -o "$1.o" <<<"$2"
}

# assert_match PATTERN COMMAND...: the command succeeds, and its output matches the extended regex.
assert_match() {
    local output
    output=$("${@:2}") || fail "status $? from: ${*:2}"
    grep -qE -- "$1" <<<"$output" || fail "expected '$1' in: $output"
}

# assert_no_match PATTERN COMMAND...
assert_no_match() {
    local output
    output=$("${@:2}") || fail "status $? from: ${*:2}"
    ! grep -E -- "$1" <<<"$output" || fail "unexpected '$1' from: ${*:2}"
}

# each_ld FUNCTION: runs it with $LD set to GNU ld, and then to lode. Both must pass the same checks.
each_ld() {
    LD=ld.bfd "$1"
    LD=$TOOLS/ld "$1"
}

# get_address FILE SYMBOL: prints the symbol's value in decimal.
get_address() {
    echo $((16#$(nm "$1" | awk -v name="$2" '$3 == name { print $1 }')))
}

# get_section_text FILE SECTION: prints the section's contents without zero bytes.
get_section_text() {
    objcopy -O binary -j "$2" "$1" section.bin
    tr -d '\0' <section.bin
}
