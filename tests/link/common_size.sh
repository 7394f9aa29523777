#!/bin/bash
# A common symbol that is larger than its definition gets a warning.
# shellcheck source=tests/link/helpers.bash
. "$(dirname "$0")/helpers.bash"

object definition 'int table[2] = {1};' -fPIC
"$LODE" ld -shared definition.o -o definition.so
assemble large '.globl _start; _start: ret; .comm table, 64, 4'
assemble equal '.globl _start; _start: ret; .comm table, 8, 4'
for definition in definition.o definition.so; do
    assert_error "'table' has size 64, but its definition in $definition has size 8" \
        "$LODE" ld --fatal-warnings large.o $definition
    "$LODE" ld --fatal-warnings equal.o $definition
done
