#!/bin/bash
# eu-elflint accepts each kind of output for which it accepts GNU ld's.
# shellcheck source=tests/link/helpers.bash
. "$(dirname "$0")/helpers.bash"

cat >library.c <<'END'
const int constant = 1;
int variable = 2;
__thread int counter = 3;
static __thread int zeros[4];
static int get_zero(void) { return zeros[counter]; }
static void *resolve(void) { return get_zero; }
int select_code(void) __attribute__((ifunc("resolve")));
int get_old(void) { return select_code(); }
__attribute__((constructor)) static void start(void) { zeros[variable]++; }
END
cat >main.c <<'END'
#include <stdio.h>
extern const int constant;
extern int variable, get_old(void), missing(void) __attribute__((weak));
extern __thread int counter;
static void *resolve(void) { return puts; }
int own_code(void) __attribute__((ifunc("resolve")));
__attribute__((section("table"), retain, used)) static int entry = 1;
extern int __start_table[], __stop_table[], _end[];
int main(void) {
    fprintf(stderr, "%p %p %p %p\n", puts, __start_table, __stop_table, _end);
    return constant + variable + counter + own_code() + (missing ? missing() : 0);
}
END
echo 'V1 { constant; get_*; }; V2 { *; } V1;' >versions
cat >unique.cc <<'END'
inline int &get_count() { static int count; return count; }
int main() { try { throw get_count(); } catch (int value) { return value; } }
END

checked_count=0
# check_output COMPILER ARGUMENTS...
check_output() {
    "$1" -fuse-ld=bfd "${@:2}" -o expected 2>/dev/null
    "$1" -B"$TOOLS" "${@:2}" -o program
    # Where GNU ld's output has faults too, lode's may have only the same kinds.
    diff <(comm -13 <(list_faults expected) <(list_faults program)) /dev/null || fail "with: $*"
    [[ $(list_faults expected) ]] || checked_count=$((checked_count + 1))
}
list_faults() {
    { eu-elflint --gnu-ld --quiet "$1" || true; } | sed -E 's/ *[0-9]+//g' | sort -u
}

for bits in -m64 -m32; do
    gcc $bits -g -fPIC -fcf-protection -c library.c
    gcc $bits -fPIC -mtls-dialect=gnu2 -fpatchable-function-entry=1 -c library.c -o descriptors.o
    gcc $bits -fPIE -c main.c -o pie.o
    gcc $bits -fno-pie -ffunction-sections -c main.c -o fixed.o
    g++ $bits -fPIC -c unique.cc
    for option in -O1 -nostdlib -s -Wl,{-Bsymbolic,--hash-style=sysv,--emit-relocs,-znow,-zpack-relative-relocs} \
        -Wl,{-znorelro,-znoseparate-code,--compress-debug-sections=zlib,--version-script=versions}; do
        check_output gcc $bits -shared library.o "$option"
    done
    mv program library.so
    check_output gcc $bits -shared descriptors.o
    for option in -O1 -rdynamic -Wl,{--gc-sections,--emit-relocs,-zibtplt,--build-id}; do
        check_output gcc $bits -pie pie.o ./library.so "$option"
        check_output gcc $bits -no-pie fixed.o ./library.so "$option"
    done
    check_output gcc $bits -static fixed.o library.o
    check_output gcc $bits -static-pie pie.o library.o
    check_output gcc $bits -r fixed.o descriptors.o unique.o -Wl,--allow-multiple-definition
    check_output g++ $bits unique.o
    check_output g++ $bits -shared unique.o
    object bare 'int value; void _start(void) { value++; }' $bits -fno-pie
    for option in -O1 -Wl,{-n,-Ttext=0x100000}; do
        check_output gcc $bits -nostdlib -static bare.o "$option"
    done
done
echo "$checked_count outputs of GNU ld have no fault"
((checked_count >= 40))
