#!/usr/bin/env bash
# A function is bound on its first call, which keeps every argument.
# shellcheck source=tests/dl/helpers.bash
source "$(dirname "$0")/helpers.bash"

# The resolver of add_vectors runs during the first call, and clears the vector registers.
library libcalled.so '#include <immintrin.h>
    #include <stdarg.h>
    void *own_address(void) { return 0; }
    void *const exported_address = own_address;
    double add_all(long a, long b, long c, long d, long e, long f, double g, double h, double i,
                   double j, double k, double l, double m, double n, ...) {
        va_list more; va_start(more, n);
        return a + b + c + d + e + f + g + h + i + j + k + l + m + n + va_arg(more, double); }
    __attribute__((target("avx"))) static double add(__m256d a, __m256d b) {
        a += b; return a[0] + a[1] + a[2] + a[3]; }
    static void *pick(void) {
        __builtin_cpu_init();
        if (__builtin_cpu_supports("avx")) __asm__("vzeroall");
        return add; }
    double add_vectors() __attribute__((ifunc("pick")));'
gcc -w "$PROGRAMS/lazy.c" "${HERE[@]}" -lcalled -Wl,-z,lazy -o lazy
assert_output $'bound: 0, then 1\n960 36' "${OWN[@]}" ./lazy
assert_output $'bound: 1, then 1\n960 36' "${OWN[@]}" --now ./lazy
LD_BIND_NOW=1 assert_output $'bound: 1, then 1\n960 36' "${OWN[@]}" ./lazy

library libfunctions.so 'void used(void) {} void unused(void) {}'
program calls 'void used(void), unused(void); int main(int count) {
    fputs("before\n", stderr); used(); used(); if (count > 1) unused(); }' \
    "${HERE[@]}" -lfunctions -Wl,-z,lazy
"$LODE" run --trace ./calls 2>trace
assert_output $'before\nlode: call  used in calls => libfunctions.so' \
    sed -n '/^before/p; /used/s/+0x.*//p' trace

# A missing function matters only if it is called.
library libfunctions.so 'void used(void) {}'
"${OWN[@]}" ./calls 2>/dev/null
assert_error './calls: undefined symbol: unused' "${OWN[@]}" ./calls now
assert_error './calls: undefined symbol: unused' "${OWN[@]}" --now ./calls
