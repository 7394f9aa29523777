#!/bin/bash
# An error names the source line, whichever form the debug information has.
# shellcheck source=tests/link/helpers.bash
. "$(dirname "$0")/helpers.bash"

mkdir source
cat >source/use.c <<'END'
int first(int n) { return n + 1; }
void missing(void);
void caller(void)
{
    missing();
}
END
for compiler in "gcc -g" "gcc -gdwarf-3" "gcc -gdwarf-4 -gz" "gcc -g -m32 -fno-pie" "clang -g -gdwarf64"; do
    $compiler -ffunction-sections -c source/use.c
    assert_error "at source/use.c:5" "$LODE" ld -S use.o
done
assert_error "at source/use.c:1" "$LODE" ld use.o use.o

printf 'extern missing\nnop\ncall missing\n' >start.asm
"$LODE" as -f elf64 -g start.asm
assert_error "at start.asm:3" "$LODE" ld start.o
