/* The 32-bit start runs where it is loaded. All else is linked into the top 2 GiB, where the kernel
 * maps physical memory. */
ENTRY(boot_start)

KERNEL_BASE = 0xffffffff80000000;

PHDRS {
    boot PT_LOAD FLAGS(5);
    text PT_LOAD FLAGS(5);
    data PT_LOAD FLAGS(6);
    note PT_NOTE FLAGS(4);
}

SECTIONS {
    . = 0x100000;
    .boot : { *(.boot) } :boot
    .note : { KEEP(*(.note.pvh)) } :boot :note

    . = ALIGN(4096) + KERNEL_BASE;
    .text : AT(ADDR(.text) - KERNEL_BASE) { *(.text .text.*) } :text
    .rodata : { *(.rodata .rodata.*) } :text
    . = ALIGN(4096);
    .data : AT(ADDR(.data) - KERNEL_BASE) { *(.data .data.*) } :data
    .bss : { *(.bss .bss.*) } :data
    kernel_end = ALIGN(4096);

    /DISCARD/ : { *(.note.*) *(.eh_frame) *(.comment) }
}
