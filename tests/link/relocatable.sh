#!/bin/bash
# -r makes an object that both linkers take, and --emit-relocs keeps GNU ld's relocations.
# shellcheck source=tests/link/helpers.bash
. "$(dirname "$0")/helpers.bash"

cat >shared.h <<'END'
inline int &counter() { static int count; return count; }
extern "C" int puts(const char *);
extern thread_local int local;
int one(), two();
END
echo 'thread_local int local = 4; static int own = 1; int one() { puts("one"); return counter() += own++; }' >one.cc
echo 'static int own = 2; int two() { puts("two"); throw counter() += own++ + one(); }' >two.cc
echo 'int main() { try { two(); } catch (int) { return counter() + local; } }' >main.cc
for bits in -m64 -m32; do
    g++ $bits -g -fPIC -O1 -fno-inline -include shared.h -c one.cc two.cc main.cc
    object common 'int common[3]; extern int absent __attribute__((weak)); int *user = &absent;' $bits -fcommon
    "$LODE" ld -r one.o two.o common.o -o ours.o
    ld.bfd -m "$([[ $bits == -m32 ]] && echo elf_i386 || echo elf_x86_64)" -r one.o two.o common.o -o theirs.o
    diff <(nm -g ours.o | cut -c9- | grep -o ' . .*') <(nm -g theirs.o | cut -c9- | grep -o ' . .*')
    diff <(readelf -gW ours.o | grep -c COMDAT) <(readelf -gW theirs.o | grep -c COMDAT)
    "$LODE" ld -r -x -d ours.o -o again.o
    for input in ours.o again.o; do
        g++ $bits -fuse-ld=bfd -Wl,--fatal-warnings main.o $input -o program
        assert_exit_status 8 ./program >output
        link_with g++ $bits main.o $input
        assert_exit_status 8 ./program >>output
        assert_output $'two\none\ntwo\none' cat output
    done

    object start 'static int own[9]; int data = 1; int _start(void) { return own[data]++; }' $bits -fno-pic -fno-asynchronous-unwind-tables
    echo 'SECTIONS { . = 0x1000; .text : { *(.text) } .data : { *(.data) } .bss : { . += 64; *(.bss) } }' >plain.ld
    flags=("$bits" -nostdlib -static -T plain.ld "-Wl,--emit-relocs,--build-id=none" start.o)
    link_with gcc "${flags[@]}"
    gcc -fuse-ld=bfd "${flags[@]}" -o theirs 2>/dev/null
    diff <(objdump -r program | tail -n+4) <(objdump -r theirs | tail -n+4)
done
assert_error "needs a symbol to keep" "$LODE" ld -r --gc-sections one.o
assert_error "cannot go with -shared" "$LODE" ld -r -shared one.o
