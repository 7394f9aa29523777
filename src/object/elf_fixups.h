/* Turns the fixups of an x86 ELF object into bytes or relocations, after object_lay_out(). */
#pragma once

#include "object/elf_writer.h"
#include "object/fragment.h"

/* A symbol that a relocation refers to stops being temporary. */
void elf_resolve_fixups(object_file *object, const elf_target *target,
                        const object_front_end *front_end);

/* Appends a field of `size` bytes with the address `offset` in `target`. */
static inline void elf_append_section_offset(object_file *object, object_section *section,
                                             object_section *target, uint64_t offset, uint8_t size)
{
    object_value value = {(int64_t)offset, .plus = object_get_section_symbol(object, target)};
    object_append_fixup(section, (object_fixup){value, .size = size});
}
