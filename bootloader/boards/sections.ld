/* The layout for every board in this directory. The board's script defines the regions: `rom` and
 * `ram` for the boot loader, and `programs` for what it loads. */
ENTRY(handle_reset)

SECTIONS {
    .start : { KEEP(*(.start)) } > rom
    .text : { *(.text .text.*) } > rom
    .rodata : { *(.rodata .rodata.* .srodata .srodata.*) } > rom
    .data : {
        data_start = .;
        *(.data .data.* .sdata .sdata.*)
        data_end = .;
    } > ram AT > rom
    data_in_rom = LOADADDR(.data);
    .bss : {
        bss_start = .;
        *(.bss .bss.* .sbss .sbss.*)
        bss_end = .;
    } > ram AT > ram

    stack_top = ORIGIN(ram) + LENGTH(ram);
    program_start = ORIGIN(programs);
    program_end = ORIGIN(programs) + LENGTH(programs);

    /DISCARD/ : { *(.note.*) *(.eh_frame) *(.ARM.exidx*) *(.comment) }
}
