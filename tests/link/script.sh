#!/bin/bash
# A firmware script gives the addresses and the image that GNU ld gives.
# shellcheck source=tests/link/helpers.bash
. "$(dirname "$0")/helpers.bash"

object main 'int data = 7, zeros[5]; const char text[] = "abc";
__attribute__((section(".stray"))) int stray = 1;
int _start(void) { return data + zeros[1] + text[data]; }' -fno-pic -fno-asynchronous-unwind-tables
cat >firmware.ld <<'END'
MEMORY { rom (rx) : ORIGIN = 0x10000, LENGTH = 4K  ram (rw) : ORIGIN = 0x80000, LENGTH = 4K }
SECTIONS {
    .text : { LONG(top) KEEP(*(.text*)) . = ALIGN(32); code_end = .; } > rom =0xcc
    .rodata : { *(SORT(.rodata*)) } > rom
    .data : { data_start = .; *(.data) inside = 16; } > ram AT> rom
    .bss (NOLOAD) : { *(.bss COMMON) . += 0x20; } > ram
    data_load = LOADADDR(.data);
    top = ORIGIN(ram) + LENGTH(ram);
    PROVIDE(unused = 1);
    ASSERT(SIZEOF(.text) < 1K, "too much code")
    /DISCARD/ : { *(.comment) }
}
END
"$LODE" ld -T firmware.ld main.o -o ours
ld.bfd -T firmware.ld main.o -o theirs
diff <(nm ours | cut -d' ' -f1,3) <(nm theirs | cut -d' ' -f1,3)
"$LODE" ld -T firmware.ld main.o --oformat binary -o ours.bin
objcopy -O binary theirs theirs.bin
cmp ours.bin theirs.bin
sed -i 's/LENGTH = 4K  ram/LENGTH = 8  ram/' firmware.ld
assert_error "does not fit in region 'rom'" "$LODE" ld -T firmware.ld main.o
