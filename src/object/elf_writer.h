/* Writes an object_file as an ELF relocatable object. */
#pragma once

#include "object/object.h"

typedef struct {
    uint16_t machine;
    uint8_t word_size;   /* 4 or 8 */
    bool has_addends;    /* RELA, and not REL */
    bool sets_info_link; /* SHF_INFO_LINK, on relocation sections */
    uint8_t os_abi;
    uint8_t abi_version;
} elf_target;

/* With REL, stores each addend in its field. The writer does this too. */
void elf_store_implicit_addends(object_section *section, const elf_target *target);

/* Appends the file to `out`. Local symbols precede the others; otherwise the order of sections and
 * symbols is kept. Returns an error message, or nullptr. */
[[nodiscard]] const char *elf_write_object(object_file *object, const elf_target *target,
                                           lode_buffer *out);
