#!/bin/bash
# In merged strings, a named symbol finds its piece before the addend counts.
# shellcheck source=tests/link/helpers.bash
. "$(dirname "$0")/helpers.bash"

as -o first.o <<'END'
.section .rodata.str1.1, "aMS", @progbits, 1
.string "second"
.string "filler"
.section .note.GNU-stack
END
# The second string moves away from the first, to its copy in the other object.
as -o pointers.o <<'END'
.section .rodata.str1.1, "aMS", @progbits, 1
.globl named, pointers
named: .string "first"
.string "second"
.data
pointers: .quad named, named + 6, .rodata.str1.1 + 6
.section .note.GNU-stack
END
object main '#include <string.h>
extern char *pointers[];
int main(void) { return pointers[1] != pointers[0] + 6 || strcmp(pointers[2], "second"); }'

check() {
    gcc "$1" first.o pointers.o main.o
    ./a.out
}
each_linker check
