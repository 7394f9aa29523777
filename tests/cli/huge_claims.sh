#!/usr/bin/env bash
# Input that asks for terabytes gets a refusal, under a cap on time and on the size of files.
# shellcheck source=tests/cli/helpers.bash
source "$(dirname "$0")/helpers.bash"

gcc -g -gz -x c -c -o sound.o - <<<'int _start(void) { return 1; }'
python3 - <<'END'
import struct
sound = open("sound.o", "rb").read()
table, count = struct.unpack_from("<Q12xH", sound, 40)
compressed, code = bytearray(sound), bytearray(sound)
for header in range(table, table + 64 * count, 64):
    flags, offset = struct.unpack_from("<Q8xQ", sound, header + 8)
    if flags & 0x800:
        struct.pack_into("<Q", compressed, offset + 8, 1 << 42)
    if flags & 4:
        struct.pack_into("<Q", code, header + 32, 1 << 42)
open("compressed.o", "wb").write(compressed)
open("code.o", "wb").write(code)
END
ulimit -t 20 -f 10000

for command in ld 'ld -r' 'readelf -z -x .text -x .debug_info' 'objdump -dl'; do
    read -ra words <<<"$command"
    assert_error 'is corrupt' "$LODE" "${words[@]}" compressed.o >shown
    assert_error truncated "$LODE" "${words[@]}" code.o >shown
done

echo 'SECTIONS { .text : { *(.text) . += 1 << 42; } }' >padded.ld
assert_error 'limit of 64 GiB' "$LODE" ld small.o -T padded.ld
echo 'SECTIONS { .text : { *(.text) } .far 1 << 42 : { BYTE(1) } }' >far.ld
assert_error 'limit of 4 GiB' "$LODE" ld small.o -T far.ld --oformat binary
"$LODE" ld small.o -T far.ld -o far
assert_error 'at most 4 GiB' "$LODE" image far -o a.out

echo 'INCLUDE twice.ld INCLUDE twice.ld' >twice.ld
assert_error 'nests more than' "$LODE" ld small.o -T twice.ld
echo 'INPUT(again.ld again.ld)' >again.ld
assert_error 'nest more than' "$LODE" ld again.ld
echo '@words @words' >words
assert_error 'nest more than' "$LODE" ld @words
[[ ! -e a.out ]] || fail "an output was left"
