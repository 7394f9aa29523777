#!/bin/bash
# .ctors.N sorts into .init_array by priority, and __start_X keeps the X sections.
# shellcheck source=tests/link/helpers.bash
. "$(dirname "$0")/helpers.bash"

cat >main.c <<'END'
#include <stdio.h>
#define RUN(where, name) \
    static void name(void) { printf(#name " "); } \
    __attribute__((used, section(where))) static void (*name##_entry)(void) = name;
RUN(".init_array", plain)
RUN(".ctors.65235", old_300)
RUN(".init_array.00400", new_400)
RUN(".init_array.00200", new_200)
RUN(".ctors.65385", old_150)
__attribute__((used, section("kept"))) static int pair[2];
__attribute__((used, section("dropped"))) static int single;
extern int __start_kept[], __stop_kept[];
int main(void) { printf("%td", __stop_kept - __start_kept); }
END

check() {
    gcc "$1" main.c -Wl,--gc-sections
    assert_output "old_150 new_200 old_300 new_400 plain 2" ./a.out
    assert_exit_status 1 grep -q dropped <(readelf -SW a.out)
}
each_linker check

# Within one section, the old lists run backwards.
cat >lists.c <<'END'
#include <stdio.h>
static void one(void) { printf("1"); }
static void two(void) { printf("2"); }
void three(void) { printf("3"); }
#define LIST(where) __attribute__((used, aligned(sizeof(void *)), section(where))) static
LIST(".ctors") void (*constructors[])(void) = {one, two, three};
LIST(".dtors") void (*destructors[])(void) = {one, two, three};
int main(void) { printf("-"); }
END

check_order() {
    for kind in -pie -no-pie -m32 -Wl,--emit-relocs,-zpack-relative-relocs; do
        gcc "$1" "$kind" lists.c
        assert_output 321-123 ./a.out
    done
}
each_linker check_order
