/* Laid out as Pintos's programs are: the headers are loaded, and code and data share a page. */
ENTRY(_start)

PHDRS {
    text PT_LOAD FILEHDR PHDRS FLAGS(5);
    data PT_LOAD FLAGS(6);
    bss PT_LOAD FLAGS(6);
}

SECTIONS {
    . = 0x400000 + SIZEOF_HEADERS;
    .text : { *(.text*) . = ALIGN(4096); *(.rodata*) } :text
    .data : { *(.data*) } :data
    .bss : { *(.bss*) } :bss
    /DISCARD/ : { *(.note*) *(.eh_frame) }
}
