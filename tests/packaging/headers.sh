#!/usr/bin/env bash
# Each public header is valid C11 and C++ by itself, although lode is C23. boot.h has a
# flexible array member, which every C++ compiler accepts as an extension.
# shellcheck source=tests/common.sh
source "$(dirname "$0")/../common.sh"

for header in "$ROOT"/include/lode/*.h; do
    for compiler in {gcc,clang}' -xc -std=c11 -pedantic-errors' {g++,clang++}' -xc++ -std=c++11'; do
        $compiler -Wall -Wextra -Werror -fsyntax-only -I"$ROOT/include" - \
            <<<"#include <lode/${header##*/}>"
    done
done
