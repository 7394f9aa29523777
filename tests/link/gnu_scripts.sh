#!/bin/bash
# GNU ld's own scripts give its addresses, with merged strings, unwind tables, TLS and RELRO.
# shellcheck source=tests/link/helpers.bash
. "$(dirname "$0")/helpers.bash"

cat >one.c <<'END'
int data = 3, zeros[100], other(int);
__thread int first = 1, second;
const char *whole = "hello world", *end = "world";
__attribute__((constructor)) static void prepare(void) { zeros[1] = 2; }
void _start(void) { other(data + first + second); }
END
echo 'int common; int other(int x) { return x + common * 1.5; }' >two.c

layout() {
    objdump -hw "$1" | awk '/ALLOC/ { print $2, $3, $4, $5 }'
    readelf -lW "$1" | awk '$2 ~ /^0x/ { $2 = ""; print }'
    nm "$1" | grep -v _GLOBAL_OFFSET_TABLE_
}

for machine in 64:elf_x86_64 32:elf_i386; do
    gcc "-m${machine%:*}" -O2 -fno-pic -fcommon -c one.c two.c
    for option in -zrelro -znorelro -znoseparate-code -n -N; do
        flags=(-m "${machine#*:}" "$option")
        ld.bfd "${flags[@]}" --verbose | sed '1,/^======/d; /^======/,$d' >default.ld
        "$LODE" ld "${flags[@]}" -T default.ld one.o two.o -o ours
        ld.bfd "${flags[@]}" -T default.ld one.o two.o -o theirs 2>/dev/null
        diff <(layout ours) <(layout theirs)
        diff <(readelf -x .text -x .rodata -x .data ours) <(readelf -x .text -x .rodata -x .data theirs)
        diff <(readelf --debug-dump=frames ours) <(readelf --debug-dump=frames theirs)
    done
done

echo 'int main() { try { throw 7; } catch (int seven) { return seven; } }' >throw.cc
ld.bfd --verbose | sed '1,/^======/d; /^======/,$d' >default.ld
for kind in -static -no-pie; do
    link_with g++ $kind -T default.ld throw.cc
    assert_exit_status 7 ./program
done
