/* The addresses are those of monitor/protocol.h. */
OUTPUT_FORMAT(binary)
SECTIONS
{
    . = 0x350000;
    .text : { *(.entries) *(.text .text.*) *(.rodata .rodata.*) }
    ASSERT(. <= 0x352000, "the monitor overlaps its settings")
    /DISCARD/ : { *(*) }
}
