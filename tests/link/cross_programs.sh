#!/usr/bin/env bash
# Linux programs for AArch64, RISC-V and Arm run in QEMU, for every kind of output and TLS model.
# shellcheck source=tests/link/cross.bash
. "$(dirname "$0")/cross.bash"

cat >library.c <<'EOF'
__thread int shared_counter = 30;
static __thread int first = 1, second = 2;
int table[3] = {1, 2, 3};
static int get_seven(void) { return 7; }
static void *select_seven(void) { return get_seven; }
int seven(void) __attribute__((ifunc("select_seven")));
int increment(int step) { return shared_counter += step + first++ + second++; }
void *get_increment(void) { return increment; }
EOF
cat >main.c <<'EOF'
#include <stdio.h>
#include <unwind.h>
extern __thread int shared_counter;
extern int table[];
__thread char own[5000] = {[4999] = 2};
int increment(int step), seven(void);
void *get_increment(void);
void absent(void) __attribute__((weak));
int twin_1(int value) { return value * 3 + table[0]; }
int twin_2(int value) { return value * 3 + table[0]; }
static _Unwind_Reason_Code count_frame(struct _Unwind_Context *context, void *count) {
    return ++*(int *)count < 3 ? _URC_NO_REASON : _URC_END_OF_STACK;
}
__attribute__((noinline)) int count_frames(void) {
    int count = 0;
    _Unwind_Backtrace(count_frame, &count);
    return count;
}
int main(int count, char **words) {
    if (absent) absent();
    increment(table[1]);
    printf("%d %d %d %d\n", shared_counter + seven(), own[4998 + count], get_increment() == increment,
           count_frames());
}
EOF

# check_link FLAGS...
check_link() {
    link_with "$TRIPLE-gcc" "$@"
    assert_output '42 2 1 3' run_program
}

compile() {
    "$TRIPLE-gcc" -O2 -g -fno-ipa-icf -ffunction-sections -funwind-tables -c "$@"
}

check_tls_dialect() {
    compile -fPIC "$@" library.c main.c
    "$TRIPLE-gcc" -B"$TOOLS" -shared library.o -o library.so
    check_link main.o library.so
    check_link -static main.o library.o
}

for TRIPLE in aarch64-linux-gnu riscv64-linux-gnu arm-linux-gnueabihf; do
    check_tls_dialect
    check_link -Wl,-z,now,-z,pack-relative-relocs main.o library.o
    compile -fno-pie main.c
    check_link -no-pie -Wl,--gc-sections,--icf=all,--emit-relocs main.o library.so
    "$LODE" ld -r main.o library.o -o joined.o
    check_link -no-pie joined.o -Wl,--icf=all
    twins=$("$TRIPLE-nm" program | awk '/ twin_/ { print $1 }' | uniq | wc -l)
    ((twins == 1)) || fail "$TRIPLE: ICF leaves $twins functions"
    address=$("$TRIPLE-nm" program | awk '/ increment$/ { print $1 }')
    assert_match 'library.c:7$' "$TRIPLE-addr2line" -e program "0x$address"
    ASAN_OPTIONS=detect_leaks=0 check_link -O2 -flto -funwind-tables main.c library.c # the plug-in leaks
done

TRIPLE=aarch64-linux-gnu
check_tls_dialect -mtls-dialect=trad
check_tls_dialect -mcmodel=tiny -ftls-model=initial-exec
TRIPLE=arm-linux-gnueabihf
check_tls_dialect -mtls-dialect=gnu2
check_tls_dialect -mtls-dialect=gnu2 -marm

assert_error 'the file is for Arm, but the output is for AArch64' "$LODE" ld -maarch64linux main.o
llvm-mc-22 -triple=s390x -filetype=obj -o foreign.o </dev/null
assert_error 'the file is for IBM S/390 (64-bit, big-endian' "$LODE" ld foreign.o

# Two names of one IFUNC have one address.
link_with "$TRIPLE-gcc" -x c - <<<'static int zero(void) { return 0; }
    static void *select_zero(void) { return zero; }
    int first(void) __attribute__((ifunc("select_zero"))), second(void) __attribute__((ifunc("select_zero")));
    int (*volatile pointers[])(void) = {first, second};
    int main(void) { return pointers[0]() + (pointers[0] != pointers[1]); }'
# shellcheck disable=SC2119
run_program
