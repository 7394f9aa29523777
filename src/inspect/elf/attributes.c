#include "inspect/elf/attributes.h"

build_attributes view_read_attributes(const elf_view *view)
{
    build_attributes attributes = {};
    uint32_t index = view_find_type(view, SECTION_TYPE_ATTRIBUTES);
    if (index) {
        elf_section header = view_get_section(view, index);
        dwarf_reader section = {.rest = string_from_bytes(view_get_available_bytes(view, &header)),
                                .is_big_endian = view->format.is_big_endian};
        (void)build_attributes_read(&attributes, view->elf.header.machine, section);
    }
    return attributes;
}
