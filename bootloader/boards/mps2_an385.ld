MEMORY {
    rom (rx) : ORIGIN = 0, LENGTH = 64K
    programs (rwx) : ORIGIN = 0x20000000, LENGTH = 4M - 64K
    ram (rw) : ORIGIN = 0x203f0000, LENGTH = 64K
}
INCLUDE sections.ld
