#!/bin/bash
# C runs in every kind of executable, with constructors, commons, TLS and an IFUNC.
# shellcheck source=tests/link/helpers.bash
. "$(dirname "$0")/helpers.bash"

cat >main.c <<'END'
#include <math.h>
#include <stdio.h>
extern char **environ;
extern int __start_table[], __stop_table[], absent __attribute__((weak));
__attribute__((used, section("table"))) static int entries[3];
int common;
__thread int global = 5;
static __thread int local __attribute__((aligned(64))), other = 1;
__attribute__((constructor(200))) static void second(void) { common *= 3; }
__attribute__((constructor(101))) static void first(void) { common = 2; local++; other++; }
static int seven(void) { return 7; }
static void *choose(void) { return seven; }
int chosen(void) __attribute__((ifunc("choose")));
int main(void) {
    fprintf(stdout, "%d %d %d %d %d %.0f %d\n", common, global, local + other, chosen(),
            (int)(__stop_table - __start_table), cos(common - 6), environ && !&absent);
}
END
while read -ra flags; do
    link_with gcc -O1 -fcommon main.c -lm "${flags[@]}"
    assert_output "6 5 3 7 3 1 1" ./program
done <<'END'
-static
-static -fPIC -s -ffunction-sections -Wl,--gc-sections
-static -fPIC -mtls-dialect=gnu2 -g3
-static-pie -fPIC -fno-plt
-pie -Wl,-z,now
-no-pie -fno-pic -Wl,-z,noseparate-code
-no-pie -mcmodel=large
-m32 -static -fno-pic
-m32 -static -fPIC -mtls-dialect=gnu2
-m32 -static-pie -fPIC -fno-plt -g -Wa,--compress-debug-sections
-m32 -pie -fPIC
-m32 -no-pie -fno-pic -fno-plt
-m32 -pie -fno-pic -Wl,-z,notext
END
