/* Where a ROM or a boot loader puts an ELF section, which may not be where it runs. */
#pragma once

#include "elf/reader.h"

/* False if the linker has left every segment's physical address at zero, as some do. */
bool elf_has_load_addresses(const elf_file *file);

/* The LMA, from the physical address of the segment that contains the section; its VMA if there is
 * none. */
uint64_t elf_load_address(const elf_file *file, const elf_section *header);
