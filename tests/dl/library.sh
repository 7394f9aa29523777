#!/usr/bin/env bash
# include/lode/dl.h, from a program that glibc loads.
# shellcheck source=tests/dl/helpers.bash disable=SC2016
source "$(dirname "$0")/helpers.bash"

library old/libversion.so 'int version(void) { return 100; }
    __attribute__((destructor)) static void stop(void) { setenv("UNLOADED", "", 0); }'
library new/libversion.so 'int version(void) { return 200; }'
user='static __thread int count; int version(void); int ask(void) { return version() + ++count; }'
library libuser.so "$user" -Lold -lversion
library librooted.so "$user" -Lold -lversion '-Wl,-rpath,$ORIGIN'
library libloose.so "$user"
echo '#include <iostream>
    struct last { ~last() { std::cout << "ended" << std::endl; } } last;
    extern "C" int catch_own() { try { throw 5; } catch (int number) { return number; } }' >cxx.cc
g++ -shared -fPIC cxx.cc -o libcxx.so
gcc "$PROGRAMS/library.c" -I"$ROOT/include" -L"$(dirname "$LODE")" -llode-dl -o user
assert_output ended ./user
