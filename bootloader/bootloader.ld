/* A 64 KiB ROM at the top of the address space, where an x86 starts. Variables run in RAM, and
 * their first values are stored in the ROM. */
ENTRY(reset)

MEMORY {
    ram (rw) : ORIGIN = 0x1000, LENGTH = 60K
    rom (rx) : ORIGIN = 0xffff0000, LENGTH = 64K
}

SECTIONS {
    .start : { *(.start) } > rom
    .text : { *(.text .text.*) } > rom
    .rodata : { *(.rodata .rodata.*) } > rom
    .data : {
        data_start = .;
        *(.data .data.*)
        data_end = .;
    } > ram AT > rom
    data_in_rom = LOADADDR(.data);
    .bss : {
        *(.bss .bss.*)
        bss_end = .;
    } > ram AT > ram
    stack_top = ORIGIN(ram) + LENGTH(ram);
    .reset 0xfffffff0 : AT(0xfffffff0) { *(.reset) }

    /DISCARD/ : { *(.note.*) *(.eh_frame) *(.comment) }
}
