#!/usr/bin/env bash
# A library with megabytes of pointers gets huge pages and a second thread, and nobody can tell.
# shellcheck source=tests/dl/helpers.bash disable=SC2016
source "$(dirname "$0")/helpers.bash"

cat >large.asm <<'END'
global table:data
section .rodata
target: times 300000 db 1
section .data.rel.ro write
table:  times 600000 dq target + 1
section .data
        dq table
END
"$LODE" as -f elf64 large.asm
library liblarge.so 'extern char *table[]; long sum;
    __attribute__((constructor)) static void start(void) {
        for (int index = 0; index < 600000; index++) sum += table[index][index / 3]; }' \
    large.o -Wl,-z,noexecstack
program program 'extern long sum; int main(void) {
    printf("%ld\n", sum); fflush(0); system("grep Threads /proc/$PPID/status"); }' \
    "${HERE[@]}" -llarge
sleep 0.1

# The first start writes the cache, the second completes it, and the third has all of it.
for start in 1 2 3; do
    assert_output $'600000\nThreads:\t1' "${OWN[@]}" ./program
    cat cache/lode/* | cksum >"entry$start"
done
assert_exit_status 1 cmp -s entry1 entry2
cmp entry2 entry3

# No checksum covers the hint at its end, so any bits must do.
entry=$(echo cache/lode/*)
truncate -s -1 "$entry"
printf '\377' >>"$entry"
assert_output $'600000\nThreads:\t1' "${OWN[@]}" -v ./program 2>steps
grep -q 'the cache is used' steps
