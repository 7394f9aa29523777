#!/bin/bash
# Intermediate code is compiled by GCC's and LLVM's plug-ins, and keeps what it had won.
# shellcheck source=tests/link/helpers.bash
. "$(dirname "$0")/helpers.bash"

export ASAN_OPTIONS=detect_leaks=0 # the plug-ins leak

cat >main.cc <<'END'
#include <stdio.h>
inline int count() { static int calls; return ++calls; }
__attribute__((noinline)) inline int owner() { return OWNER; }
int from_plain(), from_archive(int);
int called_back() { return count(); }
int main(int words, char **) {
    count();
    int calls = from_plain();
    printf("%d %d %d\n", calls, from_archive(words), owner());
}
END
cat >plain.cc <<'END'
inline int count() { static int calls; return ++calls; }
__attribute__((noinline)) inline int owner() { return OWNER; }
int called_back();
int (*keep)() = owner;
int from_plain() { count(); return called_back(); }
END
# The division becomes a call into libgcc only when it is compiled.
echo 'int from_archive(int n) { return ((__int128)n << 70) / ((__int128)n << 68 | 1); }' >member.cc

for compiler in "g++ -flto" "clang++ -flto" "clang++ -flto=thin"; do
    read -ra command <<<"$compiler"
    "${command[@]}" -O1 -c -DOWNER=1 main.cc member.cc
    "${command[0]}" -O1 -c -DOWNER=2 plain.cc
    rm -f libmember.a
    if [[ $compiler == g++* ]]; then gcc-ar rc libmember.a member.o; else llvm-ar rc libmember.a member.o; fi
    link_with "${command[@]}" -O1 main.o plain.o libmember.a
    [[ $(./program) == "3 3 1" ]] || fail "$compiler: $(./program)"
    link_with "${command[@]}" -O1 plain.o main.o libmember.a
    [[ $(./program) == "3 3 "[12] ]] || fail "$compiler: $(./program)"
done

# The plain object's copy of the group has a symbol fewer, and the compiled one must not displace it.
# shellcheck disable=SC2016 # LLVM names groups with a dollar sign
group() {
    printf 'target triple = "x86_64-pc-linux-gnu"\n$shared = comdat any\n'
    printf 'define weak i32 @shared() comdat { ret i32 %d }\n%s\n' "$1" "$2"
}
clang -w -x ir -c -flto -o first.o - <<<'target triple = "x86_64-pc-linux-gnu"
    declare i32 @shared() define i32 @main() { %n = call i32 @shared() ret i32 %n }'
group 1 '' | clang -w -x ir -c -o owner.o -
# shellcheck disable=SC2016
group 2 'define weak i32 @extra() comdat($shared) { ret i32 3 }' | clang -w -x ir -c -flto -o loser.o -
link_with clang -flto -rdynamic first.o owner.o loser.o
assert_exit_status 1 ./program
link_with clang -flto -rdynamic first.o loser.o owner.o
assert_exit_status 2 ./program

# What nothing uses is gone, unless it is exported.
object unused 'int unused(void) { return 1; } int main(void) { return 0; }' -O1 -flto -fPIC
link_with gcc -O1 -static unused.o
./program
assert_exit_status 1 grep -q ' unused$' <(nm program)
link_with gcc -O1 -shared unused.o
grep -qw unused <(nm -D program)

object wrapper 'int __real_get(void); int __wrap_get(void) { return __real_get() + 1; }' -flto
object get 'int get(void) { return 4; }'
object user 'int get(void); int main(void) { return get(); }' -flto
link_with gcc user.o wrapper.o get.o -Wl,--wrap=get
assert_exit_status 5 ./program

gcc -B"$TOOLS" -r user.o get.o -o joined.o
link_with gcc -fno-lto joined.o
assert_exit_status 4 ./program

assert_error "duplicate symbol 'main'" gcc -B"$TOOLS" unused.o user.o get.o
assert_error "cannot load the plug-in" "$LODE" ld -plugin ./missing.so user.o
"$LODE" ld -plugin ./missing.so get.o -e get
