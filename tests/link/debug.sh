#!/bin/bash
# Debug information leads back to the source, and compressed inputs give the same output.
# shellcheck source=tests/link/helpers.bash
. "$(dirname "$0")/helpers.bash"

printf '#include <stdio.h>\nint main(void) { return 0; }\n' >main.c
gcc -g3 -gz=none -c main.c # The assembler may compress by default.
link_with gcc main.o
assert_output "$PWD/main.c:2" addr2line -e program "$(nm program | sed -n 's/ T main$//p')"
mv program plain
for method in zlib zstd; do
    objcopy --compress-debug-sections=$method main.o packed.o
    (($(stat -c %s packed.o) < $(stat -c %s main.o)))
    link_with gcc packed.o
    cmp plain program
done

# Large enough for several chunks.
python3 -c 'import random; print(random.Random(1).randbytes(500000).hex())' >digits
printf '.section .debug_large\n.incbin "digits"\n' | as -o large.o
link_with gcc main.o large.o large.o large.o -Wl,--build-id=none
objcopy program plain
for method in zlib zstd; do
    link_with gcc main.o large.o large.o large.o -Wl,--build-id=none,--compress-debug-sections=$method
    (($(stat -c %s program) * 3 / 2 < $(stat -c %s plain)))
    objcopy --decompress-debug-sections program unpacked
    cmp plain unpacked
done
