/* QEMU copies the image to the start of RAM, of which there are 128 MiB by default. */
MEMORY {
    rom (rx) : ORIGIN = 0x80000000, LENGTH = 64K
    ram (rw) : ORIGIN = 0x80010000, LENGTH = 64K
    programs (rwx) : ORIGIN = 0x80200000, LENGTH = 126M
}
INCLUDE sections.ld
